package dev.mailroom.internal;

import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.Executor;
import java.util.concurrent.atomic.AtomicBoolean;

/**
 * Starts every task without waiting for another to end, and wakes few threads to do so, because
 * waking one costs more than a short iterator does. One thread is woken at a time, and it wakes the
 * next only if tasks are still waiting.
 */
public final class TaskPool implements Executor {
  private final TroubleLog trouble =
      new TroubleLog(LogContext.LOG, SteadyClock.INSTANCE, "threads");
  private final Executor threads;
  private final Queue<Runnable> tasks = new ConcurrentLinkedQueue<>();
  private final AtomicBoolean waking = new AtomicBoolean();

  /** The executor must give each task a thread at once. */
  public TaskPool(Executor threads) {
    this.threads = threads;
  }

  @Override
  public void execute(Runnable task) {
    add(task);
    wakeThread();
  }

  /**
   * Adds a task and wakes no thread. The caller must be one of this pool's tasks that is about to
   * end, and so frees its own thread, or else must call {@link #wakeThread}.
   */
  public void add(Runnable task) {
    tasks.add(task);
  }

  /** Wakes a thread if tasks are waiting. A later call tries again if the JVM could start none. */
  public void wakeThread() {
    if (!tasks.isEmpty() && waking.compareAndSet(false, true)) {
      try {
        threads.execute(this::work);
      } catch (OutOfMemoryError noThread) {
        // The tasks wait for the next try, or for a busy thread to finish.
        waking.set(false);
        trouble.failed("the JVM cannot start another thread, so work waits; lower concurrency");
      }
    }
  }

  private void work() {
    waking.set(false);
    for (Runnable task = tasks.poll(); task != null; task = tasks.poll()) {
      wakeThread();
      task.run();
    }
  }
}
