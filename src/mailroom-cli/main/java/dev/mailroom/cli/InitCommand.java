package dev.mailroom.cli;

import dev.mailroom.config.internal.Config;
import dev.mailroom.config.internal.Wiring;
import java.io.PrintWriter;
import picocli.CommandLine.Command;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.ParentCommand;
import picocli.CommandLine.Spec;

@Command(
    name = "init",
    description = "Makes the queues, table, collections and indexes that are missing.")
final class InitCommand implements Runnable {
  @ParentCommand Main main;
  @Spec CommandSpec spec;

  @Override
  public void run() {
    PrintWriter out = spec.commandLine().getOut();
    Config config = main.config();
    try (Wiring mailroom = main.connect(config)) {
      mailroom.createStore().forEach(out::println);
      // A group that init has made would hide that its worker was renamed.
      mailroom.claimNames();
      for (String topic : config.topicNames()) {
        mailroom.createTopic(topic).forEach(out::println);
      }
    }
  }
}
