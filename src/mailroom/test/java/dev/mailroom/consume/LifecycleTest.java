package dev.mailroom.consume;

import static dev.mailroom.testing.Eventually.eventually;
import static dev.mailroom.testing.Eventually.steadily;
import static java.time.Duration.ofMillis;
import static java.time.Duration.ofMinutes;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;

import dev.mailroom.RetryAfter;
import dev.mailroom.spi.Source.Hold;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;

/** Starting, pausing, stopping and closing a loop. */
class LifecycleTest extends LoopFixture {
  @Test
  void ignoresASecondStartAndHasOneLoopAfterAStopAndAStart() {
    source.sendNumbered(20);
    ConsumerLoop loop = start(options().concurrency(2), this::block);

    loop.start();
    loop.stop();
    loop.start();

    expectRuns(2);
    assertThat(source.hidden()).isEqualTo(2);
    assertThat(loop.state()).isEqualTo(State.RUNNING);
  }

  @Test
  void finishesWhatItHoldsAfterAStopAndCanStartAgain() throws Exception {
    source.sendNumbered(10);
    ConsumerLoop loop = start(options().concurrency(3), this::block);
    expectRuns(3);

    loop.stop();
    assertThat(loop.state()).isEqualTo(State.STOPPING);
    assertThat(loop.awaitStop(ofMillis(50))).isFalse();
    letAllGo();

    assertThat(loop.awaitStop(ofSeconds(30))).isTrue();
    assertThat(loop.state()).isEqualTo(State.STOPPED);
    assertThat(List.of(done.size(), source.visible(), source.hidden())).containsExactly(3, 7, 0);

    loop.start();
    eventually(() -> assertThat(done).hasSize(10));
  }

  @Test
  void deletesWhatFinishedBeforeAStopWithoutWaitingForTheLongPoll() {
    source.sendNumbered(3);
    ConsumerLoop loop = start(options(), message -> {});
    expectRuns(3);

    loop.stop();

    settles(() -> assertThat(source.size()).isZero());
    assertThat(loop.state()).isEqualTo(State.STOPPING);
  }

  @Test
  void handlesAMessageThatAPollBringsAfterTheStop() throws Exception {
    ConsumerLoop loop = start(options(), message -> {});
    settles(() -> assertThat(source.receives).hasSize(1));

    loop.stop();
    clock.awaitIdle();
    source.send("late");

    assertThat(loop.awaitStop(ofSeconds(30))).isTrue();
    assertThat(done).containsExactly("late");
    assertThat(source.size()).isZero();
    assertThat(source.receives).hasSize(1);
  }

  /** This test takes real time, because {@code shutdownTimeout} does not follow the clock. */
  @Test
  void closeReleasesWhatIsStuckOrWaiting() {
    source.sendInGroups("A1", "A2", "B1");
    CompletableFuture<Void> deaf = new CompletableFuture<>();
    ConsumerLoop loop =
        start(options().concurrency(2).shutdownTimeout(ofSeconds(5)), message -> deaf.join());
    expectRuns(2);

    loop.close();

    assertThat(List.of(source.visible(), source.hidden())).containsExactly(3, 0);
    assertThat(loop.state()).isEqualTo(State.STOPPED);
    assertThatIllegalStateException().isThrownBy(loop::start);
    deaf.complete(null);
    steadily(() -> assertThat(List.of(done.size(), source.size())).containsExactly(2, 3));
  }

  @Test
  void closeHandsBackARetryWithTheRestOfItsDelay() {
    source.send("a");
    ConsumerLoop loop =
        start(
            options().concurrency(1),
            message -> {
              throw new RetryAfter(ofMinutes(10));
            });
    expectRuns(1);
    clock.advance(ofMinutes(4));
    source.endLongPolls();

    loop.close();

    assertThat(source.releases).hasSize(1);
    assertThat(source.releases.get(0)).extracting(Hold::duration).containsExactly(ofMinutes(6));
  }

  @Test
  void startsNothingDuringAPauseAndResumesByItself() {
    ConsumerLoop loop = start(options(), message -> {});
    eventually(() -> assertThat(source.receives).isNotEmpty());

    loop.pause(ofMinutes(5));
    source.sendNumbered(30);

    // The poll that was under way brings ten.
    settles(() -> assertThat(source.visible()).isEqualTo(20));
    expectRunsAfter(ofMinutes(4), 0);
    assertThat(source.visible()).isEqualTo(20);
    assertThat(loop.state()).isEqualTo(State.PAUSED);
    expectRunsAfter(ofMinutes(1), 30);
  }
}
