package dev.mailroom.cli;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.mailroom.cli.internal.DeadLetters;
import dev.mailroom.cli.internal.Selection;
import dev.mailroom.config.internal.Wiring;
import dev.mailroom.store.spi.FailedHead;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.Callable;
import java.util.function.Consumer;
import java.util.function.Predicate;
import picocli.CommandLine.Command;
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
    try (Wiring mailroom = connect(config())) {
      DeadLetters letters = options.open(mailroom);
      Set<String> confirmed = new HashSet<>();
      Consumer<List<FailedHead>> remember = page -> page.forEach(head -> confirmed.add(head.key()));
      if (!yes && forEachPage(letters, selection, "counted", head -> true, remember) > 0) {
        confirm(confirmed.size());
      }
      Predicate<FailedHead> isConfirmed = head -> yes || confirmed.contains(head.key());
      long purged = forEachPage(letters, selection, "deleted", isConfirmed, letters::purge);
      out().println("deleted " + FailedCommand.messages(purged));
    }
    return 0;
  }

  /** Skips a message that is being redriven and so is still needed, unless --id names it. */
  private long forEachPage(
      DeadLetters letters,
      Selection selection,
      String verb,
      Predicate<FailedHead> wanted,
      Consumer<List<FailedHead>> action) {
    Progress progress = new Progress(err(), verb);
    Predicate<FailedHead> isUnneeded = head -> !head.redriven() || options.id != null;
    letters.visit(
        selection,
        "",
        page -> {
          List<FailedHead> chosen = page.stream().filter(wanted.and(isUnneeded)).toList();
          action.accept(chosen);
          progress.add(chosen.size());
          return true;
        });
    return progress.count();
  }

  private void confirm(long count) throws IOException {
    err().printf("Delete %s for good? [y/N] ", FailedCommand.messages(count)).flush();
    String answer = new BufferedReader(new InputStreamReader(System.in, UTF_8)).readLine();
    if (answer == null || !answer.strip().matches("(?i)y|yes")) {
      throw new CommandFailed("nothing was deleted; answer y, or pass --yes");
    }
  }
}
