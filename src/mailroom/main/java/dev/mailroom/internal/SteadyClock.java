package dev.mailroom.internal;

import java.time.Instant;
import java.time.InstantSource;

/** A clock for waits and time-outs. It never steps, as the system's may, and it tells no date. */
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
