package dev.mailroom.cli;

import dev.mailroom.config.internal.Wiring;
import picocli.CommandLine.Command;

@Command(
    name = "init",
    description = "Makes the queues, table, collections and indexes that are missing.")
final class InitCommand extends Subcommand implements Runnable {
  @Override
  public void run() {
    try (Wiring mailroom = connect(config())) {
      mailroom.createStore().forEach(out()::println);
      // Names are checked first, because a newly created consumer group would hide a rename.
      mailroom.claimNames();
      for (String topic : mailroom.config().topicNames()) {
        mailroom.createTopic(topic).forEach(out()::println);
      }
    }
  }
}
