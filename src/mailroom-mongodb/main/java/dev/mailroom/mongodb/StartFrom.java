package dev.mailroom.mongodb;

import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** Which of a collection's documents a new channel receives. Only its first start reads this. */
public final class StartFrom {
  /** Every document, including those that exist already. */
  public static final StartFrom BEGINNING = new StartFrom(null);

  /** The documents that are written after the channel's first start. */
  public static final StartFrom NOW = new StartFrom(null);

  private final @Nullable Instant time;

  private StartFrom(@Nullable Instant time) {
    this.time = time;
  }

  /** Selects the documents that are written in or after this millisecond, from 1970 to 2038. */
  public static StartFrom time(Instant time) {
    if (time.getEpochSecond() < 1 || time.getEpochSecond() > Integer.MAX_VALUE) {
      throw new IllegalArgumentException("startFrom must lie between 1970 and 2038");
    }
    return new StartFrom(time.truncatedTo(ChronoUnit.MILLIS));
  }

  /** Returns the time, which is empty for {@link #BEGINNING} and {@link #NOW}. */
  public Optional<Instant> time() {
    return Optional.ofNullable(time);
  }
}
