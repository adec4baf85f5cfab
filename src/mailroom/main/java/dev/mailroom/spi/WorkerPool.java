package dev.mailroom.spi;

import dev.mailroom.internal.Daemons;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.Executor;
import java.util.concurrent.ThreadFactory;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.LockSupport;
import java.util.function.BooleanSupplier;

/**
 * The threads of one or more consumer loops, and the number of messages that they may run at once.
 * Loops that only wait for one store share a pool, as more threads would not make the store faster.
 * It is thread-safe, and its threads end by themselves when they are idle.
 */
public final class WorkerPool {
  private static final long TICK_NANOS = TimeUnit.MILLISECONDS.toNanos(10);

  /** Each loop may always have one receive open. All together may have this many more. */
  private static final int MAX_EXTRA_RECEIVES = 64;

  private final String name;
  private final int concurrency;
  private final Executor threads;
  private final AtomicInteger running = new AtomicInteger();
  private final AtomicInteger extraReceives = new AtomicInteger();
  private final AtomicInteger waitingLoops = new AtomicInteger();
  private final List<BooleanSupplier> ticks = new CopyOnWriteArrayList<>();
  private boolean isTicking;

  /** The name goes into those of the threads. */
  public WorkerPool(String name, int concurrency, ThreadFactory factory) {
    this.name = name;
    this.concurrency = concurrency;
    this.threads = Daemons.named(name, factory);
  }

  public int concurrency() {
    return concurrency;
  }

  /** Returns an executor that gives each task a thread at once. */
  public Executor threads() {
    return threads;
  }

  /**
   * Returns how many more runs a loop may start while it has so many. Loops that wait for slots get
   * equal shares, as the runs of the others end. Each may always have a quarter of such a share, so
   * that a loop whose runs hang does not stop the rest.
   */
  public int freeFor(int own) {
    int share = concurrency / Math.max(1, waitingLoops.get());
    int allowed = Math.min(share, concurrency - (running.get() - own));
    int least = Math.max(1, concurrency / 4 / Math.max(1, ticks.size()));
    return Math.max(0, Math.max(least, allowed) - own);
  }

  /** Returns whether a loop that has a receive open may start another, which takes a thread. */
  public boolean allowsExtraReceive() {
    return extraReceives.get() < MAX_EXTRA_RECEIVES;
  }

  /** Counts a receive that starts beside another of its loop, or with -1 one that ends. */
  public void countExtraReceive(int change) {
    extraReceives.addAndGet(change);
  }

  /** Counts a loop that has begun to wait for a slot, or with -1 one that no longer waits. */
  public void countWaiting(int change) {
    waitingLoops.addAndGet(change);
  }

  /** Counts a run that starts, or with -1 one that ends. */
  public void countRunning(int change) {
    running.addAndGet(change);
  }

  /**
   * Calls a loop's tick every 10 ms, until it returns false. Meanwhile the JVM stays alive. All
   * ticks share a thread, so none may throw or block for long.
   */
  public synchronized void keepTicking(BooleanSupplier tick) {
    ticks.add(tick);
    if (!isTicking) {
      Thread timer = new Thread(this::tickAll, "mailroom-" + name);
      timer.setDaemon(false);
      timer.start();
      isTicking = true;
    }
  }

  private void tickAll() {
    while (hasTicks()) {
      // removeIf would hold the list's lock while a tick waits for that of its loop.
      ticks.removeAll(ticks.stream().filter(tick -> !tick.getAsBoolean()).toList());
      LockSupport.parkNanos(TICK_NANOS);
    }
  }

  private synchronized boolean hasTicks() {
    isTicking = !ticks.isEmpty();
    return isTicking;
  }
}
