package dev.mailroom.mongodb.internal.config;

import dev.mailroom.Outage;
import dev.mailroom.internal.aws.Aws;
import software.amazon.awssdk.core.exception.SdkException;
import software.amazon.awssdk.services.secretsmanager.SecretsManagerClient;
import software.amazon.awssdk.services.secretsmanager.model.GetSecretValueRequest;

/** Reads from Secrets Manager. */
final class Secrets {
  private Secrets() {}

  /** Returns the text of the secret with this name or ARN, or throws an {@link Outage}. */
  static String read(String name) {
    try (SecretsManagerClient client =
        SecretsManagerClient.builder()
            .region(Aws.region(Aws.regionOf(name)))
            .httpClientBuilder(Aws.http(Aws.TIMEOUT))
            .build()) {
      var request = GetSecretValueRequest.builder().secretId(name);
      request.overrideConfiguration(Aws.deadline(Aws.TIMEOUT));
      String text = client.getSecretValue(request.build()).secretString();
      return text == null ? "" : text.strip();
    } catch (SdkException e) {
      throw new Outage(Aws.explain("the secret \"" + name + "\"", e), e);
    }
  }
}
