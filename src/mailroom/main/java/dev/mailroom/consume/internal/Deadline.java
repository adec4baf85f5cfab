package dev.mailroom.consume.internal;

import java.time.Duration;
import java.util.Set;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * The time limit of one batch, as on Lambda.
 *
 * @param startsUntil the time after which no run starts
 * @param tooSlow a run that takes this long is itself to blame for not finishing
 * @param afterBatch the work to do when the batch is over, or null in a poller
 */
record Deadline(long startsUntil, long tooSlow, @Nullable Set<Consumer<Duration>> afterBatch) {
  /** A poller has no deadline, and starts no retry while it stops. */
  static final Deadline NONE = new Deadline(Long.MIN_VALUE, Long.MAX_VALUE, null);

  static Deadline of(long now, long startsUntil, Set<Consumer<Duration>> afterBatch) {
    return new Deadline(startsUntil, (startsUntil - now) / 2, afterBatch);
  }

  boolean isOver(long now) {
    return afterBatch != null && now >= startsUntil;
  }

  boolean isTooSlow(Run run) {
    return run.elapsed >= tooSlow;
  }

  /** Whether the retry would miss the deadline for a reason other than a late first start. */
  boolean isMissedBy(Run run, long retryAt) {
    return isOver(retryAt - 1) && (run.job.failures > 0 || isTooSlow(run));
  }
}
