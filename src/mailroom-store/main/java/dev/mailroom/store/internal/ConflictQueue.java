package dev.mailroom.store.internal;

import dev.mailroom.internal.Backoff;
import dev.mailroom.internal.LogContext;
import dev.mailroom.internal.SteadyClock;
import dev.mailroom.internal.Text;
import dev.mailroom.internal.TroubleLog;
import dev.mailroom.store.internal.StripedLock.Turn;
import dev.mailroom.store.spi.Mark;
import java.time.Duration;
import org.jspecify.annotations.Nullable;

/**
 * Makes a message back off after a conflict. Those that compete for one thing then run one at a
 * time, because n of them would need n² runs in a race.
 */
public final class ConflictQueue {
  static final ConflictQueue SHARED = new ConflictQueue();

  /** After this long a message runs anyway, so that a stuck one does not block the rest. */
  private static final Duration MAX_WAIT = Duration.ofSeconds(10);

  /** Spreads out the retries of several processes, which do not share this queue. */
  private static final Backoff BACKOFF = new Backoff(2, 2000);

  private static final int CONFLICTS_BEFORE_WARNING = 15;

  private final TroubleLog trouble = new TroubleLog(LogContext.LOG, SteadyClock.INSTANCE, "store");
  private final StripedLock turns = new StripedLock();

  /**
   * Backs off after this many conflicts, and waits for a turn at what was contested, if known.
   *
   * @param mark the mark of the message, or null for a transaction without one
   */
  public Turn await(@Nullable Mark mark, @Nullable Object contested, int conflicts) {
    backOff(mark, conflicts);
    return contested == null ? Turn.NONE : turns.await(contested, MAX_WAIT);
  }

  /** Only backs off, for a caller that takes its turns elsewhere. */
  public void backOff(@Nullable Mark mark, int conflicts) {
    if (conflicts >= CONFLICTS_BEFORE_WARNING && mark != null) {
      trouble.failed(
          "message %s keeps conflicting with other writers; it is retried, and no attempt counts"
              .formatted(Text.oneLine(mark.id())));
    }
    BACKOFF.sleepAfter(conflicts);
  }
}
