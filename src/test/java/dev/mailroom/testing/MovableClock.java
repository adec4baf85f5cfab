package dev.mailroom.testing;

import java.time.Duration;
import java.time.Instant;
import java.time.InstantSource;
import java.util.concurrent.atomic.AtomicLong;

/** Runs like real time, and jumps ahead when a test says so. */
public final class MovableClock implements InstantSource {
  private final AtomicLong aheadNanos = new AtomicLong();

  public void advance(Duration duration) {
    aheadNanos.addAndGet(duration.toNanos());
  }

  @Override
  public Instant instant() {
    return Instant.EPOCH.plusNanos(System.nanoTime() + aheadNanos.get());
  }
}
