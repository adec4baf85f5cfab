package dev.mailroom.spi;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

class WorkerPoolTest {
  private final WorkerPool pool = new WorkerPool("test", 1000, Thread::new);
  private volatile boolean isRunning = true;

  @BeforeEach
  void startTenLoops() {
    for (int i = 0; i < 10; i++) {
      pool.keepTicking(() -> isRunning);
    }
  }

  @AfterEach
  void stopLoops() {
    isRunning = false;
  }

  @Test
  void givesALoneLoopTheWholeConcurrencyAndAnyOtherAMinimum() {
    assertThat(pool.freeFor(0)).isEqualTo(1000);
    pool.countRunning(1000);

    assertThat(pool.freeFor(1000)).isZero();
    assertThat(pool.freeFor(0)).isEqualTo(25);
  }

  @Test
  void movesTheSlotsOfAnEarlyLoopToThoseThatGetBusyLater() {
    pool.countRunning(1000);
    pool.countWaiting(4);

    pool.countRunning(-600);
    assertThat(pool.freeFor(400)).isZero();
    assertThat(pool.freeFor(0)).isEqualTo(250);
    pool.countRunning(500);
    assertThat(pool.freeFor(0)).isEqualTo(100);
  }
}
