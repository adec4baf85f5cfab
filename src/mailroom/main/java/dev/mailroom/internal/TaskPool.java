package dev.mailroom.internal;

import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.Executor;
import java.util.concurrent.atomic.AtomicBoolean;

/**
 * Starts every task without waiting for another to end, and wakes few threads to do so. One thread
 * is called at a time, and it calls the next only if tasks are still left when it arrives. Waking a
 * thread costs more than a short iterator does.
 */
public final class TaskPool implements Executor {
  private final TroubleLog trouble =
      new TroubleLog(LogContext.LOG, SteadyClock.INSTANCE, "threads");
  private final Executor threads;
  private final Queue<Runnable> tasks = new ConcurrentLinkedQueue<>();
  private final AtomicBoolean called = new AtomicBoolean();

  /** The executor must give each task a thread at once. */
  public TaskPool(Executor threads) {
    this.threads = threads;
  }

  @Override
  public void execute(Runnable task) {
    add(task);
    call();
  }

  /**
   * Leaves a task for the next thread that looks. Call {@link #call} next, unless this is the last
   * act of another task, whose thread will then look.
   */
  public void add(Runnable task) {
    tasks.add(task);
  }

  /** Sees to it that a thread is on its way, if tasks wait. */
  public void call() {
    if (!tasks.isEmpty() && called.compareAndSet(false, true)) {
      try {
        threads.execute(this::work);
      } catch (OutOfMemoryError noThread) {
        // The tasks wait for the next call, or for a busy thread to come back.
        called.set(false);
        trouble.failed("the JVM cannot start another thread, so work waits; lower concurrency");
      }
    }
  }

  private void work() {
    called.set(false);
    for (Runnable task = tasks.poll(); task != null; task = tasks.poll()) {
      call();
      task.run();
    }
  }
}
