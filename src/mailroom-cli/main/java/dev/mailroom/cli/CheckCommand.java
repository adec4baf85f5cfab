package dev.mailroom.cli;

import dev.mailroom.config.internal.Config;
import dev.mailroom.config.internal.Wiring;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

@Command(name = "check", description = "Checks the config, by default without asking any server.")
final class CheckCommand extends Subcommand implements Runnable {
  @Option(names = "--graph", description = "Print the topology as Mermaid, and nothing else.")
  boolean graph;

  @Option(
      names = "--connect",
      description = "Try each connection, and report settings that could lose or repeat work.")
  boolean connect;

  @Override
  public void run() {
    if (graph && connect) {
      throw usageError("--graph and --connect do not go together");
    }
    Config config = config();
    if (graph) {
      out().println(config.graph());
      return;
    }
    config.check();
    config.describe().forEach(out()::println);
    if (connect) {
      try (Wiring wiring = connect(config)) {
        ConnectionCheck connections = ConnectionCheck.test(wiring);
        connections.working().forEach(name -> out().println(name + " answers"));
        connections.warnings().forEach(warning -> out().println("warning: " + warning));
        if (!connections.errors().isEmpty()) {
          throw new CommandFailed(String.join("\n", connections.errors()));
        }
      }
    }
    out().println(configFile() + " is valid");
  }
}
