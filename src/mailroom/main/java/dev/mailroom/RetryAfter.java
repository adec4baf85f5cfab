package dev.mailroom;

import java.time.Duration;

/** Asks for the next try after a delay. This is no failure, so it uses up no retry. */
public final class RetryAfter extends RuntimeException {
  private static final long serialVersionUID = 1;

  private final Duration delay;

  /** A delay that is already over, such as the time until a past instant, means at once. */
  public RetryAfter(Duration delay) {
    super("retry after " + delay);
    this.delay = delay.isNegative() ? Duration.ZERO : delay;
  }

  public Duration delay() {
    return delay;
  }
}
