package dev.mailroom.consume.internal;

import dev.mailroom.consume.LoopOptions;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;

/** The runs under way, the slots that they hold, and their clocks. Not safe across threads. */
final class ConcurrencySlots {
  private final BatchTimeouts batches;
  private final long timeout;
  private final Set<Run> runs = new LinkedHashSet<>();
  private int free;
  private long timedUntil;

  ConcurrencySlots(LoopOptions options, BatchTimeouts batches) {
    this.batches = batches;
    this.timeout = Durations.millis(options.messageTimeout());
    this.free = options.concurrency();
    this.timedUntil = options.clock().millis();
  }

  int free() {
    return free;
  }

  /** A run of a late batch is still under way when it has lost its slot. */
  Collection<Run> runs() {
    return Collections.unmodifiableSet(runs);
  }

  void start(Run run) {
    free--;
    runs.add(run);
  }

  /** Says whether the run was still under way. */
  boolean end(Run run) {
    vacate(run);
    run.releaseMemory();
    return runs.remove(run);
  }

  /** Moves the clocks on, and gives the runs that have outlasted {@code messageTimeout}. */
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

  /** Takes their slots from the batches that have outlasted {@code batchTimeout}. */
  void vacateLateBatches() {
    Set<BatchTimeouts.Batch> late = batches.force(runs);
    if (!late.isEmpty()) {
      runs.stream().filter(run -> late.contains(run.job.batch)).forEach(this::vacate);
    }
  }

  private void vacate(Run run) {
    if (run.holdsSlot) {
      run.holdsSlot = false;
      free++;
    }
  }
}
