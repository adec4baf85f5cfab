package dev.mailroom.cli;

import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.mailroom.config.internal.Wiring;
import dev.mailroom.internal.Json;
import dev.mailroom.operations.internal.FailedMessages;
import dev.mailroom.operations.internal.Page;
import dev.mailroom.operations.internal.Progress;
import dev.mailroom.store.internal.failed.FailureCause;
import dev.mailroom.store.spi.FailedHead;
import java.time.temporal.ChronoUnit;
import java.util.List;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

@Command(name = "list", description = "Lists dead letters, the oldest first.")
final class FailedListCommand extends Subcommand implements Runnable {
  @Mixin SelectionOptions options = new SelectionOptions();

  @Option(names = "--summary", description = "Count them all by worker and cause instead.")
  boolean summary;

  @Option(names = "--limit", paramLabel = "N", description = "The most in this page (default: 50).")
  int limit = 50;

  @Option(names = "--after", paramLabel = "PLACE", description = "Go on where the last page ended.")
  String after = "";

  @Option(names = "--json", description = "Print one JSON object a line.")
  boolean json;

  @Override
  public void run() {
    checkLimit(limit);
    if (!after.isEmpty() && (options.dlq != null || !after.matches("\\d{13}-\\w*"))) {
      throw usageError(
          "--after takes the place that an earlier page gave, and does not go with --dlq");
    }
    if (summary && !after.isEmpty()) {
      throw usageError("--summary has no pages; narrow it with --since in place of --after");
    }
    try (Wiring wiring = connect(config())) {
      if (summary) {
        withProgress("counted", progress -> summarize(options.open(wiring), progress));
      } else {
        withProgress("found", progress -> list(options.open(wiring), progress));
      }
    }
  }

  private void list(FailedMessages failed, Progress progress) {
    Page<FailedHead> page = failed.list(options.selection(), after, limit, progress);
    if (json) {
      page.items()
          .forEach(
              head ->
                  out()
                      .println(
                          Json.mapper()
                              .<ObjectNode>valueToTree(head)
                              .put("causeId", FailureCause.id(head.cause()))
                              .put("place", head.place())));
    }
    print(table(page.items()));
    if (page.next() != null) {
      String next = options.dlq == null ? "go on with --after " + page.next() : "raise --limit";
      err().println("there are more; " + next + ", or count them with --summary");
    }
  }

  static Table table(List<FailedHead> heads) {
    Table table = new Table("FAILED AT", "WORKER", "TOPIC", "ID", "ATTEMPTS", "REASON");
    for (FailedHead head : heads) {
      var time = head.failedAt().truncatedTo(ChronoUnit.SECONDS);
      String state = (head.edited() ? "(edited) " : "") + (head.redriven() ? "(redriven) " : "");
      table.add(
          time, head.worker(), head.topic(), head.id(), head.attempts(), state + head.reason());
    }
    return table;
  }

  private void summarize(FailedMessages failed, Progress progress) {
    Table table = new Table("CAUSE ID", "MESSAGES", "WORKER", "CAUSE");
    for (FailedMessages.Group group : failed.summary(options.selection(), progress)) {
      if (json) {
        // The field "reason" is the name that scripts know the cause by.
        out().println(Json.mapper().<ObjectNode>valueToTree(group).put("reason", group.cause()));
      }
      table.add(group.causeId(), group.messages(), group.worker(), group.cause());
    }
    print(table);
  }

  private void print(Table table) {
    if (!json && table.hasRows()) {
      table.print(out());
    } else if (!json) {
      out().println("there are no such dead letters");
    }
  }
}
