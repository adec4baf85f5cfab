package dev.mailroom.cli;

import dev.mailroom.internal.SteadyClock;
import dev.mailroom.operations.internal.Progress;
import java.io.PrintWriter;
import java.util.function.Consumer;

/** Prints the progress of a long command every two seconds. */
final class ProgressPrinter implements Consumer<Progress> {
  private static final long INTERVAL_MILLIS = 2000;

  private final PrintWriter err;
  private final String verb;
  private long nextPrintAt = SteadyClock.INSTANCE.millis() + INTERVAL_MILLIS;

  ProgressPrinter(PrintWriter err, String verb) {
    this.err = err;
    this.verb = verb;
  }

  @Override
  public void accept(Progress progress) {
    if (SteadyClock.INSTANCE.millis() >= nextPrintAt) {
      String among = progress.examined() > progress.done() ? ", among " + progress.examined() : "";
      err.println(verb + " " + progress.done() + " so far" + among);
      nextPrintAt = SteadyClock.INSTANCE.millis() + INTERVAL_MILLIS;
    }
  }
}
