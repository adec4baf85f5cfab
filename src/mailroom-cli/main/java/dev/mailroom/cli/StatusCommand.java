package dev.mailroom.cli;

import dev.mailroom.cli.internal.Status;
import dev.mailroom.config.internal.Wiring;
import dev.mailroom.internal.Json;
import java.io.PrintWriter;
import java.util.List;
import java.util.stream.Stream;
import picocli.CommandLine.Command;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.ParentCommand;
import picocli.CommandLine.Spec;

@Command(name = "status", description = "Shows what waits, what runs and what has failed.")
final class StatusCommand implements Runnable {
  @ParentCommand Main main;
  @Spec CommandSpec spec;

  @Option(names = "--json", description = "Print one JSON object.")
  boolean json;

  @Override
  public void run() {
    Status status;
    try (Wiring mailroom = main.connect()) {
      status = Status.of(mailroom);
    }
    PrintWriter out = spec.commandLine().getOut();
    if (json) {
      out.println(Json.text(Json.mapper(), status));
    } else {
      print(status, out);
    }
    if (!status.errors().isEmpty()) {
      throw new CommandFailed(String.join("\n", status.errors()));
    }
  }

  private static void print(Status status, PrintWriter out) {
    Table channels =
        new Table("TOPIC", "CHANNEL", "WORKERS", "WAITING", "IN FLIGHT", "SQS DEAD LETTERS");
    status
        .channels()
        .forEach(
            one ->
                channels.add(
                    one.topic(),
                    one.channel(),
                    String.join(", ", one.workers()),
                    one.waiting(),
                    one.inFlight(),
                    one.deadLetters()));
    Table outbox = new Table("OUTBOX FOR", "RECORDS", "OLDEST", "ITS AGE", "WHY IT WAITS");
    for (Status.OutboxTopic one : status.outbox()) {
      boolean waits = one.oldestId() != null;
      outbox.add(
          one.topic(),
          one.records(),
          one.oldestId(),
          waits ? Table.age(one.oldestSeconds()) : null,
          waits ? OutboxCommand.why(one.problem()) : null);
    }
    Table failed = new Table("WORKER", "FAILED", "OF THOSE REDRIVEN");
    status.failed().forEach(one -> failed.add(one.worker(), one.messages(), one.redriven()));
    // After an error, a table without rows would look like good news.
    List<Table> shown =
        Stream.of(channels, outbox, failed)
            .filter(table -> table.hasRows() || status.errors().isEmpty())
            .toList();
    for (int i = 0; i < shown.size(); i++) {
      if (i > 0) {
        out.println();
      }
      shown.get(i).print(out);
    }
  }
}
