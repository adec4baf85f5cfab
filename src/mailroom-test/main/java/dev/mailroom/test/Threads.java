package dev.mailroom.test;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowable;

import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.stream.IntStream;

/** Runs tasks at the same time, each on its own thread. */
final class Threads {
  /** The work of the thread with this number. */
  interface Task {
    void run(int number) throws Exception;
  }

  private Threads() {}

  /** Gives what each task threw, or null for one that returned. */
  static List<Throwable> attempt(int count, Task task) {
    List<CompletableFuture<Throwable>> results =
        IntStream.range(0, count)
            .mapToObj(
                i ->
                    CompletableFuture.supplyAsync(
                        () -> catchThrowable(() -> task.run(i)), work -> new Thread(work).start()))
            .toList();
    return results.stream().map(result -> result.orTimeout(4, TimeUnit.MINUTES).join()).toList();
  }

  static void run(int count, Task task) {
    assertThat(attempt(count, task)).containsOnlyNulls();
  }
}
