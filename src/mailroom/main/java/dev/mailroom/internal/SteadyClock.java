package dev.mailroom.internal;

import java.time.Instant;
import java.time.InstantSource;

/** A monotonic clock for waits and time-outs. Its instants are not dates. */
public enum SteadyClock implements InstantSource {
  INSTANCE;

  @Override
  public long millis() {
    return Math.floorDiv(System.nanoTime(), 1_000_000);
  }

  @Override
  public Instant instant() {
    return Instant.EPOCH.plusNanos(System.nanoTime());
  }
}
