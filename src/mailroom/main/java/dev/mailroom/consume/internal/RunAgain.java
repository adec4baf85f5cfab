package dev.mailroom.consume.internal;

import java.time.Duration;

/** Ends a run for a reason of the loop's own, which is neither a failure nor a retry. */
final class RunAgain extends RuntimeException {
  private static final long serialVersionUID = 1;

  final Duration delay;

  RunAgain(Duration delay) {
    super("the loop runs this message again", null, false, false);
    this.delay = delay;
  }
}
