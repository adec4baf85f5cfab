package dev.mailroom.cli;

import dev.mailroom.config.internal.Wiring;
import dev.mailroom.operations.internal.Progress;
import dev.mailroom.replay.internal.Replay;
import dev.mailroom.replay.internal.ReplayOptions;
import dev.mailroom.replay.internal.ReplayOptions.OutsideChanges;
import dev.mailroom.replay.internal.ReplayOptions.Unwritten;
import dev.mailroom.replay.internal.Report;
import dev.mailroom.replay.internal.Report.Count;
import java.io.IOException;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.Objects;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.ExitCode;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;
import picocli.CommandLine.TypeConversionException;

@Command(
    name = "replay",
    description = "Repairs a worker's targets by running its history through today's routes.")
final class ReplayCommand extends Subcommand implements Callable<Integer> {
  @Parameters(
      paramLabel = "WORKER",
      description = "A worker that reads a collection or a Redis stream.")
  String worker;

  @Option(
      names = "--since",
      paramLabel = "TIME",
      description =
          "Only the events from this time on: 2027-01-31T09:00:00Z, or 7d for that long ago.")
  @Nullable String since;

  @Option(
      names = "--dry-run",
      description = "Show sample differences and the counts, and write nothing.")
  boolean dryRun;

  @Option(
      names = {"-y", "--yes"},
      description = "Do not ask.")
  boolean yes;

  @Option(names = "--publish", description = "Also publish each event's results again.")
  boolean publishes;

  @Option(
      names = "--unwritten",
      paramLabel = "CHOICE",
      description =
          "keep or remove what an event no longer writes (default: remove where that is safe, else fail).")
  @Nullable Unwritten unwritten;

  @Option(
      names = "--outside-changes",
      paramLabel = "CHOICE",
      description =
          "keep or overwrite what another program may have erased or written (default: fail).")
  @Nullable OutsideChanges outsideChanges;

  @Option(
      names = "--accept-edits",
      description = "With insertsOnly: use changed documents as they are now.")
  boolean acceptsEdits;

  @Override
  public Integer call() throws IOException {
    ReplayOptions options =
        new ReplayOptions(
            sinceTime(),
            Objects.requireNonNullElse(since, ""),
            publishes,
            unwritten,
            outsideChanges,
            acceptsEdits);
    try (Wiring wiring = connect(config());
        Replay replay = new Replay(wiring, worker, options, this::counter)) {
      replay
          .resumes()
          .ifPresent(
              start ->
                  err()
                      .printf(
                          "resuming the replay of %s; what that has repaired counts as unchanged%n",
                          start.truncatedTo(ChronoUnit.SECONDS)));
      checkHasEvents(replay.read());
      replay.caveats().forEach(err()::println);
      if (dryRun || !yes) {
        Report preview = replay.preview();
        new ReplaySummary(out(), preview).printPreview(replay.publishes());
        if (dryRun || (preview.get(Count.CHANGED) == 0 && !replay.publishes())) {
          return exitCode(preview);
        }
        confirm("Apply this?", "nothing was changed");
      }
      Report report = replay.apply();
      new ReplaySummary(out(), report).printResult(replay.publishes());
      return exitCode(report);
    }
  }

  private Instant sinceTime() {
    try {
      return since == null ? Instant.EPOCH : new SelectionOptions.Time().convert(since);
    } catch (TypeConversionException e) {
      throw usageError("Invalid value for option '--since': " + e.getMessage());
    }
  }

  private Runnable counter(String verb) {
    Progress progress = new Progress(new ProgressPrinter(err(), verb));
    return () -> progress.add(1, 1);
  }

  private void checkHasEvents(Report events) {
    if (events.get(Count.EVENTS) == 0) {
      throw new CommandFailed(
          "nothing was replayed: the source holds no event%s that \"%s\" has applied and has a route for"
              .formatted(since == null ? "" : " since " + since, worker));
    }
  }

  private static int exitCode(Report report) {
    return report.get(Count.FAILED) == 0 ? ExitCode.OK : ExitCode.SOFTWARE;
  }
}
