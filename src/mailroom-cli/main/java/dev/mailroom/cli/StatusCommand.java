package dev.mailroom.cli;

import dev.mailroom.config.internal.Wiring;
import dev.mailroom.internal.Json;
import dev.mailroom.internal.Text;
import dev.mailroom.operations.internal.Status;
import java.util.ArrayList;
import java.util.List;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

@Command(name = "status", description = "Shows what waits, what runs and what has failed.")
final class StatusCommand extends Subcommand implements Runnable {
  @Option(names = "--json", description = "Print one JSON object.")
  boolean json;

  @Override
  public void run() {
    Status status;
    try (Wiring wiring = connect(config())) {
      status = Status.of(new ConfigDeployment(wiring));
    }
    if (json) {
      out().println(Json.text(Json.mapper(), status));
    } else {
      print(status);
    }
    if (!status.errors().isEmpty()) {
      throw new CommandFailed(String.join("\n", status.errors()));
    }
  }

  private void print(Status status) {
    Table channels =
        new Table("TOPIC", "CHANNEL", "WORKERS", "WAITING", "IN FLIGHT", "SQS DEAD LETTERS");
    for (Status.Channel one : status.channels()) {
      String workers = String.join(", ", one.workers());
      channels.add(
          one.topic(), one.channel(), workers, one.waiting(), one.inFlight(), one.deadLetters());
    }
    Table outbox = new Table("OUTBOX FOR", "RECORDS", "OLDEST", "ITS AGE", "WHY IT WAITS");
    for (Status.OutboxTopic one : status.outbox()) {
      boolean waits = one.oldestId() != null;
      String age = waits ? Text.age(one.oldestSeconds()) : null;
      String why = waits ? OutboxCommand.why(one.problem()) : null;
      outbox.add(one.topic(), one.records(), one.oldestId(), age, why);
    }
    Table failed = new Table("WORKER", "FAILED", "OF THOSE REDRIVEN");
    status.failed().forEach(one -> failed.add(one.worker(), one.messages(), one.redriven()));
    Table timers = new Table("TIMERS", "NEXT IS DUE");
    Status.Timers waiting = status.timers();
    if (waiting != null && waiting.waiting() > 0) {
      timers.add((waiting.more() ? "over " : "") + waiting.waiting(), waiting.nextDue());
    }
    // After an error an empty table is hidden, because it would suggest that nothing waits.
    List<Table> shown = new ArrayList<>(List.of(channels, outbox, timers, failed));
    shown.removeIf(
        table -> !table.hasRows() && (table.equals(timers) || !status.errors().isEmpty()));
    for (int i = 0; i < shown.size(); i++) {
      if (i > 0) {
        out().println();
      }
      shown.get(i).print(out());
    }
  }
}
