package dev.mailroom.cli;

import dev.mailroom.config.internal.Wiring;
import dev.mailroom.internal.Json;
import dev.mailroom.operations.internal.Page;
import dev.mailroom.operations.internal.WaitingTimers;
import java.util.List;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(name = "timers", description = "Lists and cancels the timers that wait.")
final class TimersCommand extends Subcommand {
  @Command(name = "list", description = "Lists the waiting timers, the first to be due first.")
  void list(
      @Option(
              names = "--limit",
              paramLabel = "N",
              defaultValue = "50",
              description = "The most in this page (default: 50).")
          int limit,
      @Option(
              names = "--after",
              paramLabel = "ID",
              defaultValue = "",
              description = "Go on after this timer.")
          String after,
      @Option(names = "--json", description = "Print one JSON object a line.") boolean json) {
    checkLimit(limit);
    Page<WaitingTimers.Waiting> page;
    try (Wiring wiring = connect(config())) {
      page = new WaitingTimers(new ConfigDeployment(wiring)).list(after, limit);
    }
    if (json) {
      page.items().forEach(timer -> out().println(Json.text(Json.mapper(), timer)));
    } else if (page.items().isEmpty()) {
      out().println("no timer waits");
    } else {
      table(page.items()).print(out());
    }
    if (page.next() != null) {
      err().println("there are more; go on with --after " + page.next());
    }
  }

  @Command(name = "cancel", description = "Deletes a timer, so that its message is never sent.")
  void cancel(
      @Parameters(paramLabel = "ID", description = "Its id, as the list or find gives it.")
          String id) {
    try (Wiring wiring = connect(config())) {
      if (!new WaitingTimers(new ConfigDeployment(wiring)).cancel(id)) {
        throw new CommandFailed(
            "the timer " + id + " no longer waits; it has fired, or was cancelled or set again");
      }
    }
    out().println("cancelled the timer " + id);
  }

  static Table table(List<WaitingTimers.Waiting> timers) {
    Table table = new Table("ID", "DUE AT", "TOPIC", "KEY", "BODY");
    timers.forEach(
        one -> table.add(one.id(), one.dueAt(), one.topic(), one.key(), Table.excerpt(one.body())));
    return table;
  }
}
