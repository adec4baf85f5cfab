package dev.mailroom.cli;

import picocli.CommandLine.Command;

@Command(
    name = "failed",
    description = "Lists, shows, redrives and purges dead letters.",
    subcommands = {
      FailedListCommand.class,
      FailedShowCommand.class,
      RedriveCommand.class,
      PurgeCommand.class
    })
final class FailedCommand {
  /** Formats a count, such as "1 message" or "2 messages". */
  static String messages(long count) {
    return count + (count == 1 ? " message" : " messages");
  }
}
