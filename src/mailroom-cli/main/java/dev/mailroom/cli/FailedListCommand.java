package dev.mailroom.cli;

import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.mailroom.cli.internal.DeadLetters;
import dev.mailroom.config.internal.Wiring;
import dev.mailroom.internal.Json;
import dev.mailroom.store.spi.FailedHead;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

@Command(name = "list", description = "Lists dead letters, the oldest first.")
final class FailedListCommand extends Subcommand implements Runnable {
  /** Reasons can contain ids, so without a limit the summary could have a row for each message. */
  private static final int MAX_REASONS = 1000;

  @Mixin SelectionOptions options = new SelectionOptions();

  @Option(names = "--summary", description = "Count them all by worker and reason instead.")
  boolean summary;

  @Option(names = "--limit", paramLabel = "N", description = "The most in this page (default: 50).")
  int limit = 50;

  @Option(names = "--after", paramLabel = "PLACE", description = "Go on where the last page ended.")
  String after = "";

  @Option(names = "--json", description = "Print one JSON object a line.")
  boolean json;

  private record Cause(String worker, String reason) {}

  @Override
  public void run() {
    if (limit < 1 || !(after.isEmpty() || (options.dlq == null && after.matches("\\d{13}-\\w*")))) {
      throw usageError(
          "--limit takes 1 or more, and --after the place that an earlier page of the store gave");
    }
    try (Wiring mailroom = connect(config())) {
      if (summary) {
        summarize(options.open(mailroom));
      } else {
        list(options.open(mailroom));
      }
    }
  }

  private void list(DeadLetters letters) {
    List<FailedHead> heads = new ArrayList<>();
    letters.visit(
        options.selection(),
        after,
        page -> {
          heads.addAll(page);
          return heads.size() <= limit;
        });
    Table table = new Table("FAILED AT", "WORKER", "TOPIC", "ID", "ATTEMPTS", "REASON");
    for (FailedHead head : heads.subList(0, Math.min(limit, heads.size()))) {
      if (json) {
        out().println(Json.mapper().<ObjectNode>valueToTree(head).put("place", head.place()));
      }
      var time = head.failedAt().truncatedTo(ChronoUnit.SECONDS);
      String reason = (head.redriven() ? "(redriven) " : "") + head.reason();
      table.add(time, head.worker(), head.topic(), head.id(), head.attempts(), reason);
    }
    print(table);
    if (heads.size() > limit) {
      String place = heads.get(limit - 1).place();
      String next = options.dlq == null ? "go on with --after " + place : "raise --limit";
      err().println("there are more; " + next + ", or count them with --summary");
    }
  }

  private void summarize(DeadLetters letters) {
    Map<Cause, Long> counts = new HashMap<>();
    Progress progress = new Progress(err(), "counted");
    letters.visit(
        options.selection(),
        after,
        page -> {
          page.forEach(head -> count(head, counts));
          progress.add(page.size());
          return true;
        });
    Table table = new Table("MESSAGES", "WORKER", "REASON");
    List<Cause> causes = new ArrayList<>(counts.keySet());
    causes.sort(Comparator.<Cause, Long>comparing(counts::get).reversed());
    for (Cause cause : causes) {
      if (json) {
        ObjectNode row = Json.mapper().valueToTree(cause);
        out().println(row.put("messages", counts.get(cause)));
      }
      table.add(counts.get(cause), cause.worker, cause.reason);
    }
    print(table);
  }

  private static void count(FailedHead head, Map<Cause, Long> counts) {
    Cause cause = new Cause(head.worker(), head.reason());
    boolean hasRow = counts.size() < MAX_REASONS || counts.containsKey(cause);
    counts.merge(hasRow ? cause : new Cause(head.worker(), "(other reasons)"), 1L, Long::sum);
  }

  private void print(Table table) {
    if (!json && table.hasRows()) {
      table.print(out());
    } else if (!json) {
      out().println("there are no such dead letters");
    }
  }
}
