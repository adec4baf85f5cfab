package dev.mailroom.test;

import static dev.mailroom.test.Eventually.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import dev.mailroom.MessageIterator;
import dev.mailroom.Publisher.Outgoing;
import dev.mailroom.consume.ConsumerLoop;
import dev.mailroom.consume.LoopOptions;
import dev.mailroom.memory.MemoryTopic;
import dev.mailroom.spi.Address;
import dev.mailroom.spi.Origin;
import dev.mailroom.spi.Source;
import dev.mailroom.store.internal.failed.Tickets;
import dev.mailroom.store.spi.FailedHead;
import java.time.Duration;
import java.util.List;
import java.util.Optional;

/**
 * A queue in memory that has an address, as an SQS queue has. A store can therefore recognize it
 * under any topic name, which it cannot do with a plain {@link MemoryTopic}.
 */
final class NamedQueue {
  private final MemoryTopic messages = new MemoryTopic();
  private final Source queue = messages.source("", "");
  private final Address address;

  NamedQueue(String name) {
    this.address = new Address("queue", name, null, null);
  }

  void send(String... bodies) {
    messages.send(bodies);
  }

  void redrive(FailedHead failed) {
    queue.redrive(List.of(Tickets.of(failed, false)));
  }

  long waiting() {
    return queue.depth().waiting();
  }

  /** A loop that reads the queue as this topic, and retries twice without delay. */
  ConsumerLoop loop(String topic, MessageIterator iterator) {
    return new ConsumerLoop(
        new AsTopic(topic),
        iterator,
        LoopOptions.builder().retryDelays(Duration.ZERO, Duration.ZERO).build());
  }

  /** Runs a {@link #loop} until the queue is empty. */
  void drain(String topic, MessageIterator iterator) {
    try (ConsumerLoop loop = loop(topic, iterator)) {
      loop.start();
      eventually(() -> assertThat(queue.isEmpty()).isTrue());
    }
  }

  private final class AsTopic implements Source {
    private final String topic;

    AsTopic(String topic) {
      this.topic = topic;
    }

    @Override
    public String name() {
      return topic;
    }

    @Override
    public Optional<Origin> origin() {
      return Optional.of(new Origin(address, null));
    }

    @Override
    public List<Delivery> receive(int max) {
      return queue.receive(max).stream()
          .map(
              one ->
                  new Delivery(
                      one.sourceId(), one.handle(), one.message().toBuilder().topic(topic).build()))
          .toList();
    }

    @Override
    public SourceLimits limits() {
      return queue.limits();
    }

    @Override
    public List<Result> acknowledge(List<String> handles) {
      return queue.acknowledge(handles);
    }

    @Override
    public List<Result> extend(List<Hold> holds) {
      return queue.extend(holds);
    }

    @Override
    public List<Result> release(List<Hold> holds) {
      return queue.release(holds);
    }

    @Override
    public void redrive(List<Outgoing> tickets) {
      queue.redrive(tickets);
    }

    @Override
    public Depth depth() {
      return queue.depth();
    }
  }
}
