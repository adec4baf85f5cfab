package dev.mailroom.sqs;

import static dev.mailroom.testing.Eventually.eventually;
import static dev.mailroom.testing.Eventually.steadily;
import static java.time.Duration.ofHours;
import static java.time.Duration.ofMinutes;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;

import dev.mailroom.Message;
import dev.mailroom.Outage;
import dev.mailroom.Reject;
import dev.mailroom.RetryAfter;
import dev.mailroom.consume.State;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletionException;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicBoolean;
import org.junit.jupiter.api.Test;

class RetryTest extends ProcessorFixture {
  private final List<String> deadLetters = new CopyOnWriteArrayList<>();

  @Test
  void leavesAFailedMessageUntilItsVisibilityEnds() {
    FaultyClient client = new FaultyClient();
    queue.send("a");

    start(
        config().client(client).visibilityTimeout(ofSeconds(1)),
        message -> {
          if (message.receiveCount() == 1) {
            throw new AssertionError("even an Error is only a failure");
          }
        });

    eventually(() -> assertThat(queue.size()).isZero());
    assertThat(started).extracting(Message::receiveCount).containsExactly(1, 2);
    assertThat(client.changes).isEmpty();
  }

  @Test
  void retriesAfterEachDelayWithoutASlotOrAReceive() {
    queue.send("bad");
    start(
        longLeases().concurrency(1).retryDelays(ofMinutes(1), ofMinutes(10)),
        message -> {
          if (message.body().equals("bad")) {
            throw new IllegalStateException();
          }
        });
    steadily(() -> assertThat(started).hasSize(1));
    queue.send("good");
    // Its run must be over before the clock jumps.
    steadily(() -> assertThat(done).containsExactly("good"));

    expectAfter(ofMinutes(1), 3);
    expectAfter(ofMinutes(9), 3);
    expectAfter(ofMinutes(1), 4);
    expectAfter(ofHours(1), 4);

    assertThat(started).allMatch(message -> message.receiveCount() == 1);
    assertThat(queue.hidden()).isEqualTo(1);
    assertThat(errors).isEmpty();
    assertThat(log.text()).doesNotContain("batchTimeout");
  }

  @Test
  void givesUpAfterOneTwoAndFourSecondsWhenThereIsASink() {
    queue.send("bad");
    start(
        withStore(longLeases()),
        message -> {
          throw new IllegalStateException();
        });

    for (int seconds : List.of(1, 2, 4)) {
      eventually(() -> assertThat(log.text()).contains("of 3 is in " + seconds + " s"));
      assertThat(deadLetters).isEmpty();
      clock.advance(ofSeconds(seconds));
    }

    eventually(() -> assertThat(queue.size()).isZero());
    assertThat(deadLetters).containsExactly("bad after 4");
  }

  @Test
  void letsRetryAfterSetTheNextTryWithoutUsingUpRetries() {
    queue.send("a");
    start(
        withStore(longLeases()),
        message -> {
          if (tries(message) <= 5) {
            throw new RetryAfter(tries(message) == 1 ? ofMinutes(5) : Duration.ZERO);
          }
        });
    steadily(() -> assertThat(started).hasSize(1));

    expectAfter(ofMinutes(4), 1);
    expectAfter(ofMinutes(1), 6);

    assertThat(done).containsExactly("a");
    assertThat(started).allMatch(message -> message.receiveCount() == 1);
  }

  @Test
  void handsALongRetryAfterBackToTheQueue() {
    FaultyClient client = new FaultyClient();
    queue.send("a");

    start(
        config().client(client),
        message -> {
          throw new RetryAfter(ofHours(2));
        });

    steadily(() -> assertThat(client.changes).hasSize(1));
    assertThat(client.changes.get(0).entries().get(0).visibilityTimeout()).isBetween(7190, 7200);
  }

  @Test
  void rejectsAtOnceAlsoFromInsideAWrapper() {
    queue.send("a");

    start(
        withStore(config()),
        message -> {
          throw new CompletionException(new Reject("unknown sku"));
        });

    eventually(() -> assertThat(queue.size()).isZero());
    assertThat(deadLetters).containsExactly("a after 1");
    eventually(() -> assertThat(log.text()).contains("unknown sku"));
  }

  @Test
  void leavesARejectedMessageToTheQueueWhenThereIsNoSink() {
    queue.send("a");

    start(
        config().retryDelays(Duration.ZERO),
        message -> {
          throw new Reject("unknown sku");
        });

    steadily(() -> assertThat(List.of(started.size(), queue.size())).containsExactly(1, 1));
  }

  @Test
  void keepsAMessageWhileItsSinkFails() {
    AtomicBoolean broken = new AtomicBoolean(true);
    queue.send("a");
    SqsProcessor processor =
        start(
            withStore(
                longLeases(),
                dead -> {
                  if (broken.get()) {
                    throw new IllegalStateException();
                  }
                  deadLetters.add(dead.message().body());
                }),
            message -> {
              throw new Reject("bad");
            });
    eventually(() -> assertThat(started).hasSizeGreaterThan(1));
    assertThat(processor.state()).isEqualTo(State.PAUSED);
    assertThat(queue.size()).isEqualTo(1);

    broken.set(false);

    eventually(() -> assertThat(queue.size()).isZero());
    assertThat(deadLetters).containsExactly("a");
  }

  @Test
  void pausesIntakeAndCountsNoAttemptsDuringAnOutage() {
    AtomicBoolean down = new AtomicBoolean(true);
    List<String> bodies = queue.sendNumbered(100);
    SqsProcessor processor =
        start(
            withStore(longLeases().concurrency(2)),
            message -> {
              if (down.get()) {
                throw new Outage("the store is down");
              }
            });

    eventually(
        () -> {
          clock.advance(ofSeconds(5));
          assertThat(started).hasSizeGreaterThan(40);
        });
    assertThat(processor.state()).isEqualTo(State.PAUSED);
    // Now and then one more is tried, in case the held ones are to blame.
    assertThat(queue.hidden()).isLessThanOrEqualTo(10);
    down.set(false);
    clock.advance(ofSeconds(5));

    eventually(() -> assertThat(done).containsExactlyInAnyOrderElementsOf(bodies));
    assertThat(deadLetters).isEmpty();
    assertThat(errors).isEmpty();
    eventually(() -> assertThat(log.text()).contains("the store is down", "the outage is over"));
  }

  @Test
  void logsNoPayloadFromInsideAnException() {
    queue.send("secret");

    start(
        config().retryDelays(Duration.ZERO),
        message -> {
          try {
            Integer.parseInt(message.body());
          } catch (NumberFormatException e) {
            throw new IllegalStateException(message.body(), e);
          }
        });

    eventually(() -> assertThat(log.entries()).hasSize(2));
    eventually(
        () ->
            assertThat(log.text())
                .contains(started.get(0).id(), "NumberFormatException", "RetryTest")
                .doesNotContain("secret"));
  }

  private SqsConfig.Builder withStore(SqsConfig.Builder config) {
    return withStore(
        config, dead -> deadLetters.add(dead.message().body() + " after " + dead.attempts()));
  }

  private void expectAfter(Duration jump, int runs) {
    clock.advance(jump);
    steadily(() -> assertThat(started).hasSize(runs));
  }
}
