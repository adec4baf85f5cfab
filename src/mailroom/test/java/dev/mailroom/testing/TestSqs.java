package dev.mailroom.testing;

import java.net.URI;
import org.elasticmq.rest.sqs.SQSRestServerBuilder;
import org.testcontainers.localstack.LocalStackContainer;
import software.amazon.awssdk.auth.credentials.AwsBasicCredentials;
import software.amazon.awssdk.auth.credentials.AwsCredentialsProvider;
import software.amazon.awssdk.auth.credentials.StaticCredentialsProvider;
import software.amazon.awssdk.http.apache5.Apache5HttpClient;
import software.amazon.awssdk.regions.Region;
import software.amazon.awssdk.services.sqs.SqsClient;

/** The SQS server that all tests of a JVM share: ElasticMQ, or LocalStack under Docker. */
public final class TestSqs {
  public static final AwsCredentialsProvider CREDENTIALS =
      StaticCredentialsProvider.create(AwsBasicCredentials.create("test", "test"));
  public static final URI ENDPOINT = start();
  public static final SqsClient CLIENT = client(ENDPOINT);

  private TestSqs() {}

  public static SqsClient client(URI endpoint) {
    return SqsClient.builder()
        .endpointOverride(endpoint)
        .region(Region.EU_WEST_1)
        .credentialsProvider(CREDENTIALS)
        .httpClientBuilder(Apache5HttpClient.builder().maxConnections(200))
        .build();
  }

  private static URI start() {
    if (Processes.useDocker()) {
      // Later images need an account token.
      LocalStackContainer container = new LocalStackContainer("localstack/localstack:4.14.0");
      container.start();
      return container.getEndpoint();
    }
    int port =
        SQSRestServerBuilder.withInterface("127.0.0.1")
            .withDynamicPort()
            .start()
            .waitUntilStarted()
            .localAddress()
            .getPort();
    return URI.create("http://127.0.0.1:" + port);
  }
}
