package dev.mailroom.internal;

import java.util.concurrent.Executor;
import java.util.concurrent.Executors;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.UnaryOperator;

/** Threads that never keep the JVM alive, and that end by themselves when idle. */
public final class Daemons {
  private Daemons() {}

  /** Runs each task at once, on a thread named after the job. */
  public static Executor named(String job) {
    return named(job, UnaryOperator.identity());
  }

  /** As {@link #named(String)}, with a wrapper around each thread's body. */
  public static Executor named(String job, UnaryOperator<Runnable> around) {
    AtomicInteger count = new AtomicInteger();
    return Executors.newCachedThreadPool(
        task -> {
          Thread thread =
              new Thread(around.apply(task), "mailroom-" + job + "-" + count.incrementAndGet());
          thread.setDaemon(true);
          return thread;
        });
  }
}
