package dev.mailroom.operations.internal;

import dev.mailroom.store.spi.FailedHead;
import dev.mailroom.store.spi.Mark;
import java.time.Duration;
import java.time.Instant;

/**
 * How to redrive.
 *
 * @param dryRun whether only to count what would go where
 * @param asNew whether also to send messages whose order or earlier applying can no longer be told
 * @param overrides whether they replace stored versions that would stop them
 */
public record RedriveOptions(boolean dryRun, boolean asNew, boolean overrides) {
  public static final RedriveOptions DEFAULT = new RedriveOptions(false, false, false);

  /** Whether the message is too old to send: the mark of a twin may have expired. */
  boolean holdsBack(FailedHead head) {
    Instant oldestMarkTime = Instant.now().minus(Mark.LIFETIME).plus(Duration.ofDays(1));
    return !asNew && !head.failedAt().isAfter(oldestMarkTime);
  }
}
