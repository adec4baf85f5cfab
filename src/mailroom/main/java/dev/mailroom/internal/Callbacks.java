package dev.mailroom.internal;

import java.util.ArrayDeque;
import java.util.Deque;
import java.util.concurrent.Executor;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * Runs calls into users' code, such as a logger, in order and on another thread. An exception is
 * ignored. While a call blocks, those beyond a limit are dropped.
 */
public final class Callbacks implements Executor {
  private static final int MAX_WAITING = 10_000;
  private static final Executor THREADS = Daemons.named("callback");

  private final Deque<Runnable> waiting = new ArrayDeque<>();
  private boolean running;

  @Override
  public synchronized void execute(Runnable call) {
    if (waiting.size() < MAX_WAITING) {
      waiting.add(call);
    }
    try {
      if (!running) {
        THREADS.execute(this::runAll);
        running = true;
      }
    } catch (OutOfMemoryError noThread) {
      // The next call tries again to start a thread.
    }
  }

  public synchronized boolean isIdle() {
    return !running;
  }

  /** Waits this long at most for the calls so far. */
  public synchronized void await(long millis) {
    long deadline = System.nanoTime() + TimeUnit.MILLISECONDS.toNanos(millis);
    try {
      while (running && deadline - System.nanoTime() > 0) {
        TimeUnit.NANOSECONDS.timedWait(this, deadline - System.nanoTime());
      }
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    }
  }

  private void runAll() {
    for (Runnable call = next(); call != null; call = next()) {
      try {
        call.run();
      } catch (Throwable nowhereToReport) {
        // It may be the logger itself that has failed.
      }
    }
  }

  private synchronized @Nullable Runnable next() {
    Runnable call = waiting.poll();
    if (call == null) {
      running = false;
      notifyAll();
    }
    return call;
  }
}
