package dev.mailroom.operations.internal;

import dev.mailroom.store.spi.FailedHead;
import dev.mailroom.store.spi.Mark;
import java.time.Duration;
import java.time.Instant;

/**
 * How to redrive.
 *
 * @param dryRun whether only to count what would go where
 * @param asNew whether also to send messages that may count twice, because marks have expired, or
 *     that may overwrite newer data, because SQS has reset their time
 * @param overrides whether they replace stored versions that would stop them
 */
public record RedriveOptions(boolean dryRun, boolean asNew, boolean overrides) {
  public static final RedriveOptions DEFAULT = new RedriveOptions(false, false, false);

  /**
   * Whether the message is too old to send: a duplicate may have been applied, and its mark may
   * have expired.
   */
  boolean holdsBack(FailedHead head) {
    Instant oldestMarkTime = Instant.now().minus(Mark.LIFETIME).plus(Duration.ofDays(1));
    return !asNew && !head.failedAt().isAfter(oldestMarkTime);
  }
}
