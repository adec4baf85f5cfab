package dev.mailroom.consume.internal;

import java.time.Duration;
import java.util.Set;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * The time limit of a given batch, as on Lambda.
 *
 * @param startsUntil when runs stop starting
 * @param tooSlow a run that takes this long is to blame for not finishing
 * @param afterBatch the work that runs leave for the end
 */
record Deadline(long startsUntil, long tooSlow, @Nullable Set<Consumer<Duration>> afterBatch) {
  /** A poller has all the time it needs, and while it stops it starts no retry at all. */
  static final Deadline NONE = new Deadline(Long.MIN_VALUE, Long.MAX_VALUE, null);

  static Deadline of(long now, long startsUntil, Set<Consumer<Duration>> afterBatch) {
    return new Deadline(startsUntil, (startsUntil - now) / 2, afterBatch);
  }

  boolean isOver(long now) {
    return afterBatch != null && now >= startsUntil;
  }

  boolean blames(Run run) {
    return run.elapsed >= tooSlow;
  }

  /** Whether a retry at that time comes too late, and not just because the message started late. */
  boolean defeats(Run run, long retryAt) {
    return isOver(retryAt - 1) && (run.job.failures > 0 || blames(run));
  }
}
