package dev.mailroom;

import java.time.Duration;

/** Throw this to run the message again after a delay. It does not use up a retry. */
public final class RetryAfter extends RuntimeException {
  private static final long serialVersionUID = 1;

  private final Duration delay;

  /** A negative delay, such as the time until a past instant, means at once. */
  public RetryAfter(Duration delay) {
    super("retry after " + delay);
    this.delay = delay.isNegative() ? Duration.ZERO : delay;
  }

  public Duration delay() {
    return delay;
  }
}
