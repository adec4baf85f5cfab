package dev.mailroom.consume;

import static dev.mailroom.testing.Eventually.steadily;
import static org.assertj.core.api.Assertions.assertThat;

import dev.mailroom.Message;
import dev.mailroom.MessageIterator;
import dev.mailroom.Reject;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

/**
 * The messages of a group that start while an earlier one's commit is queued. The iterator here
 * stands in for an inbox: it queues a commit under the message's body, and waits for the test.
 */
class EarlyStartTest extends LoopFixture {
  private final List<String> runs = new CopyOnWriteArrayList<>();
  private final Map<String, CompletableFuture<Boolean>> commits = new ConcurrentHashMap<>();
  private final CompletableFuture<Boolean> allCommit = new CompletableFuture<>();
  private final List<ConsumerLoop> loops = new ArrayList<>();

  @AfterEach
  void endCommits() {
    allCommit.complete(true);
    source.endLongPolls();
    loops.forEach(ConsumerLoop::close);
  }

  @Test
  void startsEachMessageBehindTheMarksOfAllEarlierOnes() {
    source.sendInGroups("A1", "A2", "A3");

    run(options(), true);

    settles(() -> assertThat(runs).containsExactly("A1 []", "A2 [A1]", "A3 [A1, A2]"));
    List.of("A3", "A1", "A2").forEach(body -> commit(body).complete(true));
    expectLeft(0);
    assertThat(runs).hasSize(3);
  }

  @Test
  void passesOverAMessageThatNeedsNoCommit() {
    source.sendInGroups("A1", "A-ignored", "A3");

    run(options(), true);

    settles(() -> assertThat(runs).containsExactly("A1 []", "A-ignored [A1]", "A3 [A1]"));
  }

  @Test
  void countsAFailureOnlyInTheMessagesOwnTurn() {
    List<String> dead = new CopyOnWriteArrayList<>();
    source.sendInGroups("A1", "A-bad", "A3");

    run(optionsWithSink(letter -> dead.add(letter.body())), true);

    settles(() -> assertThat(runs).containsExactly("A1 []", "A-bad [A1]"));
    assertThat(dead).isEmpty();
    commit("A1").complete(true);
    settles(() -> assertThat(runs).endsWith("A-bad []", "A3 []"));
    assertThat(dead).containsExactly("A-bad");
  }

  @Test
  void keepsTheOthersBehindAMessageWhoseCommitFails() {
    source.sendInGroups("A1", "A2");
    run(options().retryDelays(Duration.ofMinutes(1)), true);
    settles(() -> assertThat(runs).containsExactly("A1 []", "A2 [A1]"));

    List.of("A1", "A2").forEach(body -> commits.remove(body).complete(false));

    steadily(() -> assertThat(runs).hasSize(2));
    clock.advance(Duration.ofMinutes(1));
    settles(() -> assertThat(runs).containsExactly("A1 []", "A2 [A1]", "A1 []", "A2 [A1]"));
    assertThat(source.acknowledgements).isEmpty();
  }

  @Test
  void leavesAnEarlyRunsMessageWithTheSourceWhenTheOneAheadIsLeftThere() {
    source.sendInGroups("A1", "A2");
    run(options(), true);
    settles(() -> assertThat(runs).hasSize(2));

    commit("A1").complete(false);
    steadily(() -> assertThat(runs).hasSize(2));
    commit("A2").complete(false);

    steadily(() -> assertThat(runs).hasSize(2));
    assertThat(source.size()).isEqualTo(2);
  }

  @Test
  void startsNothingEarlyForAnIteratorWithOtherEffects() {
    source.sendInGroups("A1", "A2");

    run(options(), false);

    settles(() -> assertThat(runs).containsExactly("A1 []"));
  }

  @Test
  void startsNothingEarlyInsideAUsersInterceptor() {
    source.sendInGroups("A1", "A2");

    run(options().intercept((message, next) -> next.handle(message)), true);

    settles(() -> assertThat(runs).containsExactly("A1 []"));
  }

  @Test
  void staysWithinTheConcurrency() {
    source.sendInGroups("A1", "A2", "A3");

    run(options().concurrency(2), true);

    settles(() -> assertThat(runs).hasSizeLessThan(3).startsWith("A1 []", "A2 [A1]"));
  }

  private CompletableFuture<Boolean> commit(String body) {
    return commits.computeIfAbsent(body, unused -> new CompletableFuture<>());
  }

  private void run(LoopOptions.Standalone options, boolean isSelfContained) {
    MessageIterator inbox =
        new MessageIterator() {
          @Override
          public void handle(Message message) {
            CompletableFuture<Boolean> commit = commit(message.body());
            runs.add(message.body() + " " + message.attempt().commitsAhead());
            if (message.body().endsWith("bad")) {
              throw new Reject("bad");
            }
            if (!message.body().endsWith("ignored")) {
              message.attempt().commitQueued(message::body);
              if (!commit.applyToEither(allCommit, isApplied -> isApplied).join()) {
                throw new IllegalStateException();
              }
            }
          }

          @Override
          public boolean isSelfContained() {
            return isSelfContained;
          }
        };
    loops.add(new ConsumerLoop(source, inbox, options.build()));
    loops.get(0).start();
  }
}
