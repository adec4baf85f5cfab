package dev.mailroom.sqs;

import static dev.mailroom.testing.Eventually.eventually;
import static dev.mailroom.testing.Eventually.steadily;
import static java.time.Duration.ofMillis;
import static java.time.Duration.ofMinutes;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;

import dev.mailroom.Message;
import dev.mailroom.Reject;
import dev.mailroom.testing.TestQueue;
import java.util.List;
import java.util.Random;
import java.util.stream.IntStream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

class FifoTest extends ProcessorFixture {
  @BeforeEach
  void useAFifoQueue() {
    queue = TestQueue.fifo();
  }

  @Test
  void holdsAGroupThroughARetryWhileOthersCarryOn() {
    queue.send("A1", "A2", "B1");
    start(longLeases().retryDelays(ofMinutes(1)), this::failA1Once);

    steadily(() -> assertThat(done).containsExactly("B1"));
    clock.advance(ofMinutes(1));

    eventually(() -> assertThat(done).containsExactly("B1", "A1", "A2"));
  }

  @Test
  void keepsGroupOrderWhenAFailureIsLeftToTheQueue() {
    queue.send("A1", "A2", "B1");

    start(config().visibilityTimeout(ofSeconds(2)), this::failA1Once);

    eventually(() -> assertThat(done).containsExactly("B1", "A1", "A2"));
    assertThat(startedBodies()).containsOnlyOnce("A2");
  }

  @Test
  void goesOnWithAGroupOnceItsBadMessageIsDeadLettered() {
    queue.send("A1", "A2");

    start(
        withStore(config(), dead -> done.add("dead " + dead.message().body())),
        message -> {
          if (message.body().equals("A1")) {
            throw new Reject("bad");
          }
        });

    eventually(() -> assertThat(done).containsExactly("dead A1", "A2"));
  }

  @Test
  void runsGroupsSideBySideEvenWhenEachFillsAReceive() {
    for (String group : List.of("A", "B", "C")) {
      queue.send(IntStream.range(0, 10).mapToObj(i -> group + i).toList());
    }

    start(config(), this::block);

    steadily(() -> assertThat(startedBodies()).containsExactlyInAnyOrder("A0", "B0", "C0"));
  }

  @Test
  void keepsEveryGroupInOrderAcrossReplicasAndFailures() {
    Random random = new Random(7);
    List<String> bodies =
        IntStream.range(0, 400).mapToObj(i -> (char) ('A' + random.nextInt(8)) + "" + i).toList();
    queue.send(bodies);

    for (int replica = 0; replica < 2; replica++) {
      start(
          config().concurrency(4).retryDelays(ofMillis(1), ofMillis(20)),
          message -> {
            if (tries(message) <= Math.floorMod(message.body().hashCode(), 9) - 6) {
              throw new IllegalStateException();
            }
          });
    }

    eventually(() -> assertThat(done).hasSize(400));
    assertThat(started).hasSizeGreaterThan(400);
    for (String group : List.of("A", "B", "C", "D", "E", "F", "G", "H")) {
      assertThat(done.stream().filter(body -> body.startsWith(group)))
          .containsExactlyElementsOf(
              bodies.stream().filter(body -> body.startsWith(group)).toList());
    }
  }

  private void failA1Once(Message message) {
    if (message.body().equals("A1") && tries(message) == 1) {
      throw new IllegalStateException();
    }
  }
}
