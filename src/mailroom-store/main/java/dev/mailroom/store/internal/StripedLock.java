package dev.mailroom.store.internal;

import java.time.Duration;
import java.util.concurrent.CancellationException;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;

/**
 * Lets the threads that work on one key take turns, in the order of their arrival. It only saves
 * conflicts, and no result depends on it, so a thread that has waited too long goes ahead anyway.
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

  public Turn await(Object key, Duration patience) {
    Semaphore stripe = stripes[Math.floorMod(key.hashCode(), stripes.length)];
    try {
      return stripe.tryAcquire(patience.toMillis(), TimeUnit.MILLISECONDS)
          ? stripe::release
          : Turn.NONE;
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      throw new CancellationException("interrupted while waiting for another commit");
    }
  }
}
