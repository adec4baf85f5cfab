package dev.mailroom.bench;

import java.lang.management.ManagementFactory;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;

/**
 * Times the middle of a run, from a tenth of the messages done to nine tenths, and so neither end.
 */
final class Meter {
  /**
   * @param cpuMicros the whole process's
   * @param compiling the share of the time that the JIT worked
   * @param seconds the length of the whole run, from the first message to the last
   */
  record Result(double perSecond, double cpuMicros, double compiling, double seconds) {}

  private record Clocks(long nanos, long cpuNanos, long compilingMillis) {
    static Clocks read() {
      return new Clocks(
          System.nanoTime(),
          ProcessHandle.current().info().totalCpuDuration().orElseThrow().toNanos(),
          ManagementFactory.getCompilationMXBean().getTotalCompilationTime());
    }
  }

  private final Job job;
  private final AtomicInteger started = new AtomicInteger();
  private final AtomicInteger done = new AtomicInteger();
  private final CountDownLatch all;
  private final Clocks[] clocks = new Clocks[2];
  private volatile long firstAt;

  Meter(Job job) {
    this.job = job;
    this.all = new CountDownLatch(job.messages());
  }

  /** Does a message's work, and counts it. */
  void handle() {
    try {
      job.work().sleep(started.incrementAndGet());
    } catch (InterruptedException e) {
      throw new IllegalStateException(e);
    }
    int count = done.incrementAndGet();
    if (count == 1) {
      firstAt = System.nanoTime();
    }
    int tenth = job.messages() / 10;
    if (count == tenth || count == 9 * tenth) {
      clocks[count / (9 * tenth)] = Clocks.read();
    }
    all.countDown();
  }

  boolean isDone() {
    return all.getCount() == 0;
  }

  Result await() throws InterruptedException {
    if (!all.await(10, TimeUnit.MINUTES)) {
      throw new IllegalStateException(all.getCount() + " messages were not handled");
    }
    double messages = job.messages() * 0.8;
    double nanos = clocks[1].nanos - clocks[0].nanos;
    return new Result(
        messages * 1e9 / nanos,
        (clocks[1].cpuNanos - clocks[0].cpuNanos) / 1e3 / messages,
        (clocks[1].compilingMillis - clocks[0].compilingMillis) * 1e6 / nanos,
        (System.nanoTime() - firstAt) / 1e9);
  }
}
