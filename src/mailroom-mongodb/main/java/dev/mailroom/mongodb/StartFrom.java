package dev.mailroom.mongodb;

import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** Which of a collection's documents a new channel takes. */
public final class StartFrom {
  /** All of them. */
  public static final StartFrom BEGINNING = new StartFrom(null);

  /** Those that are written after the channel's first start. */
  public static final StartFrom NOW = new StartFrom(null);

  private final @Nullable Instant time;

  private StartFrom(@Nullable Instant time) {
    this.time = time;
  }

  /** Those that are written in or after this millisecond. */
  public static StartFrom time(Instant time) {
    if (time.getEpochSecond() < 1 || time.getEpochSecond() > Integer.MAX_VALUE) {
      throw new IllegalArgumentException("startFrom must lie between 1970 and 2038");
    }
    return new StartFrom(time.truncatedTo(ChronoUnit.MILLIS));
  }

  /** The time that was given, if one was. */
  public Optional<Instant> time() {
    return Optional.ofNullable(time);
  }
}
