package dev.mailroom.cli;

import dev.mailroom.cli.internal.DeadLetters;
import dev.mailroom.cli.internal.Selection;
import dev.mailroom.config.internal.Wiring;
import dev.mailroom.store.spi.FailedHead;
import dev.mailroom.store.spi.Mark;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Predicate;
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
      description = "Also send those whose order or earlier applying can no longer be told.")
  boolean asNew;

  @Option(
      names = "--override-version",
      description = "Let them replace stored versions that would stop them.")
  boolean overrides;

  @Override
  public void run() {
    Selection selection = options.selection().untilNow();
    Instant oldestMarkTime = Instant.now().minus(Mark.LIFETIME).plus(Duration.ofDays(1));
    Predicate<FailedHead> canBeSent = head -> asNew || head.failedAt().isAfter(oldestMarkTime);
    AtomicLong tooOld = new AtomicLong();
    Map<String, Long> counts = new TreeMap<>();
    Progress progress = new Progress(err(), dryRun ? "counted" : "sent back");
    try (Wiring mailroom = connect(config())) {
      DeadLetters letters = options.open(mailroom, asNew, overrides);
      letters.visit(
          selection,
          "",
          all -> {
            List<FailedHead> page = all.stream().filter(canBeSent).toList();
            tooOld.addAndGet(all.size() - page.size());
            page.forEach(head -> counts.merge(letters.destination(head), 1L, Long::sum));
            progress.add(dryRun ? page.size() : letters.redrive(page));
            return true;
          });
    }
    long left = counts.values().stream().mapToLong(count -> count).sum() - progress.count();
    if (left > 0) {
      throw new CommandFailed(
          "sent back %s; %d stay, as SQS leaves them no room for two more attributes. SQS's own redrive can move those, under new ids"
              .formatted(FailedCommand.messages(progress.count()), left));
    }
    String verb = dryRun ? "would send" : "sent";
    counts.forEach(
        (to, count) -> out().printf("%s %s back to %s%n", verb, FailedCommand.messages(count), to));
    if (tooOld.get() > 0) {
      throw new CommandFailed(
          tooOld
              + " stay, as they are older than marks are kept: a twin that was applied since would count twice. Pass --as-new to send them");
    }
    if (counts.isEmpty()) {
      out().println("there are no such dead letters");
    } else if (!dryRun && options.dlq == null) {
      out().println("each leaves failed once its worker has applied it");
    }
  }
}
