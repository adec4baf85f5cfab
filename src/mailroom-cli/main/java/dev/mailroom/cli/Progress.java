package dev.mailroom.cli;

import dev.mailroom.internal.SteadyClock;
import java.io.PrintWriter;

/** Tells now and then how far a long command has got. */
final class Progress {
  private static final long INTERVAL_MILLIS = 2000;

  private final PrintWriter err;
  private final String verb;
  private long count;
  private long tellAt = SteadyClock.INSTANCE.millis() + INTERVAL_MILLIS;

  Progress(PrintWriter err, String verb) {
    this.err = err;
    this.verb = verb;
  }

  void add(int more) {
    count += more;
    if (SteadyClock.INSTANCE.millis() >= tellAt) {
      err.println(verb + " " + count + " so far");
      tellAt = SteadyClock.INSTANCE.millis() + INTERVAL_MILLIS;
    }
  }

  long count() {
    return count;
  }
}
