package dev.mailroom.internal;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.Phaser;
import java.util.concurrent.TimeUnit;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class TaskPoolTest {
  private final Queue<Runnable> called = new ArrayDeque<>();
  private final List<Integer> ran = new ArrayList<>();
  private boolean noThreads;
  private final TaskPool crew =
      new TaskPool(
          thread -> {
            if (noThreads) {
              throw new OutOfMemoryError("unable to create native thread");
            }
            called.add(thread);
          });

  @Test
  void runsTenShortTasksWithTwoThreads() {
    IntStream.range(0, 10).forEach(n -> crew.execute(() -> ran.add(n)));
    assertThat(called).hasSize(1);

    called.remove().run();

    assertThat(ran).containsExactly(0, 1, 2, 3, 4, 5, 6, 7, 8, 9);
    assertThat(called).hasSize(1);
  }

  @Test
  void wakesNobodyForWhatATaskLeavesAsItEnds() {
    crew.execute(() -> crew.add(() -> ran.add(1)));

    called.remove().run();

    assertThat(ran).containsExactly(1);
    assertThat(called).isEmpty();
  }

  @Test
  void startsEveryTaskWhileTheOthersBlock() throws InterruptedException {
    TaskPool real = new TaskPool(Daemons.named("crew"));
    Phaser together = new Phaser(100);
    CountDownLatch met = new CountDownLatch(100);
    for (int task = 0; task < 100; task++) {
      real.execute(
          () -> {
            together.arriveAndAwaitAdvance();
            met.countDown();
          });
    }

    assertThat(met.await(1, TimeUnit.MINUTES)).isTrue();
  }

  @Test
  void keepsATaskUntilThereIsAThreadAgain() {
    noThreads = true;
    crew.execute(() -> ran.add(1));
    noThreads = false;

    crew.call();
    called.remove().run();

    assertThat(ran).containsExactly(1);
  }

  @Test
  void runsWhatItTookWhenNoMoreThreadsCanBeHad() {
    crew.execute(() -> ran.add(1));
    crew.execute(() -> ran.add(2));
    noThreads = true;

    called.remove().run();

    assertThat(ran).containsExactly(1, 2);
  }
}
