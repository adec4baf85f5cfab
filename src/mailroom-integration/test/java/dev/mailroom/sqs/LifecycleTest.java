package dev.mailroom.sqs;

import static dev.mailroom.testing.Eventually.eventually;
import static dev.mailroom.testing.Eventually.steadily;
import static java.time.Duration.ofMillis;
import static java.time.Duration.ofMinutes;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;

import dev.mailroom.RetryAfter;
import dev.mailroom.consume.State;
import dev.mailroom.testing.TestQueue;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;

class LifecycleTest extends ProcessorFixture {
  private final FaultyClient client = new FaultyClient();

  @Test
  void ignoresASecondStartAndHasOneLoopAfterAStopAndAStart() {
    queue.sendNumbered(20);
    SqsProcessor processor = start(config().concurrency(2), this::block);

    processor.startProcessingQueue();
    processor.stopAfterCurrentBatch();
    processor.startProcessingQueue();

    steadily(() -> assertThat(List.of(started.size(), queue.hidden())).containsExactly(2, 2));
    assertThat(processor.state()).isEqualTo(State.RUNNING);
  }

  @Test
  void finishesWhatItHoldsAfterAStopAndCanStartAgain() throws Exception {
    queue.sendNumbered(10);
    SqsProcessor processor = start(config().concurrency(3), this::block);
    eventually(() -> assertThat(started).hasSize(3));

    processor.stopAfterCurrentBatch();
    assertThat(processor.state()).isEqualTo(State.STOPPING);
    assertThat(processor.awaitStop(ofMillis(50))).isFalse();
    letAllGo();

    assertThat(processor.awaitStop(ofSeconds(30))).isTrue();
    assertThat(processor.state()).isEqualTo(State.STOPPED);
    assertThat(List.of(done.size(), queue.visible(), queue.hidden())).containsExactly(3, 7, 0);

    processor.startProcessingQueue();
    eventually(() -> assertThat(done).hasSize(10));
  }

  @Test
  void deletesWhatFinishedBeforeAStopWithoutWaitingForTheLongPoll() {
    queue.sendNumbered(3);
    SqsProcessor processor = start(config().client(client).waitTime(ofSeconds(20)), message -> {});
    eventually(() -> assertThat(done).hasSize(3));

    processor.stopAfterCurrentBatch();

    eventually(() -> assertThat(queue.size()).isZero());
    assertThat(processor.state()).isEqualTo(State.STOPPING);
    queue.send("ends the poll");
  }

  @Test
  void handlesAMessageThatAPollBringsAfterTheStop() throws Exception {
    SqsProcessor processor = start(config().client(client).waitTime(ofSeconds(20)), message -> {});
    steadily(() -> assertThat(client.receives).hasSize(1));

    processor.stopAfterCurrentBatch();
    queue.send("late");

    assertThat(processor.awaitStop(ofSeconds(30))).isTrue();
    assertThat(done).containsExactly("late");
    assertThat(queue.size()).isZero();
    assertThat(client.receives).hasSize(1);
  }

  @Test
  void closeReleasesWhatIsStuckOrWaiting() {
    queue = TestQueue.fifo();
    queue.send("A1", "A2", "B1");
    CompletableFuture<Void> deaf = new CompletableFuture<>();
    SqsProcessor processor =
        start(longLeases().concurrency(2).shutdownTimeout(ofSeconds(5)), message -> deaf.join());
    eventually(() -> assertThat(started).hasSize(2));

    processor.close();

    assertThat(List.of(queue.visible(), queue.hidden())).containsExactly(3, 0);
    assertThat(processor.state()).isEqualTo(State.STOPPED);
    assertThatIllegalStateException().isThrownBy(processor::startProcessingQueue);
    deaf.complete(null);
    steadily(() -> assertThat(queue.size()).isEqualTo(3));
  }

  @Test
  void closeHandsBackARetryWithTheRestOfItsDelay() {
    queue.send("a");
    SqsProcessor processor =
        start(
            longLeases().client(client).concurrency(1),
            message -> {
              throw new RetryAfter(ofMinutes(10));
            });
    steadily(() -> assertThat(started).hasSize(1));
    clock.advance(ofMinutes(4));

    processor.close();

    assertThat(client.changes.get(0).entries().get(0).visibilityTimeout()).isBetween(330, 360);
  }

  @Test
  void startsNothingDuringAPauseAndResumesByItself() {
    SqsProcessor processor = start(longLeases().client(client), message -> {});
    eventually(() -> assertThat(client.receives).isNotEmpty());

    processor.pause(ofMinutes(5));
    queue.sendNumbered(30);

    steadily(() -> assertThat(queue.visible()).isGreaterThanOrEqualTo(20));
    assertThat(started).isEmpty();
    assertThat(processor.state()).isEqualTo(State.PAUSED);
    clock.advance(ofMinutes(5));
    eventually(() -> assertThat(done).hasSize(30));
  }
}
