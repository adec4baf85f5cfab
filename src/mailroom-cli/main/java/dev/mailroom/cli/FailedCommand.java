package dev.mailroom.cli;

import dev.mailroom.internal.Text;
import picocli.CommandLine.Command;

@Command(
    name = "failed",
    description = "Lists, shows, edits, redrives and purges dead letters.",
    subcommands = {
      FailedListCommand.class,
      FailedShowCommand.class,
      FailedEditCommand.class,
      RedriveCommand.class,
      PurgeCommand.class
    })
final class FailedCommand {
  /** Formats a count, such as "1 message" or "2 messages". */
  static String messages(long count) {
    return count + (count == 1 ? " message" : " messages");
  }

  static CommandFailed missing(String id) {
    return new CommandFailed("there is no dead letter with the id " + Text.oneLine(id));
  }
}
