package dev.mailroom.cli;

import dev.mailroom.config.ConfigException;
import dev.mailroom.config.internal.Wiring;
import dev.mailroom.operations.internal.FailedMessages;
import dev.mailroom.operations.internal.RedriveOptions;
import java.util.Map;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

@Command(
    name = "redrive",
    description = "Sends dead letters back to the worker that failed on them.")
final class RedriveCommand extends Subcommand implements Runnable {
  @Mixin SelectionOptions options = new SelectionOptions();

  @Option(names = "--dry-run", description = "Say what would go where, and send nothing.")
  boolean dryRun;

  @Option(
      names = "--as-new",
      description = "Also send those that may be repeats, or whose order is no longer known.")
  boolean asNew;

  @Option(
      names = "--override-version",
      description = "Let them replace stored versions that would stop them.")
  boolean overrides;

  @Override
  public void run() {
    if (overrides && options.dlq != null) {
      throw new ConfigException(
          "--override-version is for messages in the store, and does not go with --dlq");
    }
    RedriveOptions how = new RedriveOptions(dryRun, asNew, overrides);
    try (Wiring wiring = connect(config())) {
      FailedMessages failed = options.open(wiring);
      withProgress(
          dryRun ? "counted" : "sent back",
          progress -> report(failed.redrive(options.selection(), how, progress)));
    }
  }

  private void report(FailedMessages.Redriven result) {
    Map<String, Long> counts = result.destinations();
    if (result.noRoom() > 0) {
      throw new CommandFailed(
          "sent back %s; %d stay, as SQS leaves them no room for two more attributes. SQS's own redrive can move those, under new ids"
              .formatted(FailedCommand.messages(result.sent()), result.noRoom()));
    }
    String verb = dryRun ? "would send" : "sent";
    counts.forEach(
        (to, count) -> out().printf("%s %s back to %s%n", verb, FailedCommand.messages(count), to));
    if (result.tooOld() > 0) {
      throw new CommandFailed(
          result.tooOld()
              + " stay, as they are older than marks are kept: a copy that was applied since would count twice. Pass --as-new to send them");
    }
    if (counts.isEmpty()) {
      out().println("there are no such dead letters");
    } else if (!dryRun && options.dlq == null) {
      out().println("each leaves failed once its worker has applied it");
    }
  }
}
