package dev.mailroom.test;

import static dev.mailroom.test.Eventually.eventually;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.mailroom.Publisher;
import dev.mailroom.consume.ConsumerLoop;
import dev.mailroom.memory.SettableClock;
import dev.mailroom.outbox.Relay;
import dev.mailroom.outbox.internal.StoreOutbox;
import dev.mailroom.outbox.spi.OutboxLog;
import dev.mailroom.outbox.spi.OutboxRecord;
import dev.mailroom.outbox.spi.Timer;
import dev.mailroom.outbox.spi.TimerLog;
import dev.mailroom.spi.Address;
import dev.mailroom.store.Changes;
import dev.mailroom.store.Inbox;
import dev.mailroom.store.PublishOptions;
import dev.mailroom.store.internal.Publications;
import dev.mailroom.store.spi.Commit;
import dev.mailroom.store.spi.Mark;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Consumer;
import java.util.stream.IntStream;
import org.bson.BsonDocument;
import org.junit.jupiter.api.Test;

/** The tests of a store's timers, which every store must pass. They need no documents. */
public interface TimerConformance extends InboxStoreFixture {
  /** Gives the store's outbox a clock that the test can move. */
  private SettableClock clock() {
    SettableClock clock = new SettableClock();
    store().outbox().useClock(clock);
    return clock;
  }

  private static PublishOptions inDays(int days) {
    return PublishOptions.after(Duration.ofDays(days));
  }

  @Test
  default void firesATimerOnceWhenItIsDueAndHoldsUpNothingBeforeThen() throws Exception {
    SettableClock clock = clock();
    Destination out = Destination.addTo(store(), "out");
    Consumer<Changes> effects =
        changes -> {
          changes.publish("out", "k", 1, inDays(30).attribute("tier", 2));
          changes.publish("out", "k", 2);
        };
    apply("1", 0, effects);
    apply("1", 0, effects);

    clock.advance(Duration.ofDays(30).minusMinutes(5));
    store().addToOutbox("out", "k", 3);
    store().outbox().flush();
    assertThat(out.bodies()).containsExactly("2", "3");
    assertThat(store().outbox().isEmpty()).isTrue();

    clock.advance(Duration.ofMinutes(5).plusSeconds(1));
    assertThat(store().outbox().isEmpty()).isFalse();
    store().outbox().flush();
    store().outbox().flush();

    assertThat(out.bodies()).containsExactly("2", "3", "1");
    Publisher.Outgoing fired = out.messages().get(2);
    assertThat(List.of(fired.attributes().get("tier"), fired.typeOf("tier")))
        .containsExactly("2", "Number");
    assertThat(fired.attributes().get(OutboxRecord.SEQUENCE))
        .isGreaterThan(out.messages().get(1).attributes().get(OutboxRecord.SEQUENCE));
  }

  @Test
  default void cancelsAndReplacesATimerByItsTopicAndId() throws Exception {
    SettableClock clock = clock();
    Destination out = Destination.addTo(store(), "out");
    Destination other = Destination.addTo(store(), "other");
    apply(
        "1",
        0,
        changes -> {
          for (String id : List.of("cancelled", "replaced", "revived", "$kept.\0")) {
            changes.publish("out", "k", id.length(), inDays(1).timerId(id));
          }
          changes.publish("other", null, "same id", inDays(1).timerId("cancelled"));
        });
    apply(
        "2",
        0,
        changes -> {
          changes.cancelTimer("out", "cancelled");
          changes.cancelTimer("out", "never set");
          changes.publish("out", "k", "later", inDays(3).timerId("replaced"));
          changes.cancelTimer("out", "revived");
          changes.publish("out", "k", "again", inDays(2).timerId("revived"));
          changes.publish("out", "k", "short-lived", inDays(1).timerId("both"));
          changes.cancelTimer("out", "both");
        });

    clock.advance(Duration.ofDays(4));
    store().outbox().flush();

    assertThat(out.bodies()).containsExactly("7", "\"again\"", "\"later\"");
    assertThat(other.bodies()).containsExactly("\"same id\"");
  }

  @Test
  default void refusesAWorkerWhoseTimersTopicHasMovedUntilThatIsStated() {
    SettableClock clock = clock();
    NamedQueue in = new NamedQueue("in");
    Inbox inbox =
        Inbox.of(
            store(),
            "worker",
            (message, changes) ->
                List.of("a", "b")
                    .forEach(id -> changes.publish("out", id, id, inDays(1).timerId(id))));
    store().outbox().addTopic("out", new Destination(new Address("queue", "v1", null, null)));
    in.send("{}");
    in.drain("in", inbox);

    Destination moved = new Destination(new Address("queue", "v2", null, null));
    store().outbox().addTopic("out", moved);
    try (ConsumerLoop loop = in.loop("in", inbox)) {
      assertThatThrownBy(loop::verify).hasMessageContainingAll("timers", "movedFrom: [v1]");
    }
    store().names().movedFrom("out", "v1");
    Publications.commit(
        store(), Publications.of(StoreOutbox.of(store()), tx -> tx.cancelTimer("out", "a")));
    clock.advance(Duration.ofDays(2));
    store().outbox().flush();

    assertThat(moved.bodies()).containsExactly("\"b\"");
  }

  @Test
  default void setsAndCancelsNothingForAMessageThatFails() throws Exception {
    SettableClock clock = clock();
    Destination out = Destination.addTo(store(), "out");
    apply("1", 0, changes -> changes.publish("out", null, 1, inDays(1).timerId("a")));

    Consumer<Changes> failing =
        changes -> {
          changes.cancelTimer("out", "a");
          changes.publish("out", null, 2, inDays(1));
          throw new IllegalStateException();
        };
    assertThatThrownBy(() -> apply("2", 0, failing)).isInstanceOf(IllegalStateException.class);
    clock.advance(Duration.ofDays(2));
    store().outbox().flush();

    assertThat(out.bodies()).containsExactly("1");
  }

  @Test
  default void firesNoTimerThatWasCancelledReplacedOrFiredAfterItWasRead() throws Exception {
    Destination out = Destination.addTo(store(), "out");
    TimerLog timers = StoreOutbox.of(store()).log().timers();
    PublishOptions past = PublishOptions.at(Instant.MIN);
    apply(
        "1",
        0,
        changes ->
            List.of("a", "b", "c").forEach(id -> changes.publish("out", id, id, past.timerId(id))));
    List<Timer> read = timers.due(Instant.now(), null);
    assertThat(read).hasSize(3);
    assertThat(timers.due(Instant.now(), read.get(0))).isEqualTo(read.subList(1, 3));

    apply(
        "2",
        0,
        changes -> {
          changes.cancelTimer("out", "a");
          changes.publish("out", "b", "later", inDays(1).timerId("b"));
        });
    Threads.run(3, i -> timers.fire(read));
    store().outbox().flush();

    assertThat(out.bodies()).containsExactly("\"c\"");
    assertThat(timers.dueTimes(5))
        .singleElement()
        .satisfies(due -> assertThat(due).isAfter(Instant.now()));
  }

  @Test
  default void leavesAnotherServicesTimerToItForAMinute() {
    SettableClock clock = clock();
    Timer foreign =
        Timer.of("theirs", OutboxRecord.of("theirs", "k", "1", null), null, clock.instant());
    store().commit(new Commit(Mark.random(), Map.of(), List.of(), List.of(foreign)));
    OutboxLog log = StoreOutbox.of(store()).log();

    clock.advance(Duration.ofSeconds(1));
    store().outbox().flush();
    assertThat(log.timers().dueTimes(2)).hasSize(1);
    assertThat(store().outbox().isEmpty()).isTrue();

    clock.advance(Duration.ofMinutes(1));
    store().outbox().flush();
    assertThat(log.pending("theirs", Set.of())).hasSize(1);
  }

  @Test
  default void firesAKeysTimersInTheirOrderFromARelayAndFromASweep() throws Exception {
    SettableClock clock = clock();
    Destination out = Destination.addTo(store(), "out");
    PublishOptions sameTime = PublishOptions.at(clock.instant().plus(Duration.ofDays(2)));
    apply(
        "1",
        0,
        changes -> {
          changes.publish("out", "k", 5, inDays(400));
          IntStream.range(2, 5).forEach(n -> changes.publish("out", "k", n, sameTime));
          changes.publish("out", "k", 1, inDays(1));
        });

    clock.advance(Duration.ofDays(3));
    try (Relay relay = store().outbox().startRelay()) {
      eventually(() -> assertThat(out.bodies()).containsExactly("1", "2", "3", "4"));
    }
    clock.advance(Duration.ofDays(400));

    assertThat(store().outbox().sweep(Duration.ofMinutes(1))).isZero();
    assertThat(out.bodies()).endsWith("5");
  }

  @Test
  default void listsTimersFarAheadAndCancelsOneByFiringItEmptied() throws Exception {
    SettableClock clock = clock();
    Destination out = Destination.addTo(store(), "out");
    apply(
        "1",
        0,
        changes -> IntStream.of(1, 2, 3).forEach(n -> changes.publish("out", "k", n, inDays(n))));
    TimerLog log = StoreOutbox.of(store()).log().timers();
    Instant end = Instant.parse("9999-12-31T23:59:59.999Z");
    Timer second = log.due(end, null).get(1);

    // The commands name a place by its time and order alone.
    Timer before = new Timer("", "", second.dueAt(), second.order() - 1, new BsonDocument());
    assertThat(log.due(end, before)).hasSize(2).startsWith(second);
    assertThat(log.fire(List.of(second.emptied()))).hasSize(1);
    assertThat(log.fire(List.of(second.emptied()))).isEmpty();

    clock.advance(Duration.ofDays(4));
    store().outbox().flush();
    assertThat(out.bodies()).containsExactly("1", "3");
  }
}
