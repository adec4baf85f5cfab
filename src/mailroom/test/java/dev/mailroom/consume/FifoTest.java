package dev.mailroom.consume;

import static dev.mailroom.testing.Eventually.eventually;
import static java.time.Duration.ofMillis;
import static java.time.Duration.ofMinutes;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;

import dev.mailroom.Message;
import dev.mailroom.Reject;
import java.util.List;
import java.util.Random;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

/** The messages of one group run in order. A body's first character is its group. */
class FifoTest extends LoopFixture {
  @Test
  void holdsAGroupThroughARetryWhileOthersCarryOn() {
    source.sendInGroups("A1", "A2", "B1");
    start(options().retryDelays(ofMinutes(1)), this::failA1Once);

    expectRuns(2);
    assertThat(done).containsExactly("B1");
    clock.advance(ofMinutes(1));

    eventually(() -> assertThat(done).containsExactly("B1", "A1", "A2"));
  }

  @Test
  void keepsGroupOrderWhenAFailureIsLeftToTheSource() {
    source.lease(ofSeconds(30));
    source.sendInGroups("A1", "A2", "B1");
    start(options(), this::failA1Once);
    expectRuns(2);
    expectLeft(2);

    clock.advance(ofSeconds(30));

    eventually(() -> assertThat(done).containsExactly("B1", "A1", "A2"));
    assertThat(startedBodies()).containsOnlyOnce("A2");
  }

  @Test
  void goesOnWithAGroupOnceItsBadMessageIsDeadLettered() {
    source.sendInGroups("A1", "A2");

    start(
        optionsWithSink(dead -> done.add("dead " + dead.body())),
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
      IntStream.range(0, 10).forEach(i -> source.sendInGroups(group + i));
    }

    start(options(), this::block);

    settles(() -> assertThat(startedBodies()).containsExactlyInAnyOrder("A0", "B0", "C0"));
  }

  @Test
  void keepsEveryGroupInOrderAcrossReplicasAndFailures() {
    Random random = new Random(7);
    List<String> bodies =
        IntStream.range(0, 400).mapToObj(i -> (char) ('A' + random.nextInt(8)) + "" + i).toList();
    bodies.forEach(source::sendInGroups);

    for (int replica = 0; replica < 2; replica++) {
      start(
          options().concurrency(4).retryDelays(ofMillis(1), ofMillis(20)),
          message -> {
            if (tries(message) <= Math.floorMod(message.body().hashCode(), 9) - 6) {
              throw new IllegalStateException();
            }
          });
    }

    expectLeft(0);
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
