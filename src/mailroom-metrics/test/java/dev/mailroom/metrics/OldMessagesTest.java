package dev.mailroom.metrics;

import static dev.mailroom.testing.Eventually.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import dev.mailroom.Message;
import dev.mailroom.MessageIterator;
import dev.mailroom.consume.ConsumerLoop;
import dev.mailroom.consume.LoopOptions;
import dev.mailroom.memory.MemoryStore;
import dev.mailroom.memory.MemoryTopic;
import dev.mailroom.store.Inbox;
import dev.mailroom.testing.RecordedLog;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import java.time.Instant;
import java.time.InstantSource;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CopyOnWriteArrayList;
import org.junit.jupiter.api.Test;

/** How a loop measures messages that were sent long ago, or before others that it has applied. */
class OldMessagesTest {
  private final MeterRegistry registry = new SimpleMeterRegistry();
  private final RecordedLog log = new RecordedLog();
  private final List<Message> done = new CopyOnWriteArrayList<>();

  /** The age of such a message does not fit in a long of nanoseconds. */
  @Test
  void runsMessagesWithGosZeroTime() {
    MemoryTopic topic = new MemoryTopic(InstantSource.fixed(Instant.parse("0001-01-01T00:00:00Z")));
    topic.send("a", "b");

    try (ConsumerLoop loop = start(topic, message -> {})) {
      eventually(() -> assertThat(loop.isDrained()).isTrue());
      eventually(() -> assertThat(count("done")).isEqualTo(2));
    }

    assertThat(done).extracting(Message::body).containsExactlyInAnyOrder("a", "b");
  }

  @Test
  void countsAndLogsAMessageThatLosesToANewerOne() {
    MemoryTopic topic = new MemoryTopic();
    Inbox inbox =
        Inbox.of(
            new MemoryStore(),
            "w",
            (message, changes) -> changes.upsert("t", 1, Map.of("is", message.body())));
    // A body is its message's time, and a message without a position is ordered by that.
    MessageIterator dating =
        message ->
            inbox.handle(
                message.toBuilder()
                    .sentAt(Instant.ofEpochSecond(Long.parseLong(message.body())))
                    .position(null)
                    .build());

    try (ConsumerLoop loop = start(topic, dating)) {
      topic.send("2");
      eventually(() -> assertThat(done).hasSize(1));

      topic.send("1");

      eventually(() -> assertThat(done).hasSize(2));
      eventually(() -> assertThat(log.text()).contains("1 message was late", done.get(1).id()));
      eventually(() -> assertThat(count("late")).isOne());
    }
  }

  private double count(String name) {
    return registry.find("mailroom.messages." + name).counters().stream()
        .mapToDouble(counter -> counter.count())
        .sum();
  }

  private ConsumerLoop start(MemoryTopic topic, MessageIterator iterator) {
    ConsumerLoop loop =
        new ConsumerLoop(
            topic.source("t", "c"),
            message -> {
              iterator.handle(message);
              done.add(message);
            },
            LoopOptions.builder()
                .metrics(new MicrometerMetrics(registry))
                .logger(log.logger())
                .build());
    loop.start();
    return loop;
  }
}
