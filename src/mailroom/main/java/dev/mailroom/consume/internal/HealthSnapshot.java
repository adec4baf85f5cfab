package dev.mailroom.consume.internal;

import dev.mailroom.consume.State;
import java.util.Locale;
import java.util.Optional;

/**
 * What a loop's timer last saw. Health checks read this, as a stuck loop may hold its locks.
 *
 * @param since when the state began
 */
public record HealthSnapshot(State state, boolean canReceive, long since, long at) {
  public static final HealthSnapshot STOPPED = new HealthSnapshot(State.STOPPED, true, 0, 0);

  private static final long LONGEST_SILENCE_MILLIS = 30_000;

  public HealthSnapshot next(State newState, boolean receives, long now) {
    return new HealthSnapshot(newState, receives, newState == state ? since : now, now);
  }

  public Optional<String> whyStuck(long now) {
    if (state != State.STOPPED && now - at > LONGEST_SILENCE_MILLIS) {
      return Optional.of("the loop has not turned for " + (now - at) / 1000 + " s");
    }
    return state == State.STALLED ? Optional.of("stalled: its runs do not end") : Optional.empty();
  }

  public Optional<String> whyNotReady(long now) {
    if (state == State.RUNNING && !canReceive) {
      return Optional.of("its source cannot be read");
    }
    String name = state.name().toLowerCase(Locale.ROOT);
    return whyStuck(now).or(() -> state == State.RUNNING ? Optional.empty() : Optional.of(name));
  }
}
