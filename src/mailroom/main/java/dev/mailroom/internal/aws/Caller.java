package dev.mailroom.internal.aws;

import dev.mailroom.Outage;
import software.amazon.awssdk.awscore.AwsServiceClientConfiguration;
import software.amazon.awssdk.core.exception.SdkException;
import software.amazon.awssdk.services.sts.StsClient;
import software.amazon.awssdk.services.sts.StsClientBuilder;

/** Finds the AWS account that a client's credentials belong to. */
public final class Caller {
  private Caller() {}

  /** Asks STS, or the client's own endpoint if that is an emulator's. Throws an {@link Outage}. */
  public static String account(AwsServiceClientConfiguration client) {
    StsClientBuilder builder =
        StsClient.builder()
            .region(client.region())
            .credentialsProvider(client.credentialsProvider())
            .httpClientBuilder(Aws.http(Aws.TIMEOUT));
    client.endpointOverride().ifPresent(builder::endpointOverride);
    try (StsClient sts = builder.build()) {
      return sts.getCallerIdentity(
              request -> request.overrideConfiguration(Aws.deadline(Aws.TIMEOUT)))
          .account();
    } catch (SdkException e) {
      throw new Outage(Aws.explain("STS", e), e);
    }
  }
}
