package dev.mailroom.cli;

import dev.mailroom.Reject;
import dev.mailroom.config.internal.Wiring;
import dev.mailroom.internal.Json;
import dev.mailroom.internal.Text;
import dev.mailroom.outbox.internal.Backlog;
import dev.mailroom.outbox.internal.StoreOutbox;
import dev.mailroom.outbox.spi.OutboxRecord;
import dev.mailroom.store.internal.failed.MovedRecords;
import dev.mailroom.store.internal.failed.SkippedRecords;
import dev.mailroom.store.spi.InboxStore;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(name = "outbox", description = "Lists, skips and moves outbox records that are stuck.")
final class OutboxCommand extends Subcommand {
  private record Row(
      String id,
      String topic,
      @Nullable String key,
      long ageSeconds,
      long behind,
      @Nullable String problem) {}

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
    if (limit < 1) {
      throw usageError("--limit takes 1 or more");
    }
    List<Row> rows = new ArrayList<>();
    try (Wiring mailroom = connect(config())) {
      for (Backlog backlog : Backlog.of(StoreOutbox.of(mailroom.store()).relays(), limit)) {
        backlog.oldest().forEach(head -> rows.add(row(backlog, head)));
      }
    }
    if (json) {
      rows.forEach(row -> out().println(Json.text(Json.mapper(), row)));
    } else if (rows.isEmpty()) {
      out().println("the outbox is empty");
    } else {
      Table table = new Table("ID", "TOPIC", "KEY", "AGE", "BEHIND IT", "WHY IT WAITS");
      for (Row row : rows) {
        table.add(
            row.id, row.topic, row.key, Table.age(row.ageSeconds), row.behind, why(row.problem));
      }
      table.print(out());
    }
  }

  @Command(name = "skip", description = "Moves a record to failed, so that its key flows again.")
  void skip(
      @Parameters(paramLabel = "ID", description = "Its id, as the list gives it.") String id) {
    try (Wiring mailroom = connect(config())) {
      InboxStore store = mailroom.store();
      Optional<OutboxRecord> record = Backlog.firstWithId(StoreOutbox.of(store).relays(), id);
      if (record.isEmpty()) {
        throw new CommandFailed("no key waits for a record with the id " + Text.oneLine(id));
      }
      SkippedRecords.skip(store, record.get());
    }
    out().println("moved " + id + " to failed; `failed redrive --id " + id + "` puts it back");
  }

  @Command(name = "move", description = "Gives the records that no topic claims to a topic.")
  void move(
      @Parameters(paramLabel = "NAME", description = "What they wait under, as status gives it.")
          String name,
      @Parameters(paramLabel = "TOPIC", description = "A topic of the config.") String topic) {
    Progress progress = new Progress(err(), "moved");
    try (Wiring mailroom = connect(config())) {
      MovedRecords.move(mailroom.store(), name, topic, () -> progress.add(1));
    } catch (Reject refusal) {
      throw new CommandFailed(Text.firstLine(refusal) + " (moved " + progress.count() + ")");
    }
    if (progress.count() == 0) {
      throw new CommandFailed("no record waits under \"" + Text.oneLine(name) + "\"");
    }
    out().println("moved " + FailedCommand.messages(progress.count()) + " to " + topic);
  }

  static String why(@Nullable String problem) {
    return problem == null ? "no relay has tried it yet" : problem;
  }

  private static Row row(Backlog backlog, Backlog.Head head) {
    OutboxRecord record = head.record();
    long age = record.age().toSeconds();
    String problem = backlog.problemOf(head).orElse(null);
    return new Row(record.id(), backlog.topic(), record.key(), age, head.behind(), problem);
  }
}
