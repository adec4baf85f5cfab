package dev.mailroom.replay.internal;

import dev.mailroom.config.internal.ReplayedWorker;
import dev.mailroom.config.internal.ReplayedWorker.Input;
import dev.mailroom.config.internal.SharedTargets;
import dev.mailroom.config.internal.Wiring;
import dev.mailroom.replay.internal.Report.Count;
import dev.mailroom.store.spi.DocumentStore;
import dev.mailroom.store.spi.InboxStore;
import dev.mailroom.store.spi.Target;
import java.time.Instant;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;

/**
 * One replay of a worker. {@link #read} runs the history through today's routes and keeps the
 * results on disk. {@link #preview} and {@link #apply} then compare each document with all of its
 * results at once. Nothing is written before {@code apply}, which never touches the worker's own
 * marks, channel or failed messages, so the worker can run meanwhile.
 */
public final class Replay implements AutoCloseable {
  private final InboxStore store;
  private final ReplayedWorker worker;
  private final List<Input> inputs;
  private final ReplayNote note;
  private final ReplayOptions options;
  private final Function<String, Runnable> progress;
  private final Map<Target, TargetRules> targets = new LinkedHashMap<>();
  private final Report events = new Report();
  private final HistoryIndex index;
  private final HistoryPass history;

  /**
   * Throws {@link dev.mailroom.config.ConfigException} if the worker cannot be replayed.
   *
   * @param progress given the words for a step, returns what to call for each of its items
   */
  public Replay(
      Wiring wiring, String name, ReplayOptions given, Function<String, Runnable> progress) {
    this.worker = new ReplayedWorker(wiring, name, given.publishes());
    this.inputs = worker.inputs();
    this.store = wiring.store();
    this.note = ReplayNote.find(store.notes(), worker, given);
    this.options = given.withSince(note.since());
    this.progress = progress;
    SharedTargets shared = worker.sharedTargets();
    for (Target target : worker.targets()) {
      targets.put(
          target, new TargetRules(options, shared.otherWritersOf(target.name()), Instant.now()));
    }
    this.index = newIndex();
    this.history = new HistoryPass(worker, store, index, options, events);
  }

  /** Returns the start of the unfinished replay that this one continues, if any. */
  public Optional<Instant> resumes() {
    return Optional.of(note).filter(ReplayNote::isResumed).map(ReplayNote::startedAt);
  }

  /** Returns whether {@link #apply} publishes. */
  public boolean publishes() {
    return options.publishes() && worker.publishes();
  }

  /** Returns a line for each target in which the replay cannot notice that an event is missing. */
  public List<String> caveats() {
    return targets.entrySet().stream()
        .filter(target -> target.getValue().hasLookalikes())
        .map(
            target ->
                "%s also writes \"%s\", so a value whose event has left the source counts as theirs, and stays"
                    .formatted(target.getValue().otherNames(), target.getKey().name()))
        .toList();
  }

  /** Reads the history, and returns the counts of its events. Call it once, before the others. */
  public Report read() {
    Runnable step = progress.apply("read");
    inputs.forEach(input -> history.read(input, step));
    return events.copy();
  }

  /** Returns what {@link #apply} would do to the targets. */
  public Report preview() {
    return compare(false);
  }

  public Report apply() {
    note.save(store.notes());
    Report report = compare(true);
    if (publishes()) {
      Runnable step = progress.apply("published for");
      PublishPass publishing = new PublishPass(worker, store, history, note.id(), report);
      inputs.forEach(input -> publishing.run(input, step));
    }
    // After a failure the note stays, so that another try publishes only what is missing.
    if (!publishes() || report.get(Count.FAILED) == 0) {
      store.notes().remove(note.key());
    }
    return report;
  }

  private Report compare(boolean writes) {
    Report report = events.copy();
    if (targets.isEmpty()) {
      return report;
    }
    try (TargetPass pass = new TargetPass(DocumentStore.of(store), index, report, writes)) {
      Runnable step = progress.apply("compared");
      targets.forEach((target, rules) -> pass.run(target, rules, step));
      if (targets.keySet().stream().anyMatch(pass::hasCorrectedVersions)) {
        restoreLateEvents(pass);
      }
      if (pass.hasUnmatchedVersions()) {
        inputs.forEach(history::catchUp);
        pass.judgeUnmatchedVersions();
      }
    }
    return report;
  }

  /** An event that the worker applied since {@link #read} may have lost to a wrong version. */
  private void restoreLateEvents(TargetPass pass) {
    try (HistoryIndex later = newIndex();
        HistoryPass again = new HistoryPass(worker, store, later, options, new Report())) {
      Runnable step = progress.apply("read again");
      inputs.forEach(input -> again.read(input, step));
      targets.forEach((target, rules) -> pass.runAgain(target, rules, later));
    }
  }

  private HistoryIndex newIndex() {
    return new HistoryIndex(key -> DocumentStore.of(store).placeOf(key));
  }

  @Override
  public void close() {
    history.close();
    index.close();
  }
}
