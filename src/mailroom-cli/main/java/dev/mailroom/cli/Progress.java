package dev.mailroom.cli;

import dev.mailroom.internal.SteadyClock;
import java.io.PrintWriter;

/** Prints the progress of a long command every two seconds. */
final class Progress {
  private static final long INTERVAL_MILLIS = 2000;

  private final PrintWriter err;
  private final String verb;
  private long count;
  private long nextPrintAt = SteadyClock.INSTANCE.millis() + INTERVAL_MILLIS;

  Progress(PrintWriter err, String verb) {
    this.err = err;
    this.verb = verb;
  }

  void add(int more) {
    count += more;
    if (SteadyClock.INSTANCE.millis() >= nextPrintAt) {
      err.println(verb + " " + count + " so far");
      nextPrintAt = SteadyClock.INSTANCE.millis() + INTERVAL_MILLIS;
    }
  }

  long count() {
    return count;
  }
}
