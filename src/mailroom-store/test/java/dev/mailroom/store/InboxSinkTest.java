package dev.mailroom.store;

import static java.time.Duration.ofDays;
import static java.time.Duration.ofMinutes;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;

import dev.mailroom.MessageIterator;
import dev.mailroom.Reject;
import dev.mailroom.consume.ConsumerLoop;
import dev.mailroom.consume.LoopOptions;
import dev.mailroom.consume.State;
import dev.mailroom.memory.Event;
import dev.mailroom.memory.MemoryStore;
import dev.mailroom.memory.MemoryTopic;
import dev.mailroom.spi.Source;
import dev.mailroom.testing.ManualClock;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Test;

/** An inbox as the place where a loop puts the messages that it gives up on. */
class InboxSinkTest {
  private final ManualClock clock = new ManualClock();
  private final MemoryTopic topic = new MemoryTopic(clock, ofDays(365));
  private final Source source = topic.source("t", "c");
  private final AtomicInteger runs = new AtomicInteger();

  @Test
  void keepsAMessageWhileTheStoreCannotTakeIt() {
    AtomicBoolean broken = new AtomicBoolean(true);
    List<String> stored = new CopyOnWriteArrayList<>();
    MemoryStore store =
        new MemoryStore(
            event -> {
              if (event instanceof Event.Failed failed) {
                if (broken.get()) {
                  throw new IllegalStateException();
                }
                stored.add(failed.message().message().body());
              }
            });
    topic.send("a");

    try (ConsumerLoop loop =
        start(
            store,
            message -> {
              runs.incrementAndGet();
              throw new Reject("bad");
            })) {
      clock.advanceUntil(ofSeconds(1), () -> assertThat(runs).hasValueGreaterThan(1));
      assertThat(loop.state()).isEqualTo(State.PAUSED);
      assertThat(source.isEmpty()).isFalse();

      broken.set(false);
      clock.advanceUntil(ofSeconds(1), () -> assertThat(source.isEmpty()).isTrue());
    }

    assertThat(stored).containsExactly("a");
  }

  @Test
  void takesAMessageThatSticksOnEveryDelivery() {
    MemoryStore store = new MemoryStore();
    topic.send("a");

    try (ConsumerLoop loop = start(store, message -> new CountDownLatch(1).await())) {
      clock.advanceUntil(ofMinutes(15), () -> assertThat(source.isEmpty()).isTrue());
      assertThat(loop.receivedMessages()).isEqualTo(4);
    }

    assertThat(store.failed(5))
        .extracting(FailedMessage::reason)
        .singleElement()
        .asString()
        .contains("outlasted messageTimeout");
  }

  private ConsumerLoop start(MemoryStore store, MessageIterator iterator) {
    LoopOptions options =
        LoopOptions.builder()
            .clock(clock)
            .batchTimeout(Duration.ZERO)
            .inbox(Inbox.of(store, "w", (message, changes) -> {}))
            .build();
    ConsumerLoop loop = new ConsumerLoop(source, iterator, options);
    loop.start();
    return loop;
  }
}
