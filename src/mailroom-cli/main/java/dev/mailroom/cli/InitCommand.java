package dev.mailroom.cli;

import dev.mailroom.config.internal.Wiring;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

@Command(
    name = "init",
    description = "Makes the queues, tables, collections and indexes that are missing.")
final class InitCommand extends Subcommand implements Runnable {
  @Option(names = "--sql", description = "Print the SQL of the store's tables, and make nothing.")
  boolean sql;

  @Override
  public void run() {
    if (sql) {
      out().print(config().schemaSql());
      out().flush();
      return;
    }
    try (Wiring wiring = connect(config())) {
      wiring.createStore().forEach(out()::println);
      // Names are checked first, because a newly created consumer group would hide a rename.
      wiring.claimNames();
      for (String topic : wiring.config().topicNames()) {
        wiring.createTopic(topic).forEach(out()::println);
      }
    }
  }
}
