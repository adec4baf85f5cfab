package dev.mailroom.testing;

import static dev.mailroom.testing.Eventually.eventually;

import java.time.Duration;
import java.time.Instant;
import java.time.InstantSource;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.locks.LockSupport;
import org.awaitility.core.ThrowingRunnable;

/**
 * A clock that stands still until the test moves it, so a slow machine cannot end a lease or a
 * delay. It remembers the threads that read it, which tells it when a running loop is idle.
 */
public final class ManualClock implements InstantSource {
  /** One piece of work can pass through several threads, so one idle turn proves little. */
  private static final int IDLE_TURNS = 3;

  private static final Duration PATIENCE = Duration.ofSeconds(30);

  private final Set<Thread> readers = ConcurrentHashMap.newKeySet();
  private final AtomicLong reads = new AtomicLong();
  private final List<Runnable> listeners = new CopyOnWriteArrayList<>();
  private volatile Instant now = Instant.parse("2026-03-01T10:00:00Z");

  @Override
  public Instant instant() {
    watchThisThread();
    reads.incrementAndGet();
    return now;
  }

  /** Makes {@link #awaitIdle} wait for the calling thread too. */
  public void watchThisThread() {
    readers.add(Thread.currentThread());
  }

  public void onAdvance(Runnable listener) {
    listeners.add(listener);
  }

  /**
   * Waits until the loop is idle, and then jumps. Without the wait, a run that has just failed
   * could have its retry counted from after the jump.
   */
  public void advance(Duration jump) {
    awaitIdle();
    now = now.plus(jump);
    listeners.forEach(Runnable::run);
  }

  /** Advances step by step until the assertion holds. */
  public void advanceUntil(Duration step, ThrowingRunnable assertion) {
    eventually(
        () -> {
          try {
            assertion.run();
          } catch (AssertionError notYet) {
            advance(step);
            throw notYet;
          }
        });
  }

  /**
   * Waits until the loop has looked at the clock several times, and after each look none of its
   * threads had work. A loop must be running.
   */
  public void awaitIdle() {
    long deadline = System.nanoTime() + PATIENCE.toNanos();
    for (int turn = 0; turn < IDLE_TURNS; turn++) {
      long before = reads.get();
      while (reads.get() == before || readers.stream().anyMatch(ManualClock::isBusy)) {
        if (System.nanoTime() - deadline > 0) {
          throw new IllegalStateException("no loop is running, or it never becomes idle");
        }
        LockSupport.parkNanos(1_000_000);
      }
    }
  }

  private static boolean isBusy(Thread thread) {
    Thread.State state = thread.getState();
    return !thread.equals(Thread.currentThread())
        && (state == Thread.State.RUNNABLE || state == Thread.State.BLOCKED);
  }
}
