package dev.mailroom.consume;

import static dev.mailroom.testing.Eventually.eventually;
import static java.time.Duration.ofDays;
import static java.time.Duration.ofMillis;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;

import dev.mailroom.Message;
import dev.mailroom.consume.FakeSource.Call;
import dev.mailroom.spi.Source.SourceLimits;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

/** When the loop receives, and how much. */
class IntakeTest extends LoopFixture {
  @Test
  void handlesAndDeletesEveryMessageWithinItsConcurrency() {
    List<String> bodies = source.sendNumbered(200);
    AtomicInteger running = new AtomicInteger();
    AtomicInteger most = new AtomicInteger();
    start(
        options().concurrency(7),
        message -> {
          most.accumulateAndGet(running.incrementAndGet(), Math::max);
          block(message);
          running.decrementAndGet();
        });
    expectRuns(7);

    letAllGo();

    expectLeft(0);
    assertThat(done).containsExactlyInAnyOrderElementsOf(bodies);
    assertThat(most).hasValue(7);
  }

  @Test
  void leavesToOtherReplicasWhatItCannotStart() {
    source.sendNumbered(100);

    start(options().concurrency(3), this::block);

    settles(() -> assertThat(source.hidden()).isEqualTo(3));
  }

  @Test
  void refillsASlotAsSoonAsItFreesAndTakesNoMoreWhenRunsAreLong() {
    source.sendNumbered(100);
    start(options(), this::block);
    expectRuns(10);
    clock.advance(ofSeconds(30));

    startedBodies().subList(0, 4).forEach(this::letGo);

    expectRuns(14);
    assertThat(source.delivered).hasSize(14);
    expectLeft(96);
  }

  @Test
  void countsATicketAsTheMessageThatItStandsFor() {
    int characters = 9_999_999;
    source.setLimits(SourceLimits.of(100, 1, ofDays(1)));
    source.send(
        IntStream.range(0, 500).mapToObj(String::valueOf).toList(),
        message -> message.attributes(Map.of(Message.STANDS_FOR, "" + characters)));

    start(options().concurrency(500), this::block);

    // Bodies get a 32nd of the heap, and the last receive may go past that.
    long fitting = Runtime.getRuntime().maxMemory() / 32 / characters;
    settles(
        () ->
            assertThat((long) source.hidden()).isBetween(1L, fitting + Math.max(10, fitting / 2)));
  }

  @Test
  void receivesAheadWhileQuickRunsFillEverySlot() {
    source.sendNumbered(200);

    start(
        options().concurrency(2),
        message -> {
          if (done.size() >= 50) {
            block(message);
          }
        });

    settles(
        () -> {
          assertThat(done).hasSizeGreaterThanOrEqualTo(50);
          assertThat(started.size() - done.size()).isEqualTo(2);
          assertThat(source.delivered.size() - done.size()).isBetween(3, 26);
        });
  }

  @Test
  void finishesNewMessagesWhileOneBlocksAfterAnEmptyPoll() {
    source.send("stuck");
    start(
        options().batchTimeout(Duration.ZERO),
        message -> {
          if (message.body().equals("stuck")) {
            block(message);
          }
        });
    clock.advanceUntil(
        FakeSource.LONG_POLL, () -> assertThat(source.receives).hasSizeGreaterThan(2));

    List<String> bodies = source.sendNumbered(50);

    clock.advanceUntil(
        ofMillis(200), () -> assertThat(done).containsExactlyInAnyOrderElementsOf(bodies));
  }

  @Test
  void losesNoCapacityToUndecodableBodies() {
    source.send("<", "<<", "<<<", "<<<<", "<<<<<");
    start(options().concurrency(2), Message::json);
    expectRuns(5);

    source.send("{}");

    eventually(() -> assertThat(done).containsExactly("{}"));
    expectLeft(5);
  }

  @Test
  void keepsOnePollOnAnIdleSource() {
    start(options().concurrency(100), message -> {});
    settles(() -> assertThat(source.receives).containsExactly(10));

    clock.advance(FakeSource.LONG_POLL);

    settles(() -> assertThat(source.receives).containsExactly(10, 10));
  }

  @Test
  void backsOffWhileReceivesFailAndThenGoesOn() {
    source.fail(Call.RECEIVE, "no route to host\nsecret");
    source.send("a");
    start(options(), message -> {});
    settles(() -> assertThat(source.receives).hasSize(1));

    // Each wait is between half and all of a time that doubles.
    for (int failures = 1; failures <= 4; failures++) {
      int receives = failures;
      long half = 50L << failures;
      clock.advance(ofMillis(half - 1));
      settles(() -> assertThat(source.receives).hasSize(receives));
      clock.advance(ofMillis(half + 1));
      settles(() -> assertThat(source.receives).hasSize(receives + 1));
    }
    source.recover();
    clock.advance(ofSeconds(10));

    eventually(() -> assertThat(done).containsExactly("a"));
    eventually(() -> assertThat(log.entries()).hasSize(2));
    assertThat(log.text()).contains("no route to host", "works again").doesNotContain("secret");
  }
}
