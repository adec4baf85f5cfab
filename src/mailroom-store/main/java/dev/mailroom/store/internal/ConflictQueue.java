package dev.mailroom.store.internal;

import dev.mailroom.internal.Backoff;
import dev.mailroom.internal.LogContext;
import dev.mailroom.internal.SteadyClock;
import dev.mailroom.internal.Text;
import dev.mailroom.internal.TroubleLog;
import dev.mailroom.store.spi.Commit;
import dev.mailroom.store.spi.DocKey;
import dev.mailroom.store.spi.Write;
import java.util.concurrent.CancellationException;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;

/**
 * Lines up the messages that conflicted over one document. Left to race, n of them would need n²
 * runs. It only saves work: the commit's check keeps them right, with a turn or without.
 */
public final class ConflictQueue {
  /** Someone's turn, to be closed when the run has committed or conflicted again. */
  public interface Turn extends AutoCloseable {
    Turn NONE = () -> {};

    @Override
    void close();
  }

  /** After this a message goes ahead anyway, so a stuck one holds up no other for long. */
  private static final long PATIENCE_SECONDS = 10;

  /** Against other processes, which do not stand in this line. */
  private static final Backoff BACKOFF = new Backoff(2, 2000);

  private static final int WORTH_A_WARNING = 15;

  private final TroubleLog trouble = new TroubleLog(LogContext.LOG, SteadyClock.INSTANCE, "store");

  private final Semaphore[] lines =
      Stream.generate(() -> new Semaphore(1, true)).limit(256).toArray(Semaphore[]::new);

  /** Waits until the commit, which has conflicted this often, is worth trying again. */
  public Turn await(Commit commit, int conflicts) {
    if (conflicts >= WORTH_A_WARNING) {
      trouble.failed(
          "message "
              + Text.oneLine(commit.mark().id())
              + " keeps conflicting with other writers; it is retried, and no attempt counts");
    }
    BACKOFF.sleepAfter(conflicts);
    try {
      DocKey contested =
          commit.writes().stream()
              .map(Write::key)
              .filter(commit.reads()::containsKey)
              .findFirst()
              .orElse(null);
      if (contested == null) {
        return Turn.NONE;
      }
      Semaphore line = lines[Math.floorMod(contested.hashCode(), lines.length)];
      return line.tryAcquire(PATIENCE_SECONDS, TimeUnit.SECONDS) ? line::release : Turn.NONE;
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      throw new CancellationException("interrupted after a conflict");
    }
  }
}
