package dev.mailroom.cli;

import dev.mailroom.Reject;
import dev.mailroom.config.internal.Wiring;
import dev.mailroom.internal.Json;
import dev.mailroom.internal.Text;
import dev.mailroom.operations.internal.OutboxRecords;
import dev.mailroom.operations.internal.Progress;
import java.util.List;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(name = "outbox", description = "Lists, skips and moves outbox records that are stuck.")
final class OutboxCommand extends Subcommand {
  @Command(
      name = "list",
      description = "Lists the record that each key waits for, the oldest first.")
  void list(
      @Option(
              names = "--limit",
              paramLabel = "N",
              defaultValue = "50",
              description = "The most for each topic (default: 50).")
          int limit,
      @Option(names = "--json", description = "Print one JSON object a line.") boolean json) {
    checkLimit(limit);
    List<OutboxRecords.Waiting> rows;
    try (Wiring wiring = connect(config())) {
      rows = records(wiring).list(limit);
    }
    if (json) {
      rows.forEach(row -> out().println(Json.text(Json.mapper(), row)));
    } else if (rows.isEmpty()) {
      out().println("the outbox is empty");
    } else {
      Table table = new Table("ID", "TOPIC", "KEY", "AGE", "BEHIND IT", "WHY IT WAITS");
      for (OutboxRecords.Waiting row : rows) {
        table.add(
            row.id(),
            row.topic(),
            row.key(),
            Text.age(row.ageSeconds()),
            row.behind(),
            why(row.problem()));
      }
      table.print(out());
    }
  }

  @Command(name = "skip", description = "Moves a record to failed, so that its key flows again.")
  void skip(
      @Parameters(paramLabel = "ID", description = "Its id, as the list or find gives it.")
          String id) {
    try (Wiring wiring = connect(config())) {
      if (!records(wiring).skip(id)) {
        throw new CommandFailed("the outbox has no record with the id " + Text.oneLine(id));
      }
    }
    out().println("moved " + id + " to failed; `failed redrive --id " + id + "` puts it back");
  }

  @Command(name = "move", description = "Gives the records that no topic claims to a topic.")
  void move(
      @Parameters(paramLabel = "NAME", description = "What they wait under, as status gives it.")
          String name,
      @Parameters(paramLabel = "TOPIC", description = "A topic of the config.") String topic) {
    Progress progress = new Progress(new ProgressPrinter(err(), "moved"));
    try (Wiring wiring = connect(config())) {
      records(wiring).move(name, topic, progress);
    } catch (Reject refusal) {
      throw new CommandFailed(Text.firstLine(refusal) + " (moved " + progress.done() + ")");
    }
    if (progress.done() == 0) {
      throw new CommandFailed("no record waits under \"" + Text.oneLine(name) + "\"");
    }
    out().println("moved " + FailedCommand.messages(progress.done()) + " to " + topic);
  }

  static String why(@Nullable String problem) {
    return problem == null ? "no relay has tried it yet" : problem;
  }

  private static OutboxRecords records(Wiring wiring) {
    return new OutboxRecords(new ConfigDeployment(wiring));
  }
}
