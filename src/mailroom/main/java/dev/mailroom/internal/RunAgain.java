package dev.mailroom.internal;

import java.time.Duration;

/** Ends a run for a reason of the loop's own, which is neither a failure nor a retry. */
public final class RunAgain extends RuntimeException {
  private static final long serialVersionUID = 1;

  public final Duration delay;

  public RunAgain(Duration delay) {
    super("the loop runs this message again", null, false, false);
    this.delay = delay;
  }
}
