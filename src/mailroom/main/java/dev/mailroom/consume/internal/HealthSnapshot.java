package dev.mailroom.consume.internal;

import dev.mailroom.consume.State;
import java.util.Locale;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * What a loop's timer last saw. Health checks read this, as a stuck loop may hold its locks.
 *
 * @param outage what is down, if that keeps the loop from receiving or running messages
 * @param since when the state began
 */
public record HealthSnapshot(State state, @Nullable String outage, long since, long at) {
  public static final HealthSnapshot STOPPED = new HealthSnapshot(State.STOPPED, null, 0, 0);

  private static final long LONGEST_SILENCE_MILLIS = 30_000;

  public HealthSnapshot next(State newState, @Nullable String newOutage, long now) {
    return new HealthSnapshot(newState, newOutage, newState == state ? since : now, now);
  }

  public Optional<String> whyStuck(long now) {
    if (state != State.STOPPED && now - at > LONGEST_SILENCE_MILLIS) {
      return Optional.of("the loop has not turned for " + (now - at) / 1000 + " s");
    }
    return state == State.STALLED ? Optional.of("stalled: its runs do not end") : Optional.empty();
  }

  public Optional<String> whyNotReady(long now) {

    String name = state.name().toLowerCase(Locale.ROOT);
    return whyStuck(now)
        .or(() -> Optional.ofNullable(outage))
        .or(() -> state == State.RUNNING ? Optional.empty() : Optional.of(name));
  }
}
