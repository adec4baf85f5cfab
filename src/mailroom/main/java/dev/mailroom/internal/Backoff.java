package dev.mailroom.internal;

import java.util.concurrent.CancellationException;
import java.util.concurrent.ThreadLocalRandom;

/** Waits that double with each failure, jittered so that replicas do not come back together. */
public record Backoff(long firstMillis, long longestMillis) {
  /** The wait after this many failures in a row: between half and all of the doubled time. */
  public long millisAfter(int failures) {
    long full = Math.min(longestMillis, firstMillis << Math.min(Math.max(failures - 1, 0), 20));
    return ThreadLocalRandom.current().nextLong(full / 2, full + 1);
  }

  /** Sleeps for that wait. An interrupt ends it with a {@link CancellationException}. */
  public void sleepAfter(int failures) {
    try {
      Thread.sleep(millisAfter(failures));
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      throw new CancellationException("interrupted while waiting to try again");
    }
  }
}
