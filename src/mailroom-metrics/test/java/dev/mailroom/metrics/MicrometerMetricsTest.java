package dev.mailroom.metrics;

import static dev.mailroom.testing.Eventually.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import dev.mailroom.MessageIterator;
import dev.mailroom.Metrics;
import dev.mailroom.Outage;
import dev.mailroom.Reject;
import dev.mailroom.consume.ConsumerLoop;
import dev.mailroom.consume.LoopOptions;
import dev.mailroom.memory.MemoryStore;
import dev.mailroom.memory.MemoryTopic;
import dev.mailroom.outbox.Relay;
import dev.mailroom.spi.Attempt;
import dev.mailroom.store.Inbox;
import dev.mailroom.testing.Destination;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import java.time.Duration;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class MicrometerMetricsTest {
  private final MeterRegistry registry = new SimpleMeterRegistry();
  private final Metrics metrics = new MicrometerMetrics(registry);
  private final MemoryStore store = new MemoryStore();
  private final MemoryTopic topic = new MemoryTopic();

  @Test
  void countsWhatBecameOfEachMessage() {
    Inbox inbox =
        Inbox.of(
                store,
                "w",
                (message, changes) -> {
                  if (message.id().equals("bad")) {
                    throw new IllegalStateException();
                  }
                })
            .withIdField("id");
    topic.send("{\"id\": 1}", "{\"id\": 1}", "{\"id\": 2}", "{\"id\": \"bad\"}");

    try (ConsumerLoop loop = start(inbox)) {
      eventually(() -> assertThat(loop.isDrained()).isTrue());
    }

    assertThat(
            Stream.of("received", "done", "repeated", "retried", "failed")
                .map(
                    name ->
                        (int)
                            registry
                                .get("mailroom.messages." + name)
                                .tags("worker", "w", "topic", "t")
                                .counter()
                                .count()))
        .containsExactly(4, 2, 1, 1, 1);
    assertThat(
            Stream.of("handler.time", "commit.time", "message.age")
                .map(name -> registry.get("mailroom." + name).timer().count()))
        .containsExactly(5L, 2L, 4L);
  }

  @Test
  void countsAMessageAsARepeatIfItsTwinWasAppliedBeforeItWasRejected() {
    Inbox twin = Inbox.of(store, "w", (message, changes) -> {});
    topic.send("1");

    try (ConsumerLoop loop =
        start(
            Inbox.of(
                store,
                "w",
                (message, changes) -> {
                  twin.handle(message.toBuilder().attempt(Attempt.UNSUPERVISED).build());
                  throw new Reject("out of stock");
                }))) {
      eventually(() -> assertThat(loop.isDrained()).isTrue());
    }

    assertThat(registry.get("mailroom.messages.repeated").counter().count()).isEqualTo(1);
    assertThat(registry.get("mailroom.messages.failed").counter().count()).isZero();
  }

  @Test
  void reportsTheLagOfARecordThatIsStuck() {
    Destination down = new Destination();
    down.refuse(message -> true);
    store.outbox().addTopic("out", down).reportTo(metrics);
    store.addToOutbox("out", "k", 1);

    try (Relay relay = store.outbox().startRelay()) {
      eventually(
          () ->
              assertThat(registry.find("mailroom.outbox.lag").timeGauges())
                  .anyMatch(lag -> lag.value(TimeUnit.SECONDS) > 1));
    }
  }

  @Test
  void staysLiveButNotReadyInAnOutage() {
    topic.send("a");
    try (ConsumerLoop loop =
        start(
            message -> {
              throw new Outage("the store is down");
            })) {
      eventually(
          () -> assertThat(loop.whyNotReady()).contains("paused by an outage: the store is down"));
      assertThat(loop.whyStuck()).isEmpty();
    }
  }

  private ConsumerLoop start(MessageIterator iterator) {
    ConsumerLoop loop =
        new ConsumerLoop(
            topic.source("t", "c"),
            iterator,
            LoopOptions.builder()
                .worker("w")
                .metrics(metrics)
                .concurrency(1)
                .retryDelays(Duration.ZERO)
                .build());
    loop.start();
    return loop;
  }
}
