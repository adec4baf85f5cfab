package dev.mailroom.cli;

import dev.mailroom.config.internal.Wiring;
import dev.mailroom.operations.internal.FailedMessages;
import dev.mailroom.operations.internal.Progress;
import dev.mailroom.operations.internal.Selection;
import java.io.IOException;
import java.util.HashSet;
import java.util.Set;
import java.util.concurrent.Callable;
import picocli.CommandLine.Command;
import picocli.CommandLine.ExitCode;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

@Command(name = "purge", description = "Deletes dead letters for good, after asking.")
final class PurgeCommand extends Subcommand implements Callable<Integer> {
  @Mixin SelectionOptions options = new SelectionOptions();

  @Option(
      names = {"-y", "--yes"},
      description = "Do not ask.")
  boolean yes;

  @Override
  public Integer call() throws IOException {
    Selection selection = options.selection().untilNow();
    try (Wiring wiring = connect(config())) {
      FailedMessages failed = options.open(wiring);
      Set<String> confirmed = new HashSet<>();
      if (!yes) {
        Progress counting =
            track("counted", progress -> confirmed.addAll(failed.keysToPurge(selection, progress)));
        if (counting.isStopped()) {
          return ExitCode.SOFTWARE;
        }
      }
      if (!confirmed.isEmpty()) {
        confirm(
            "Delete " + FailedCommand.messages(confirmed.size()) + " for good?",
            "nothing was deleted");
      }
      withProgress(
          "deleted",
          progress ->
              report(failed.purge(selection, key -> yes || confirmed.contains(key), progress)));
    }
    return 0;
  }

  private void report(FailedMessages.Purged purged) {
    out().println("deleted " + FailedCommand.messages(purged.deleted()));
    if (purged.kept() > 0) {
      err()
          .println(
              "kept "
                  + purged.kept()
                  + " that a redrive still needs; --id or --body deletes those too");
    }
  }
}
