package dev.mailroom.consume.internal;

import java.time.Duration;

/** Durations as logs show them and as the loop counts them. */
public final class Durations {
  /** Longer than any process lives, and still safe to add to a time. */
  private static final Duration FOREVER = Duration.ofDays(36_500);

  private Durations() {}

  public static long millis(Duration duration) {
    return (duration.compareTo(FOREVER) > 0 ? FOREVER : duration).toMillis();
  }

  public static String format(Duration duration) {
    long millis = millis(duration);
    return millis % 1000 == 0 ? millis / 1000 + " s" : millis + " ms";
  }
}
