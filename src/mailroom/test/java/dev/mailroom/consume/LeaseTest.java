package dev.mailroom.consume;

import static dev.mailroom.testing.Eventually.eventually;
import static java.time.Duration.ofHours;
import static java.time.Duration.ofMinutes;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;

import dev.mailroom.consume.FakeSource.Call;
import dev.mailroom.spi.Source.Hold;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.Test;

/** What the loop tells its source after a receive: extensions and acknowledgements. */
class LeaseTest extends LoopFixture {
  @Test
  void keepsRunningAndWaitingMessagesHiddenPastTheirLease() {
    source.lease(ofSeconds(30));
    source.sendInGroups("A1", "A2", "A3");
    start(options(), this::block);
    expectRuns(1);

    for (int beat = 1; beat <= 3; beat++) {
      expectExtensionsAfter(ofSeconds(15), beat);
    }
    letAllGo();

    expectLeft(0);
    assertThat(source.delivered).containsExactly("A1#1", "A2#1", "A3#1");
    assertThat(done).containsExactly("A1", "A2", "A3");
    assertThat(source.extensions.get(0)).hasSize(3);
  }

  @Test
  void letsTheLeaseEndWithoutAHeartbeat() {
    source.lease(ofSeconds(30));
    source.send("a");
    start(options().heartbeat(false).concurrency(1), this::block);
    expectRuns(1);

    expectExtensionsAfter(ofSeconds(20), 0);
    expectExtensionsAfter(ofSeconds(10), 0);

    assertThat(source.visible()).isOne();
  }

  @Test
  void neverShortensALeaseAndDrainsALongBacklogOfSlowMessages() {
    source.lease(ofMinutes(5));
    List<String> bodies = source.sendNumbered(300);
    start(options().batchTimeout(Duration.ZERO), this::block);
    expectRuns(10);

    for (int beat = 1; beat <= 3; beat++) {
      expectExtensionsAfter(ofSeconds(160), beat);
      assertThat(source.hidden()).isEqualTo(10);
    }
    letAllGo();

    expectLeft(0);
    assertThat(done).containsExactlyInAnyOrderElementsOf(bodies);
    assertThat(source.extensions.stream().flatMap(List::stream))
        .extracting(Hold::duration)
        .containsOnly(ofMinutes(5));
  }

  @Test
  void asksForNoMoreThanTheLongestLeaseAfterTheReceive() {
    source.lease(ofHours(10), ofHours(12));
    source.send("a");
    start(options().messageTimeout(Duration.ZERO), this::block);
    expectRuns(1);

    expectExtensionsAfter(ofHours(6), 1);
    expectExtensionsAfter(ofHours(5), 1);

    assertThat(source.extensions.get(0)).extracting(Hold::duration).containsExactly(ofHours(6));
  }

  @Test
  void acknowledgesAFullBatchAtOnceAndTheRestAfterAShortWait() {
    source.sendNumbered(13);

    start(options(), message -> {});

    expectRuns(13);
    settles(() -> assertThat(source.acknowledgements).extracting(List::size).containsExactly(10));
    expectLeft(0);
    assertThat(source.acknowledgements).extracting(List::size).containsExactly(10, 3);
  }

  @Test
  void acknowledgesAMessageThatCameTwiceWithItsNewestHandle() {
    source.send("a");
    start(options(), this::block);
    expectRuns(1);
    source.deliverAgain();
    settles(() -> assertThat(source.delivered).containsExactly("a#1", "a#2"));

    letAllGo();

    expectLeft(0);
    assertThat(started).hasSize(1);
    assertThat(source.acknowledgements).containsExactly(List.of("a#2"));
  }

  @Test
  void retriesOnlyTheAcknowledgementsThatFailed() {
    source.failOnce(Call.ACKNOWLEDGE, "m3#1");
    source.sendNumbered(10);

    start(options(), message -> {});

    settles(() -> assertThat(source.size()).isOne());
    expectLeft(0);
    assertThat(source.acknowledgements).hasSize(2).last().isEqualTo(List.of("m3#1"));
    assertThat(started).hasSize(10);
  }

  @Test
  void retriesOnlyTheExtensionsThatFailed() {
    source.lease(ofSeconds(30));
    source.failOnce(Call.EXTEND, "m1#1");
    source.sendNumbered(3);
    start(options(), this::block);
    expectRuns(3);

    expectExtensionsAfter(ofSeconds(16), 1);
    expectExtensionsAfter(ofSeconds(1), 2);

    assertThat(source.extensions.get(1)).extracting(Hold::handle).containsExactly("m1#1");
  }

  @Test
  void retriesAcknowledgementsThroughTenSecondsOfOutageWithFewLogLines() {
    source.sendNumbered(50);
    start(options().concurrency(50), this::block);
    expectRuns(50);

    source.fail(Call.ACKNOWLEDGE, "connection reset");
    letAllGo();
    settles(() -> assertThat(source.acknowledgements).hasSize(5));
    for (int round = 2; round <= 6; round++) {
      int requests = 5 * round;
      clock.advance(ofSeconds(2));
      settles(() -> assertThat(source.acknowledgements).hasSize(requests));
    }
    source.recover();

    expectLeft(0);
    assertThat(started).hasSize(50);
    eventually(() -> assertThat(log.text()).contains("connection reset", "works again"));
    assertThat(log.entries()).hasSize(2);
  }

  @Test
  void startsNoWaitingMessageWhoseLeaseHasEnded() {
    source.lease(ofSeconds(30));
    source.sendInGroups("A1", "A2");
    start(options(), this::block);
    expectRuns(1);

    // The process is as if frozen and cut off, so another replica may have A2 by now.
    source.fail(Call.RECEIVE, "cut off");
    clock.advance(ofSeconds(31));
    letAllGo();

    expectLeft(1);
    settles(() -> assertThat(startedBodies()).containsExactly("A1"));
  }

  private void expectExtensionsAfter(Duration jump, int requests) {
    clock.advance(jump);
    settles(() -> assertThat(source.extensions).hasSize(requests));
  }
}
