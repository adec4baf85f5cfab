package dev.mailroom.spring.test;

import dev.mailroom.Publisher;
import dev.mailroom.Publisher.Outgoing;
import dev.mailroom.Publisher.Receipt;
import dev.mailroom.internal.aws.Aws;
import dev.mailroom.spring.internal.Broker;
import dev.mailroom.sqs.SqsConfig;
import java.net.URI;
import java.time.Duration;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import org.elasticmq.rest.sqs.SQSRestServer;
import org.elasticmq.rest.sqs.SQSRestServerBuilder;
import org.jspecify.annotations.Nullable;
import software.amazon.awssdk.auth.credentials.AwsBasicCredentials;
import software.amazon.awssdk.auth.credentials.StaticCredentialsProvider;
import software.amazon.awssdk.regions.Region;
import software.amazon.awssdk.services.sqs.SqsClient;
import software.amazon.awssdk.services.sqs.model.QueueAttributeName;

/** Runs ElasticMQ on the loopback address, and records what is published to it. */
final class EmbeddedBroker implements Broker, AutoCloseable {
  /** A message that a topic's queue has accepted. */
  record Published(String topic, Publisher.Outgoing message) {}

  private static final String HOST = "127.0.0.1";

  private final SQSRestServer server;
  private final SqsClient client;
  private final Map<String, String> urls = new ConcurrentHashMap<>();

  /** By id, because the relay may send a record twice. */
  private final Map<String, Published> published =
      Collections.synchronizedMap(new LinkedHashMap<>());

  EmbeddedBroker() {
    // Pekko would stop the server at the JVM's exit, before the listeners have stopped.
    System.setProperty("pekko.coordinated-shutdown.run-by-jvm-shutdown-hook", "off");
    server = SQSRestServerBuilder.withInterface(HOST).withDynamicPort().start();
    int port = server.waitUntilStarted().localAddress().getPort();
    client =
        SqsClient.builder()
            .endpointOverride(URI.create("http://" + HOST + ":" + port))
            .region(Region.EU_WEST_1)
            .credentialsProvider(
                StaticCredentialsProvider.create(AwsBasicCredentials.create("test", "test")))
            .httpClientBuilder(Aws.http(Duration.ofSeconds(30)))
            .build();
  }

  /** A URL or an ARN leads here too. Short polls let the context close quickly. */
  @Override
  public SqsConfig.Builder queue(String queue) {
    String name = SqsConfig.forQueue(queue).build().queueName();
    urls.computeIfAbsent(name, this::create);
    return SqsConfig.forQueue(name).client(client).waitTime(Duration.ofSeconds(1));
  }

  private String create(String name) {
    Map<QueueAttributeName, String> attributes =
        name.endsWith(".fifo") ? Map.of(QueueAttributeName.FIFO_QUEUE, "true") : Map.of();
    return client.createQueue(request -> request.queueName(name).attributes(attributes)).queueUrl();
  }

  /** The application's own publishers are replaced too, so that a test reaches no real service. */
  @Override
  public Publisher publisher(String topic, String queue, @Nullable Publisher own) {
    Publisher embedded = Broker.super.publisher(topic, queue, null);
    return new Publisher() {
      @Override
      public Optional<String> objection(Outgoing message) {
        return embedded.objection(message);
      }

      @Override
      public Receipt publish(List<Outgoing> messages) {
        Receipt receipt = embedded.publish(messages);
        receipt
            .accepted()
            .forEach(one -> published.putIfAbsent(one.id(), new Published(topic, one)));
        return receipt;
      }
    };
  }

  List<Published> published() {
    return List.copyOf(published.values());
  }

  /** Forgets what was published, and empties the queues. */
  void clear() {
    published.clear();
    urls.values().forEach(url -> client.purgeQueue(request -> request.queueUrl(url)));
  }

  @Override
  public void close() {
    client.close();
    server.stopAndWait();
  }
}
