package dev.mailroom.sqs.internal;

import dev.mailroom.internal.aws.Aws;
import dev.mailroom.sqs.SqsConfig;
import java.net.URI;
import java.time.Duration;
import java.util.Map;
import software.amazon.awssdk.auth.credentials.AwsBasicCredentials;
import software.amazon.awssdk.auth.credentials.StaticCredentialsProvider;
import software.amazon.awssdk.regions.Region;
import software.amazon.awssdk.services.sqs.SqsClient;
import software.amazon.awssdk.services.sqs.model.QueueAttributeName;

/**
 * The client's side of an embedded SQS on this machine. The command line and the Spring test kit
 * start the server themselves, so that this module does not depend on ElasticMQ.
 */
public final class LoopbackSqs implements AutoCloseable {
  public static final String HOST = "127.0.0.1";

  private final URI endpoint;
  private final SqsClient client;

  /** Creates a client that takes no endpoint, region or credentials from the environment. */
  public LoopbackSqs(int port) {
    endpoint = URI.create("http://" + HOST + ":" + port);
    client =
        SqsClient.builder()
            .endpointOverride(endpoint)
            .region(Region.EU_WEST_1)
            .credentialsProvider(
                StaticCredentialsProvider.create(AwsBasicCredentials.create("local", "local")))
            .httpClientBuilder(Aws.http(Duration.ofSeconds(30)).maxConnections(200))
            .build();
  }

  /**
   * Call this before ElasticMQ starts. It would otherwise stop when the JVM begins to exit, before
   * the workers have released their messages.
   */
  public static void disableShutdownHook() {
    System.setProperty("pekko.coordinated-shutdown.run-by-jvm-shutdown-hook", "off");
  }

  public URI endpoint() {
    return endpoint;
  }

  public SqsClient client() {
    return client;
  }

  /** Creates a queue, which is FIFO if its name says so, and returns its URL. */
  public String createQueue(String name) {
    Map<QueueAttributeName, String> attributes =
        name.endsWith(".fifo") ? Map.of(QueueAttributeName.FIFO_QUEUE, "true") : Map.of();
    return client.createQueue(request -> request.queueName(name).attributes(attributes)).queueUrl();
  }

  /** Points a queue at this server. Polls are free here, and short ones make stopping quick. */
  public SqsConfig.Builder redirect(SqsConfig.Builder queue) {
    return queue.client(client).waitTime(Duration.ofSeconds(1));
  }

  @Override
  public void close() {
    client.close();
  }
}
