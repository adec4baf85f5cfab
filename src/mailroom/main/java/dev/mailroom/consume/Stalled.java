package dev.mailroom.consume;

import dev.mailroom.consume.internal.Durations;
import java.time.Duration;

/**
 * The error event that says why a loop has stopped taking messages: either {@code
 * batchForceThreshold} batches in a row timed out, or too many runs ignore their interrupt.
 */
public final class Stalled extends RuntimeException {
  private static final long serialVersionUID = 1;

  public Stalled(String source, int batches, Duration batchTimeout) {
    super(
        "%s: %d batches in a row outlasted batchTimeout (%s); nothing more is received until one finishes"
            .formatted(source, batches, Durations.format(batchTimeout)));
  }

  public Stalled(String source, int hungRuns) {
    super(
        "%s: %d runs go on though they were interrupted; nothing more starts until one ends"
            .formatted(source, hungRuns));
  }
}
