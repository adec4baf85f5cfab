package dev.mailroom.cli;

import dev.mailroom.cli.internal.Connections;
import dev.mailroom.config.internal.Config;
import dev.mailroom.config.internal.Wiring;
import java.io.PrintWriter;
import picocli.CommandLine.Command;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.ParameterException;
import picocli.CommandLine.ParentCommand;
import picocli.CommandLine.Spec;

@Command(name = "check", description = "Checks the config, by default without asking any server.")
final class CheckCommand implements Runnable {
  @ParentCommand Main main;
  @Spec CommandSpec spec;

  @Option(names = "--graph", description = "Print the topology as Mermaid, and nothing else.")
  boolean graph;

  @Option(
      names = "--connect",
      description = "Try each connection, and report settings that could lose or repeat work.")
  boolean connect;

  @Override
  public void run() {
    if (graph && connect) {
      throw new ParameterException(spec.commandLine(), "--graph and --connect do not go together");
    }
    PrintWriter out = spec.commandLine().getOut();
    Config config = main.config();
    if (graph) {
      out.println(config.graph());
      return;
    }
    config.check();
    config.describe().forEach(out::println);
    if (connect) {
      try (Wiring mailroom = main.connect(config)) {
        Connections connections = Connections.test(mailroom);
        connections.working().forEach(name -> out.println(name + " answers"));
        connections.warnings().forEach(warning -> out.println("warning: " + warning));
        if (!connections.errors().isEmpty()) {
          throw new CommandFailed(String.join("\n", connections.errors()));
        }
      }
    }
    out.println(main.configFile + " is valid");
  }
}
