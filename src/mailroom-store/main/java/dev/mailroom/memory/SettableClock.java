package dev.mailroom.memory;

import dev.mailroom.internal.SteadyClock;
import java.time.Duration;
import java.time.Instant;
import java.time.InstantSource;
import java.util.Objects;
import java.util.concurrent.atomic.AtomicReference;

/**
 * A clock for tests, which jumps when it is told to. It runs on between jumps, as a loop waits for
 * short times of its own.
 */
public final class SettableClock implements InstantSource {
  private final AtomicReference<Duration> offset =
      new AtomicReference<>(Duration.between(SteadyClock.INSTANCE.instant(), Instant.now()));

  /** Setting it back delays whatever a running loop waits for. */
  public void set(Instant time) {
    offset.set(Duration.between(SteadyClock.INSTANCE.instant(), time));
  }

  public void advance(Duration duration) {
    offset.updateAndGet(duration::plus);
  }

  @Override
  public Instant instant() {
    return SteadyClock.INSTANCE.instant().plus(Objects.requireNonNull(offset.get()));
  }
}
