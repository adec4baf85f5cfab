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
    return Executors.newCachedThreadPool(factory(job, factory));
  }

  /** Returns a factory that turns this one's threads into daemons, named after the job. */
  public static ThreadFactory factory(String job, ThreadFactory plain) {
    AtomicInteger count = new AtomicInteger();
    return task -> {
      Thread thread = plain.newThread(task);
      thread.setName("mailroom-" + job + "-" + count.incrementAndGet());
      thread.setDaemon(true);
      return thread;
    };
  }
}
