package dev.mailroom.internal;

import java.util.concurrent.Executor;
import java.util.concurrent.Executors;
import java.util.concurrent.ThreadFactory;
import java.util.concurrent.atomic.AtomicInteger;

/** Threads that never keep the JVM alive, and that end by themselves when idle. */
public final class Daemons {
  private Daemons() {}

  /** Runs each task at once, on a thread named after the job. */
  public static Executor named(String job) {
    return named(job, Thread::new);
  }

  /** As {@link #named(String)}, on the threads of this factory. */
  public static Executor named(String job, ThreadFactory factory) {
    AtomicInteger count = new AtomicInteger();
    return Executors.newCachedThreadPool(
        task -> {
          Thread thread = factory.newThread(task);
          thread.setName("mailroom-" + job + "-" + count.incrementAndGet());
          thread.setDaemon(true);
          return thread;
        });
  }
}
