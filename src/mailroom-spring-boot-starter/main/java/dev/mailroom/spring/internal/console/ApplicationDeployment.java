package dev.mailroom.spring.internal.console;

import dev.mailroom.Decoder;
import dev.mailroom.operations.internal.Deployment;
import dev.mailroom.operations.internal.Refusal;
import dev.mailroom.spi.Transport;
import dev.mailroom.spring.internal.OutboxTopics;
import dev.mailroom.spring.internal.listener.Listeners;
import dev.mailroom.spring.internal.listener.QueueListener;
import dev.mailroom.spring.internal.transaction.OutboxPublisher;
import dev.mailroom.sqs.SqsConfig;
import dev.mailroom.sqs.SqsTransport;
import dev.mailroom.store.spi.InboxStore;
import java.util.List;
import java.util.Optional;
import java.util.Set;

/** Describes the application's listeners and topics to the console. */
public record ApplicationDeployment(
    InboxStore store, Listeners listeners, OutboxTopics outbox, OutboxPublisher publisher)
    implements Deployment {
  @Override
  public List<Deployment.Topic> topics() {
    Set<String> names = outbox.names();
    listeners.all().forEach(listener -> names.add(listener.topic()));
    return names.stream().map(this::describe).toList();
  }

  private Deployment.Topic describe(String topic) {
    Optional<SqsConfig> queue = queueOf(topic);
    String channel = listenerOf(topic).isPresent() ? topic : "";
    return new Deployment.Topic(
        topic,
        queue.map(config -> "SQS " + config.queueName()).orElse("a Publisher bean"),
        queue.isPresent() ? List.of(channel) : List.of(),
        false,
        List.of(),
        listenerOf(topic).map(QueueListener::decoders).orElse(List.of()));
  }

  @Override
  public List<Deployment.Worker> workers() {
    return listeners.all().stream()
        .map(QueueListener::topic)
        .map(
            topic ->
                new Deployment.Worker(
                    topic,
                    List.of(new Deployment.Subscription(topic, topic)),
                    publisher.publishedBy(topic),
                    List.of()))
        .toList();
  }

  @Override
  public Transport transport(String topic) {
    return SqsTransport.of(
        queueOf(topic)
            .orElseThrow(() -> new Refusal("the topic \"" + topic + "\" has no SQS queue")));
  }

  @Override
  public List<Decoder> decoders(String topic) {
    return listenerOf(topic).map(listener -> listener.config().loop().decoders()).orElse(List.of());
  }

  private Optional<QueueListener> listenerOf(String topic) {
    return listeners.all().stream().filter(listener -> listener.topic().equals(topic)).findFirst();
  }

  private Optional<SqsConfig> queueOf(String topic) {
    return listenerOf(topic).map(QueueListener::config).or(() -> outbox.queue(topic));
  }
}
