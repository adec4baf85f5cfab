package dev.mailroom.store.internal;

import java.time.Duration;
import java.util.concurrent.CancellationException;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;

/**
 * A fair lock for each key, with a time-out. It only reduces conflicts, and no result depends on
 * it, so a thread whose wait times out proceeds without the lock.
 */
public final class StripedLock {
  /** A thread's turn, which it must close. */
  public interface Turn extends AutoCloseable {
    Turn NONE = () -> {};

    @Override
    void close();
  }

  private final Semaphore[] stripes =
      Stream.generate(() -> new Semaphore(1, true)).limit(1024).toArray(Semaphore[]::new);

  public Turn await(Object key, Duration maxWait) {
    Semaphore stripe = stripes[Math.floorMod(key.hashCode(), stripes.length)];
    try {
      return stripe.tryAcquire(maxWait.toMillis(), TimeUnit.MILLISECONDS)
          ? stripe::release
          : Turn.NONE;
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      throw new CancellationException("interrupted while waiting for another commit");
    }
  }
}
