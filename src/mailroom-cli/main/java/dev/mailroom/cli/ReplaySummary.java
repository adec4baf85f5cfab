package dev.mailroom.cli;

import dev.mailroom.replay.internal.Difference;
import dev.mailroom.replay.internal.Report;
import dev.mailroom.replay.internal.Report.Count;
import java.io.PrintWriter;
import java.util.Locale;

/** Prints what a replay would do, or has done. The last line has the counts. */
record ReplaySummary(PrintWriter out, Report report) {
  void printPreview(boolean publishes) {
    for (Difference sample : report.samples()) {
      out.println(sample.document() + " would be " + sample.kind().name().toLowerCase(Locale.ROOT));
      sample.lines().forEach(line -> out.println("  " + line));
    }
    printFailures();
    print(Count.CREATED, "documents that do not exist and would be created");
    print(Count.REMOVED, "documents that would be removed");
    if (publishes) {
      print(Count.EVENTS, "events whose results would be published again");
    }
    printCounts("would change");
  }

  void printResult(boolean publishes) {
    printFailures();
    print(Count.CREATED, "documents created");
    print(Count.REMOVED, "documents removed");
    if (publishes) {
      out.println(
          "events whose results are in the outbox for the relay: " + report.get(Count.PUBLISHED));
      print(Count.PUBLISHED_BEFORE, "events that this replay had published before");
    }
    printCounts("changed");
  }

  private void printFailures() {
    for (Report.Failure failure : report.failures()) {
      out.println(failure.count() + " failed: " + failure.cause());
      String more = failure.count() > failure.examples().size() ? ", ..." : "";
      out.println("  " + String.join(", ", failure.examples()) + more);
    }
  }

  private void printCounts(String verb) {
    print(Count.WAITING, "events left to the worker, because they are waiting or in failed");
    print(Count.WITHDRAWN, "events left out, because they failed and were purged or edited");
    print(
        Count.DIFFERING_EARLIER,
        "documents that differ because of events before --since, and stay so");
    long events = report.get(Count.EVENTS);
    out.printf(
        "%d %s: %d %s, %d unchanged, %d failed%n",
        events,
        events == 1 ? "event" : "events",
        report.get(Count.CHANGED),
        verb,
        report.get(Count.UNCHANGED),
        report.get(Count.FAILED));
  }

  private void print(Count count, String words) {
    if (report.get(count) > 0) {
      out.println(words + ": " + report.get(count));
    }
  }
}
