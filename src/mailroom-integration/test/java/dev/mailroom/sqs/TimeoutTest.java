package dev.mailroom.sqs;

import static dev.mailroom.testing.Eventually.eventually;
import static dev.mailroom.testing.Eventually.steadily;
import static java.time.Duration.ofHours;
import static java.time.Duration.ofMinutes;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;

import dev.mailroom.Message;
import dev.mailroom.consume.Stalled;
import dev.mailroom.consume.State;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.CountDownLatch;
import org.junit.jupiter.api.Test;

class TimeoutTest extends ProcessorFixture {
  @Test
  void forcesANewBatchAndStillDeletesTheLateOne() {
    queue.sendNumbered(4);
    start(longLeases().concurrency(2), this::block);
    eventually(() -> assertThat(started).hasSize(2));

    expectAfter(ofSeconds(50), 2);
    expectAfter(ofSeconds(10), 4);
    letAllGo();

    eventually(() -> assertThat(queue.size()).isZero());
    assertThat(errors).isEmpty();
  }

  @Test
  void firesOnTheNthTimeOutAndResumesWhenABatchFinishes() {
    queue.sendNumbered(10);
    SqsProcessor processor = start(longLeases().concurrency(1).batchForceThreshold(3), this::block);
    eventually(() -> assertThat(started).hasSize(1));
    expectAfter(ofSeconds(60), 2);
    expectAfter(ofSeconds(60), 3);
    assertThat(errors).isEmpty();

    expectAfter(ofSeconds(60), 3);
    expectAfter(ofSeconds(60), 3);
    assertThat(errors).singleElement().isInstanceOf(Stalled.class);
    assertThat(processor.state()).isEqualTo(State.STALLED);

    letGo(started.get(0).body());
    eventually(() -> assertThat(started).hasSize(4));
    assertThat(processor.state()).isEqualTo(State.RUNNING);
    assertThat(errors).hasSize(1);
  }

  @Test
  void resetsTheCountWhenALateBatchFinishes() {
    queue.sendNumbered(10);
    start(longLeases().concurrency(1).batchForceThreshold(2), this::block);
    eventually(() -> assertThat(started).hasSize(1));

    for (int batch = 0; batch < 3; batch++) {
      expectAfter(ofSeconds(60), batch + 2);
      letGo(started.get(batch).body());
      int left = 9 - batch;
      eventually(() -> assertThat(queue.size()).isEqualTo(left));
    }

    assertThat(errors).isEmpty();
  }

  @Test
  void treatsAThresholdOfZeroAsOne() {
    queue.sendNumbered(2);
    start(longLeases().concurrency(1).batchForceThreshold(0), this::block);
    eventually(() -> assertThat(started).hasSize(1));

    expectAfter(ofSeconds(60), 1);

    assertThat(errors).hasSize(1);
  }

  @Test
  void forcesNothingWhenTheTimeOutIsZero() {
    queue.sendNumbered(2);
    start(longLeases().concurrency(1).batchTimeout(Duration.ZERO), this::block);
    eventually(() -> assertThat(started).hasSize(1));

    expectAfter(ofMinutes(10), 1);

    assertThat(errors).isEmpty();
  }

  @Test
  void leavesTheLongPollAndTheStoreOutOfTheClock() {
    CompletableFuture<Boolean> store = new CompletableFuture<>();
    start(
        longLeases().batchForceThreshold(1), message -> message.attempt().offTheClock(store::join));
    expectAfter(ofMinutes(5), 0);
    queue.send("a");
    steadily(() -> assertThat(started).hasSize(1));

    expectAfter(ofHours(1), 1);
    store.complete(true);

    eventually(() -> assertThat(queue.size()).isZero());
    assertThat(errors).isEmpty();
  }

  @Test
  void interruptsAndReleasesAStuckMessageEvenIfItThenReturns() {
    CountDownLatch interrupted = new CountDownLatch(1);
    queue.send("a");
    start(
        longLeases().concurrency(1).batchTimeout(Duration.ZERO),
        message -> {
          try {
            block(message);
          } catch (InterruptedException swallowed) {
            interrupted.countDown();
          }
        });
    eventually(() -> assertThat(started).hasSize(1));

    expectAfter(ofMinutes(14), 1);
    expectAfter(ofMinutes(1), 2);

    assertThat(interrupted.getCount()).isZero();
    assertThat(started).extracting(Message::receiveCount).containsExactly(1, 2);
  }

  @Test
  void deadLettersAMessageThatSticksOnEveryDelivery() {
    List<String> failures = new CopyOnWriteArrayList<>();
    queue.send("a");
    start(
        withStore(longLeases().batchTimeout(Duration.ZERO), dead -> failures.add(dead.reason())),
        this::block);

    for (int delivery = 1; delivery <= 4; delivery++) {
      int deliveries = delivery;
      steadily(() -> assertThat(started).hasSize(deliveries));
      clock.advance(ofMinutes(15));
    }

    eventually(() -> assertThat(queue.size()).isZero());
    assertThat(failures).singleElement().asString().contains("outlasted messageTimeout");
  }

  private void expectAfter(Duration jump, int runs) {
    clock.advance(jump);
    steadily(() -> assertThat(started).hasSize(runs));
  }
}
