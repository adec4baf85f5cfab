package dev.mailroom.chaos;

import static java.util.stream.Collectors.joining;

import dev.mailroom.chaos.Plan.Extra;
import java.time.Duration;
import java.util.List;
import java.util.Locale;

/** The results of the long fault test. */
record Report(List<Row> rows, Duration time) {
  record Row(Plan plan, int messages, int faults, Trial.Result result, Duration time) {
    boolean hasPassed() {
      return (isSabotaged() ? missed() : result.violations()).isEmpty();
    }

    String toMarkdown() {
      String verdict = hasPassed() ? ", as required" : ", but none of " + missed();
      return String.format(
          Locale.ROOT,
          "| %s | %,d | %d | %,d | %,d | %d | %d%s |",
          String.join(" | ", plan.labels()),
          messages,
          faults,
          result.end().timersFired(),
          result.end().timersStopped(),
          time.toSeconds(),
          result.violations().size(),
          isSabotaged() ? verdict : "");
    }

    private boolean isSabotaged() {
      return plan.has(Extra.SABOTAGE);
    }

    private List<String> missed() {
      return Sabotage.missed(plan, result.violations());
    }
  }

  boolean hasPassed() {
    return rows.stream().allMatch(Row::hasPassed);
  }

  /** The sabotaged trials come after the total, and are no part of it. */
  String toMarkdown() {
    List<Row> real = rows.stream().filter(row -> !row.isSabotaged()).toList();
    return String.format(
        Locale.ROOT,
        """
        | Store | Source | Worker | Messages | Faults | Timers fired | Timers stopped | Seconds | Violations |
        |---|---|---|---|---|---|---|---|---|
        %s| **In all** | | | %,d | %d | %,d | %,d | %d | %d |
        %s""",
        lines(real),
        real.stream().mapToInt(Row::messages).sum(),
        real.stream().mapToInt(Row::faults).sum(),
        real.stream().mapToInt(row -> row.result.end().timersFired()).sum(),
        real.stream().mapToLong(row -> row.result.end().timersStopped()).sum(),
        time.toSeconds(),
        real.stream().mapToInt(row -> row.result.violations().size()).sum(),
        lines(rows.stream().filter(Row::isSabotaged).toList()));
  }

  private static String lines(List<Row> rows) {
    return rows.stream().map(row -> row.toMarkdown() + "\n").collect(joining());
  }
}
