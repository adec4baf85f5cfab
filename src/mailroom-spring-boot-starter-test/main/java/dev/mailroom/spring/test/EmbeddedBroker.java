package dev.mailroom.spring.test;

import dev.mailroom.Publisher;
import dev.mailroom.Publisher.Outgoing;
import dev.mailroom.Publisher.Receipt;
import dev.mailroom.spring.internal.Broker;
import dev.mailroom.sqs.SqsConfig;
import dev.mailroom.sqs.internal.LoopbackSqs;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import org.elasticmq.rest.sqs.SQSRestServer;
import org.elasticmq.rest.sqs.SQSRestServerBuilder;
import org.jspecify.annotations.Nullable;

/** Runs ElasticMQ on the loopback address, and records what is published to it. */
final class EmbeddedBroker implements Broker, AutoCloseable {
  /** A message that a topic's queue has accepted. */
  record Published(String topic, Publisher.Outgoing message) {}

  private final SQSRestServer server;
  private final LoopbackSqs sqs;
  private final Map<String, String> urls = new ConcurrentHashMap<>();

  /** By id, because the relay may send a record twice. */
  private final Map<String, Published> published =
      Collections.synchronizedMap(new LinkedHashMap<>());

  EmbeddedBroker() {
    LoopbackSqs.disableShutdownHook();
    server = SQSRestServerBuilder.withInterface(LoopbackSqs.HOST).withDynamicPort().start();
    sqs = new LoopbackSqs(server.waitUntilStarted().localAddress().getPort());
  }

  /** A queue that is given by its URL or ARN is also created here, under its bare name. */
  @Override
  public SqsConfig.Builder queue(String queue) {
    String name = SqsConfig.forQueue(queue).build().queueName();
    urls.computeIfAbsent(name, sqs::createQueue);
    return sqs.redirect(SqsConfig.forQueue(name));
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
    urls.values().forEach(url -> sqs.client().purgeQueue(request -> request.queueUrl(url)));
  }

  @Override
  public void close() {
    sqs.close();
    server.stopAndWait();
  }
}
