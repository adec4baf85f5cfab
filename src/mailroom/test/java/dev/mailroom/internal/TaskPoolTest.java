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
  private final Queue<Runnable> woken = new ArrayDeque<>();
  private final List<Integer> ran = new ArrayList<>();
  private boolean noThreads;
  private final TaskPool pool =
      new TaskPool(
          thread -> {
            if (noThreads) {
              throw new OutOfMemoryError("unable to create native thread");
            }
            woken.add(thread);
          });

  @Test
  void runsTenShortTasksWithTwoThreads() {
    IntStream.range(0, 10).forEach(n -> pool.execute(() -> ran.add(n)));
    assertThat(woken).hasSize(1);

    woken.remove().run();

    assertThat(ran).containsExactly(0, 1, 2, 3, 4, 5, 6, 7, 8, 9);
    assertThat(woken).hasSize(1);
  }

  @Test
  void startsEveryTaskWhileTheOthersBlock() throws InterruptedException {
    TaskPool real = new TaskPool(Daemons.named("pool"));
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
    pool.execute(() -> ran.add(1));
    noThreads = false;

    pool.wakeThread();
    woken.remove().run();

    assertThat(ran).containsExactly(1);
  }

  @Test
  void runsWhatItTookWhenNoMoreThreadsCanBeHad() {
    pool.execute(() -> ran.add(1));
    pool.execute(() -> ran.add(2));
    noThreads = true;

    woken.remove().run();

    assertThat(ran).containsExactly(1, 2);
  }
}
