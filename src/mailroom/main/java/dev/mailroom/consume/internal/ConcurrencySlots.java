package dev.mailroom.consume.internal;

import dev.mailroom.consume.LoopOptions;
import dev.mailroom.spi.WorkerPool;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;

/** Tracks the running iterators, the slots that they hold and their time. Not thread-safe. */
final class ConcurrencySlots {
  private final BatchTimeouts batches;
  private final long timeout;
  private final Set<Run> runs = new LinkedHashSet<>();
  private final WorkerPool pool;
  private int held;
  private boolean isWaiting;
  private long timedUntil;

  ConcurrencySlots(LoopOptions options, WorkerPool pool, BatchTimeouts batches) {
    this.batches = batches;
    this.timeout = Durations.millis(options.messageTimeout());
    this.pool = pool;
    this.timedUntil = options.clock().millis();
  }

  int free() {
    return pool.freeFor(held);
  }

  /** Tells the pool whether a job is ready and has no slot. */
  void setWaiting(boolean waiting) {
    if (waiting != isWaiting) {
      pool.countWaiting(waiting ? 1 : -1);
      isWaiting = waiting;
    }
  }

  /** Includes the runs that lost their slot to {@code batchTimeout}. */
  Collection<Run> runs() {
    return Collections.unmodifiableSet(runs);
  }

  void start(Run run) {
    held++;
    pool.countRunning(1);
    runs.add(run);
  }

  /** Returns false if the run was ended before, by an interrupt. */
  boolean end(Run run) {
    vacate(run);
    run.releaseMemory();
    return runs.remove(run);
  }

  /** Adds the time since the last call, and returns the runs past {@code messageTimeout}. */
  List<Run> time(long now) {
    List<Run> stuck = new ArrayList<>();
    for (Run run : runs) {
      if (run.isOnTheClock()) {
        long since = Math.max(timedUntil, run.startedAt);
        run.elapsed += now - since;
        batches.addTime(run.job.batch, since, now);
        if (timeout > 0 && run.elapsed >= timeout) {
          stuck.add(run);
        }
      }
    }
    timedUntil = now;
    return stuck;
  }

  /** Frees the slots of the batches that have outlasted {@code batchTimeout}. */
  void vacateLateBatches() {
    Set<BatchTimeouts.Batch> late = batches.timedOut(runs);
    if (!late.isEmpty()) {
      runs.stream().filter(run -> late.contains(run.job.batch)).forEach(this::vacate);
    }
  }

  private void vacate(Run run) {
    if (run.holdsSlot) {
      run.holdsSlot = false;
      held--;
      pool.countRunning(-1);
    }
  }
}
