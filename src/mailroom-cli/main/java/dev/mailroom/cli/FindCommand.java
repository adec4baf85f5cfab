package dev.mailroom.cli;

import dev.mailroom.config.internal.Wiring;
import dev.mailroom.internal.Json;
import dev.mailroom.internal.Text;
import dev.mailroom.operations.internal.Finder;
import dev.mailroom.outbox.spi.OutboxRecord;
import dev.mailroom.store.internal.merge.FieldChange;
import java.util.List;
import java.util.function.Function;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
    name = "find",
    description =
        "Shows the documents, failed messages, unsent records and timers that mention a text.")
final class FindCommand extends Subcommand implements Runnable {
  @Parameters(
      paramLabel = "TEXT",
      description = "Plain text, such as an order number or an address.")
  String text;

  @Option(
      names = "--limit",
      paramLabel = "N",
      description = "The most of each kind to show (default: 50).")
  int limit = 50;

  @Option(names = "--json", description = "Print one JSON object.")
  boolean json;

  private boolean needsSeparator;

  @Override
  public void run() {
    checkLimit(limit);
    try (Wiring wiring = connect(config())) {
      Finder finder = new Finder(new ConfigDeployment(wiring));
      withProgress("found", progress -> print(finder.find(text, limit, progress)));
    }
  }

  private void print(Finder.Findings found) {
    if (json) {
      out().println(Json.text(Json.mapper(), found));
      return;
    }
    if (found.isEmpty()) {
      out()
          .println(
              "found no document with that id, and no failed message, unsent record or timer that mentions it");
    }
    for (Finder.Document document : found.documents()) {
      print(
          "A document in %s has this %s".formatted(document.target(), document.docIdField()),
          fields(document));
    }
    print("Failed messages", found.failed(), FailedListCommand::table);
    print("Unsent outbox records", found.records(), FindCommand::records);
    print("Waiting timers", found.timers(), TimersCommand::table);
  }

  private <T> void print(String kind, Finder.Matches<T> matches, Function<List<T>, Table> table) {
    if (matches.count() > 0) {
      String cut = matches.count() > limit ? "; raise --limit to see more than " + limit : "";
      print(kind + " (" + matches.count() + cut + ")", table.apply(matches.first()));
    }
  }

  private void print(String heading, Table table) {
    if (needsSeparator) {
      out().println();
    }
    needsSeparator = true;
    out().println(heading + ":");
    table.print(out());
  }

  private static Table fields(Finder.Document document) {
    Table table = new Table("FIELD", "LAST SET", "VERSION", "LAST INCREMENT", "VALUE");
    for (FieldChange field : document.fields()) {
      String value = field.value() == null ? "(removed)" : Table.excerpt(field.value());
      table.add(field.name(), field.setAt(), field.version(), field.incrementedAt(), value);
    }
    return table;
  }

  private static Table records(List<OutboxRecord> records) {
    Table table = new Table("ID", "TOPIC", "KEY", "AGE", "BODY");
    for (OutboxRecord one : records) {
      table.add(
          one.id(),
          one.topic(),
          one.key(),
          Text.age(one.age().toSeconds()),
          Table.excerpt(one.body()));
    }
    return table;
  }
}
