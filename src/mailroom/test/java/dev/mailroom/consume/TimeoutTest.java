package dev.mailroom.consume;

import static dev.mailroom.testing.Eventually.eventually;
import static java.time.Duration.ofHours;
import static java.time.Duration.ofMinutes;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;

import dev.mailroom.Message;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicBoolean;
import org.junit.jupiter.api.Test;

/** What {@code batchTimeout} and {@code messageTimeout} do to runs that take too long. */
class TimeoutTest extends LoopFixture {
  @Test
  void forcesANewBatchAndStillDeletesTheLateOne() {
    source.sendNumbered(4);
    start(options().concurrency(2), this::block);
    expectRuns(2);

    expectRunsAfter(ofSeconds(59), 2);
    expectRunsAfter(ofSeconds(1), 4);
    letAllGo();

    expectLeft(0);
    assertThat(errors).isEmpty();
  }

  @Test
  void firesOnTheNthTimeOutAndResumesWhenABatchFinishes() {
    source.sendNumbered(10);
    ConsumerLoop loop = start(options().concurrency(1).batchForceThreshold(3), this::block);
    expectRuns(1);
    expectRunsAfter(ofSeconds(60), 2);
    expectRunsAfter(ofSeconds(60), 3);
    assertThat(errors).isEmpty();

    expectRunsAfter(ofSeconds(60), 3);
    expectRunsAfter(ofSeconds(60), 3);
    settles(() -> assertThat(errors).singleElement().isInstanceOf(Stalled.class));
    assertThat(loop.state()).isEqualTo(State.STALLED);

    letGo(started.get(0).body());
    expectRuns(4);
    assertThat(loop.state()).isEqualTo(State.RUNNING);
    assertThat(errors).hasSize(1);
  }

  @Test
  void resetsTheCountWhenALateBatchFinishes() {
    source.sendNumbered(10);
    start(options().concurrency(1).batchForceThreshold(2), this::block);
    expectRuns(1);

    for (int batch = 0; batch < 3; batch++) {
      expectRunsAfter(ofSeconds(60), batch + 2);
      letGo(started.get(batch).body());
      expectLeft(9 - batch);
    }

    assertThat(errors).isEmpty();
  }

  @Test
  void treatsAThresholdOfZeroAsOne() {
    source.sendNumbered(2);
    start(options().concurrency(1).batchForceThreshold(0), this::block);
    expectRuns(1);

    expectRunsAfter(ofSeconds(60), 1);

    settles(() -> assertThat(errors).hasSize(1));
  }

  @Test
  void forcesNothingWhenTheTimeOutIsZero() {
    source.sendNumbered(2);
    start(options().concurrency(1).batchTimeout(Duration.ZERO), this::block);
    expectRuns(1);

    expectRunsAfter(ofMinutes(10), 1);

    assertThat(errors).isEmpty();
  }

  @Test
  void leavesTheLongPollAndTheStoreOutOfTheClock() {
    CompletableFuture<Boolean> store = new CompletableFuture<>();
    start(options().batchForceThreshold(1), message -> message.attempt().offTheClock(store::join));
    expectRunsAfter(ofMinutes(5), 0);
    source.send("a");
    expectRuns(1);

    expectRunsAfter(ofHours(1), 1);
    store.complete(true);

    expectLeft(0);
    assertThat(errors).isEmpty();
  }

  @Test
  void interruptsAndReleasesAStuckMessageEvenIfItThenReturns() {
    AtomicBoolean interrupted = new AtomicBoolean();
    source.send("a");
    start(
        options().concurrency(1).batchTimeout(Duration.ZERO),
        message -> {
          try {
            block(message);
          } catch (InterruptedException swallowed) {
            interrupted.set(true);
          }
        });
    expectRuns(1);

    expectRunsAfter(ofMinutes(14), 1);
    expectRunsAfter(ofMinutes(1), 2);

    eventually(() -> assertThat(interrupted).isTrue());
    assertThat(started).extracting(Message::receiveCount).containsExactly(1, 2);
  }

  @Test
  void deadLettersAMessageThatSticksOnEveryDelivery() {
    List<Throwable> failures = new CopyOnWriteArrayList<>();
    source.send("a");
    start(
        optionsWithSink(dead -> failures.add(dead.failure())).batchTimeout(Duration.ZERO),
        this::block);

    for (int delivery = 1; delivery <= 4; delivery++) {
      expectRuns(delivery);
      clock.advance(ofMinutes(15));
    }

    expectLeft(0);
    assertThat(failures).singleElement().asString().contains("outlasted messageTimeout");
  }
}
