package dev.mailroom.store.internal.commit;

import static dev.mailroom.testing.Eventually.eventually;
import static dev.mailroom.testing.Eventually.steadily;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.mailroom.internal.Daemons;
import dev.mailroom.store.internal.commit.Batcher.Call;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.stream.Collectors;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

/** An input's letters are its claims. A batch runs until the test ends it. */
class BatcherTest {
  private final List<List<String>> started = new CopyOnWriteArrayList<>();
  private final Map<String, CompletableFuture<Void>> ends = new ConcurrentHashMap<>();
  private final List<String> answered = new CopyOnWriteArrayList<>();
  private Batcher<String, String> batcher = lingering(Duration.ZERO);

  @AfterEach
  void endAll() {
    eventually(
        () -> {
          ends.values().forEach(end -> end.complete(null));
          assertThat(answered).containsExactlyInAnyOrderElementsOf(ends.keySet());
        });
  }

  @Test
  void startsOneFullBatchBesideTheRunningOne() {
    start("a");

    call("b", "c", "d");
    steadily(() -> assertThat(started).hasSize(1));
    call("e");
    eventually(() -> assertThat(started).hasSize(2));
    call("f", "g", "h", "i");

    steadily(() -> assertThat(started).containsExactly(List.of("a"), List.of("b", "c", "d", "e")));
  }

  @Test
  void holdsBackACallThatClaimsWhatRunsAndThoseThatWouldPassIt() {
    start("a");

    call("ab", "bx", "c", "d");
    eventually(() -> assertThat(started).last().isEqualTo(List.of("c", "d")));
    ends.get("a").complete(null);
    ends.get("c").complete(null);

    eventually(() -> assertThat(started).last().isEqualTo(List.of("ab", "bx")));
  }

  @Test
  void startsNoSmallerBatchWhenOneOfTwoEnds() {
    start("a");
    call("b", "c", "d", "e");
    eventually(() -> assertThat(started).hasSize(2));
    call("f", "g", "h");

    ends.get("a").complete(null);

    steadily(() -> assertThat(started).hasSize(2));
  }

  @Test
  void letsThoseThatWereHeldBackGoWithoutLingering() {
    batcher = lingering(Duration.ofHours(1));
    call("a", "x", "y", "z");
    eventually(() -> assertThat(started).hasSize(1));
    call("ab", "c", "d", "e");
    eventually(() -> assertThat(started).hasSize(2));

    ends.get("a").complete(null);
    ends.get("c").complete(null);

    eventually(() -> assertThat(started).last().isEqualTo(List.of("ab")));
  }

  @Test
  void keepsABatchWholeIfMostOfItMustWait() {
    start("a");

    call("ab", "ac", "ad", "e");
    steadily(() -> assertThat(started).hasSize(1));
    ends.get("a").complete(null);

    eventually(() -> assertThat(started).last().isEqualTo(List.of("ab", "ac", "ad", "e")));
  }

  @Test
  void runsOneBatchAtATimeOfCallsThatNameNoClaims() {
    for (String input : List.of("a", "b", "c", "d", "e")) {
      await(input, () -> answered.add(batcher.call(input)));
      eventually(() -> assertThat(started).isNotEmpty());
    }

    steadily(() -> assertThat(started).hasSize(1));
  }

  @Test
  void leavesOutAWaitingCallWhoseCallerIsInterrupted() {
    start("a");
    CompletableFuture<String> interrupted = new CompletableFuture<>();
    Thread caller =
        new Thread(
            () ->
                interrupted.completeAsync(
                    () -> batcher.call("x", Set.of(), () -> {}), Runnable::run));
    caller.start();
    eventually(() -> assertThat(caller.getState()).isEqualTo(Thread.State.WAITING));
    call("b");

    caller.interrupt();
    assertThatThrownBy(interrupted::join).hasCauseInstanceOf(CancellationException.class);
    ends.get("a").complete(null);

    eventually(() -> assertThat(started).containsExactly(List.of("a"), List.of("b")));
  }

  @Test
  void joinsOnlyRelatedCallsAndStartsOthersAtOnce() {
    batcher =
        new Batcher<>(Batcher.Sharing.RELATED, 4, Duration.ZERO, Daemons.named("test"), this::run);
    start("ab");
    call("ac", "bd", "ce");
    start("x");
    start("y");
    ends.get("ab").complete(null);
    eventually(
        () ->
            assertThat(started.stream().skip(3))
                .containsExactlyInAnyOrder(List.of("ac", "ce"), List.of("bd")));
  }

  @Test
  void letsCallsThatAreMadeWhileOneIsBeingQueuedShareItsBatch() {
    CompletableFuture<Void> followed = new CompletableFuture<>();
    await("a", () -> answered.add(batcher.call("a", Set.of(1), followed::join)));
    steadily(() -> assertThat(started).isEmpty());
    call("b");
    eventually(() -> assertThat(started).containsExactly(List.of("a", "b")));
    followed.complete(null);
  }

  private Batcher<String, String> lingering(Duration linger) {
    return new Batcher<>(Batcher.Sharing.ALL, 4, linger, Daemons.named("test"), this::run);
  }

  private void start(String input) {
    call(input);
    eventually(() -> assertThat(started).contains(List.of(input)));
  }

  private void call(String... inputs) {
    for (String input : inputs) {
      Set<Integer> letters = input.chars().boxed().collect(Collectors.toSet());
      await(input, () -> answered.add(batcher.call(input, letters, () -> {})));
    }
  }

  /** Returns when the caller waits for its answer. */
  private void await(String input, Runnable caller) {
    ends.put(input, new CompletableFuture<>());
    Thread thread = new Thread(caller);
    thread.start();
    eventually(() -> assertThat(thread.getState()).isEqualTo(Thread.State.WAITING));
  }

  private void run(List<Call<String, String>> batch) {
    started.add(batch.stream().map(Call::input).toList());
    ends.get(batch.get(0).input()).join();
    batch.forEach(call -> call.answer().complete(call.input()));
  }
}
