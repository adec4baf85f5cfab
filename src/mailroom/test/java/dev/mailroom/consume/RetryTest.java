package dev.mailroom.consume;

import static dev.mailroom.testing.Eventually.eventually;
import static java.time.Duration.ofHours;
import static java.time.Duration.ofMinutes;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;

import dev.mailroom.Message;
import dev.mailroom.Outage;
import dev.mailroom.Reject;
import dev.mailroom.RetryAfter;
import dev.mailroom.spi.Source.Hold;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletionException;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicBoolean;
import org.junit.jupiter.api.Test;

/** What becomes of a message whose iterator throws. */
class RetryTest extends LoopFixture {
  private final List<String> deadLetters = new CopyOnWriteArrayList<>();

  @Test
  void leavesAFailedMessageUntilItsLeaseEnds() {
    source.lease(ofSeconds(30));
    source.send("a");
    start(
        options(),
        message -> {
          if (message.receiveCount() == 1) {
            throw new AssertionError("even an Error is only a failure");
          }
        });
    expectRuns(1);

    expectRunsAfter(ofSeconds(29), 1);
    expectRunsAfter(ofSeconds(1), 2);

    expectLeft(0);
    assertThat(started).extracting(Message::receiveCount).containsExactly(1, 2);
    assertThat(source.extensions).isEmpty();
    assertThat(source.releases).isEmpty();
  }

  @Test
  void retriesAfterEachDelayWithoutASlotOrAReceive() {
    source.send("bad");
    start(
        options().concurrency(1).retryDelays(ofMinutes(1), ofMinutes(10)),
        message -> {
          if (message.body().equals("bad")) {
            throw new IllegalStateException();
          }
        });
    expectRuns(1);
    source.send("good");
    settles(() -> assertThat(done).containsExactly("good"));

    expectRunsAfter(ofSeconds(59), 2);
    expectRunsAfter(ofSeconds(1), 3);
    expectRunsAfter(ofMinutes(9), 3);
    expectRunsAfter(ofMinutes(1), 4);
    expectRunsAfter(ofHours(1), 4);

    assertThat(started).allMatch(message -> message.receiveCount() == 1);
    eventually(() -> assertThat(source.hidden()).isOne());
    assertThat(errors).isEmpty();
    assertThat(log.text()).doesNotContain("batchTimeout");
  }

  @Test
  void givesUpAfterOneTwoAndFourSecondsWhenThereIsASink() {
    source.send("bad");
    start(
        optionsWithSink(),
        message -> {
          throw new IllegalStateException();
        });

    for (int seconds : List.of(1, 2, 4)) {
      eventually(() -> assertThat(log.text()).contains("of 3 is in " + seconds + " s"));
      assertThat(deadLetters).isEmpty();
      clock.advance(ofSeconds(seconds));
    }

    eventually(() -> assertThat(deadLetters).containsExactly("bad after 4"));
    expectLeft(0);
  }

  @Test
  void letsRetryAfterSetTheNextTryWithoutUsingUpRetries() {
    source.send("a");
    start(
        optionsWithSink(),
        message -> {
          if (tries(message) <= 5) {
            throw new RetryAfter(tries(message) == 1 ? ofMinutes(5) : Duration.ZERO);
          }
        });
    expectRuns(1);

    expectRunsAfter(ofMinutes(4), 1);
    expectRunsAfter(ofMinutes(1), 6);

    assertThat(done).containsExactly("a");
    assertThat(started).allMatch(message -> message.receiveCount() == 1);
  }

  @Test
  void handsALongRetryAfterBackToTheSource() {
    source.send("a");

    start(
        options(),
        message -> {
          throw new RetryAfter(ofHours(2));
        });

    settles(() -> assertThat(source.releases).hasSize(1));
    assertThat(source.releases.get(0)).extracting(Hold::duration).containsExactly(ofHours(2));
  }

  @Test
  void rejectsAtOnceAlsoFromInsideAWrapper() {
    source.send("a");

    start(
        optionsWithSink(),
        message -> {
          throw new CompletionException(new Reject("unknown sku"));
        });

    expectLeft(0);
    assertThat(deadLetters).containsExactly("a after 1");
    eventually(() -> assertThat(log.text()).contains("unknown sku"));
  }

  @Test
  void leavesARejectedMessageToTheSourceWhenThereIsNoSink() {
    source.send("a");

    start(
        options().retryDelays(Duration.ZERO),
        message -> {
          throw new Reject("unknown sku");
        });

    expectRuns(1);
    expectRunsAfter(ofMinutes(1), 1);
    assertThat(source.size()).isOne();
  }

  @Test
  void keepsAMessageWhileItsSinkFails() {
    AtomicBoolean broken = new AtomicBoolean(true);
    source.send("a");
    ConsumerLoop loop =
        start(
            optionsWithSink(
                dead -> {
                  if (broken.get()) {
                    throw new IllegalStateException();
                  }
                  deadLetters.add(dead.body());
                }),
            message -> {
              throw new Reject("bad");
            });
    clock.advanceUntil(ofSeconds(1), () -> assertThat(started).hasSizeGreaterThan(1));
    assertThat(loop.state()).isEqualTo(State.PAUSED);
    assertThat(source.size()).isOne();

    broken.set(false);

    expectLeft(0);
    assertThat(deadLetters).containsExactly("a");
  }

  @Test
  void pausesIntakeAndCountsNoAttemptsDuringAnOutage() {
    AtomicBoolean down = new AtomicBoolean(true);
    List<String> bodies = source.sendNumbered(100);
    ConsumerLoop loop =
        start(
            optionsWithSink().concurrency(2),
            message -> {
              if (down.get()) {
                throw new Outage("the store is down");
              }
            });

    clock.advanceUntil(ofSeconds(5), () -> assertThat(started).hasSizeGreaterThan(40));
    assertThat(loop.state()).isEqualTo(State.PAUSED);
    // Now and then one more is tried, in case the held ones are to blame.
    assertThat(source.hidden()).isLessThanOrEqualTo(10);
    down.set(false);

    clock.advanceUntil(
        ofSeconds(5), () -> assertThat(done).containsExactlyInAnyOrderElementsOf(bodies));
    assertThat(deadLetters).isEmpty();
    assertThat(errors).isEmpty();
    eventually(() -> assertThat(log.text()).contains("the store is down", "the outage is over"));
  }

  @Test
  void logsNoPayloadFromInsideAnException() {
    source.send("secret");

    start(
        options().retryDelays(Duration.ZERO),
        message -> {
          try {
            Integer.parseInt(message.body());
          } catch (NumberFormatException e) {
            throw new IllegalStateException(message.body(), e);
          }
        });

    eventually(() -> assertThat(log.entries()).hasSize(2));
    assertThat(log.text())
        .contains(started.get(0).id(), "NumberFormatException", "RetryTest")
        .doesNotContain("secret");
  }

  private LoopOptions.Standalone optionsWithSink() {
    return optionsWithSink(dead -> deadLetters.add(dead.body() + " after " + dead.attempts()));
  }
}
