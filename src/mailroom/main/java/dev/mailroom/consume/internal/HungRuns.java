package dev.mailroom.consume.internal;

import dev.mailroom.consume.LoopOptions;
import dev.mailroom.consume.Stalled;
import java.util.HashSet;
import java.util.Set;
import java.util.function.Consumer;

/** Counts the runs that were interrupted and have not returned. Not thread-safe. */
final class HungRuns {
  /** How long a run may take to react to its interrupt. */
  private static final long GRACE_MILLIS = 2000;

  private final int limit;
  private final String source;
  private final Consumer<Throwable> errorEvent;
  private final Set<Run> runs = new HashSet<>();
  private long fullSince;
  private boolean stalled;

  HungRuns(String source, LoopOptions options, Consumer<Throwable> errorEvent) {
    this.limit = Math.max(options.concurrency(), options.batchForceThreshold());
    this.source = source;
    this.errorEvent = errorEvent;
  }

  void add(Run run, long now) {
    fullSince = isFull() ? fullSince : now;
    runs.add(run);
  }

  void remove(Run run) {
    runs.remove(run);
    stalled &= isFull();
  }

  /** Whether no further run may start, as each could cost another thread. */
  boolean isFull() {
    return runs.size() >= limit;
  }

  void tick(long now) {
    if (!stalled && isFull() && now - fullSince >= GRACE_MILLIS) {
      stalled = true;
      errorEvent.accept(new Stalled(source, runs.size()));
    }
  }

  boolean isStalled() {
    return stalled;
  }
}
