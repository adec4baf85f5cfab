package dev.mailroom.consume;

import java.time.Duration;

/** Durations as logs show them and as the loop counts them. */
final class Durations {
  /** Longer than any process lives, and still safe to add to a time. */
  private static final Duration FOREVER = Duration.ofDays(36_500);

  private Durations() {}

  static long millis(Duration duration) {
    return (duration.compareTo(FOREVER) > 0 ? FOREVER : duration).toMillis();
  }

  static String format(Duration duration) {
    long millis = millis(duration);
    return millis % 1000 == 0 ? millis / 1000 + " s" : millis + " ms";
  }
}
