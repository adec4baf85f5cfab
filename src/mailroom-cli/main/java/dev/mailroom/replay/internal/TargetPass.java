package dev.mailroom.replay.internal;

import dev.mailroom.Reject;
import dev.mailroom.internal.Backoff;
import dev.mailroom.internal.Text;
import dev.mailroom.replay.internal.HistoryIndex.Role;
import dev.mailroom.replay.internal.Report.Count;
import dev.mailroom.store.internal.bson.HeapSize;
import dev.mailroom.store.internal.bson.Payloads;
import dev.mailroom.store.internal.merge.Bookkeeping;
import dev.mailroom.store.internal.merge.MergedDocument;
import dev.mailroom.store.spi.Commit;
import dev.mailroom.store.spi.DocKey;
import dev.mailroom.store.spi.DocumentStore;
import dev.mailroom.store.spi.InboxStore.Outcome;
import dev.mailroom.store.spi.Mark;
import dev.mailroom.store.spi.Target;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Supplier;
import org.bson.BsonArray;
import org.bson.BsonBoolean;
import org.bson.BsonDocument;
import org.bson.BsonString;
import org.jspecify.annotations.Nullable;

/**
 * Compares a worker's targets with the history index, and repairs what differs. It reads each
 * target whole, because only a document's own versions tell that an event once wrote to it.
 */
final class TargetPass implements AutoCloseable {
  private static final Backoff BACKOFF = new Backoff(5, 1000);
  private static final int MAX_COMMITS = 12;
  private static final String UNMATCHED_VERSIONS = "unmatched versions";
  private static final String CORRECTED = "corrected ";

  private final DocumentStore store;
  private final HistoryIndex index;
  private final Report report;
  private final boolean writes;

  /** The documents that were visited, and those whose verdict has to wait. */
  private final DiskMultimap disk = new DiskMultimap();

  private record Verdict(DocKey key, Repair repair, Optional<Difference> difference) {}

  TargetPass(DocumentStore store, HistoryIndex index, Report report, boolean writes) {
    this.store = store;
    this.index = index;
    this.report = report;
    this.writes = writes;
  }

  void run(Target target, TargetRules rules, Runnable progress) {
    Batch<Verdict> batch =
        new Batch<>(
            store.usefulConcurrency(),
            verdict -> {
              note(verdict);
              progress.run();
            });
    store.scan(
        target,
        (key, document) -> {
          if (document.containsKey(Bookkeeping.FIELD)
              && !index.belongsToAnotherTarget(key)
              && disk.add(store.placeOf(key))) {
            batch.add(
                HeapSize.of(document),
                () -> repair(key, () -> merged(key, document), rules, index));
          }
        });
    index
        .keys(target)
        .filter(key -> !disk.contains(store.placeOf(key)))
        .forEach(
            key -> batch.add(index.sizeOf(key), () -> repair(key, () -> load(key), rules, index)));
    batch.flush();
  }

  /** Returns whether {@link #run} has taken back a wrong version in this target. */
  boolean hasCorrectedVersions(Target target) {
    return disk.contains(CORRECTED + target.name());
  }

  /** Repairs those documents once more, from a later reading of the history. */
  void runAgain(Target target, TargetRules rules, HistoryIndex later) {
    Batch<Verdict> batch =
        new Batch<>(
            store.usefulConcurrency(),
            verdict -> {
              String problem = verdict.repair.problem();
              if (problem != null && disk.add("failed " + store.placeOf(verdict.key))) {
                report.failed(Difference.nameOf(verdict.key), problem);
              }
            });
    disk.get(CORRECTED + target.name())
        .map(id -> DocKey.of(target, Payloads.fromBytes(id).get("id")))
        .forEach(
            key -> batch.add(later.sizeOf(key), () -> repair(key, () -> load(key), rules, later)));
    batch.flush();
  }

  private MergedDocument load(DocKey key) {
    return merged(key, store.get(key).orElse(null));
  }

  private MergedDocument merged(DocKey key, @Nullable BsonDocument document) {
    BsonDocument tombstone = document == null ? store.tombstone(key).orElse(null) : null;
    return new MergedDocument(key, document, tombstone, store.numberAddition());
  }

  /**
   * The writes are merged inside the transaction, so a live write that comes in between is safe. If
   * that changes a field of the repair, or makes a write lose, the document is looked at again.
   */
  private Verdict repair(
      DocKey key, Supplier<MergedDocument> first, TargetRules rules, HistoryIndex known) {
    Optional<Difference> made = Optional.empty();
    try {
      for (int commits = 0; commits < MAX_COMMITS; commits++) {
        MergedDocument document = commits == 0 ? first.get() : load(key);
        Repair repair = new RepairPlanner(known, store, rules, document).plan();
        Optional<Difference> difference =
            repair.writes().isEmpty()
                ? Optional.empty()
                : Difference.of(document, repair.writes(), store);
        if (difference.isEmpty()) {
          return new Verdict(key, repair, made);
        }
        Commit commit = new Commit(Mark.random(), Map.of(), repair.writes(), List.of());
        Outcome outcome = writes ? store.commit(commit) : Outcome.APPLIED;
        if (outcome == Outcome.CONFLICT) {
          BACKOFF.sleepAfter(commits + 1);
          continue;
        }
        made = made.or(() -> difference);
        if (outcome != Outcome.LATE) {
          return new Verdict(key, repair, made);
        }
      }
      throw new Reject("it kept changing while it was repaired; run the replay again");
    } catch (Reject failure) {
      return new Verdict(
          key, new Repair(List.of(), Text.firstLine(failure), Set.of(), true, false), made);
    }
  }

  private void note(Verdict verdict) {
    Repair repair = verdict.repair;
    String name = Difference.nameOf(verdict.key);
    boolean isUnchanged = repair.isAffected() && verdict.difference.isEmpty();
    verdict.difference.ifPresent(report::changed);
    if (writes && verdict.difference.filter(Difference::correctsVersion).isPresent()) {
      disk.add(
          CORRECTED + verdict.key.target().name(),
          Payloads.bytes(new BsonDocument("id", verdict.key.id())));
    }
    if (repair.differsEarlier()) {
      report.count(Count.DIFFERING_EARLIER);
    }
    if (repair.problem() != null) {
      disk.add("failed " + store.placeOf(verdict.key));
      report.failed(name, repair.problem());
    } else if (!repair.unmatchedVersions().isEmpty()) {
      List<BsonString> events =
          repair.unmatchedVersions().stream()
              .map(Positions::identity)
              .map(BsonString::new)
              .toList();
      BsonDocument waiting =
          new BsonDocument("name", new BsonString(name))
              .append("unchanged", BsonBoolean.valueOf(isUnchanged))
              .append("events", new BsonArray(events));
      disk.add(UNMATCHED_VERSIONS, Payloads.bytes(waiting));
    } else if (isUnchanged) {
      report.count(Count.UNCHANGED);
    }
  }

  /**
   * Returns whether some documents have values from events that the history index does not know.
   */
  boolean hasUnmatchedVersions() {
    return disk.contains(UNMATCHED_VERSIONS);
  }

  /** Fails those documents, unless the history index has learnt of their events since. */
  void judgeUnmatchedVersions() {
    disk.get(UNMATCHED_VERSIONS)
        .map(Payloads::fromBytes)
        .forEach(
            one -> {
              if (!one.getArray("events").stream()
                  .allMatch(event -> index.has(Role.LEFT, event.asString().getValue()))) {
                report.failed(
                    one.getString("name").getValue(),
                    "it has a value from an event that is not in this channel's history, so that value cannot be checked; the event was removed, changed or edited in failed, or came through another channel. If it is older than the fault, pass --since");
              } else if (one.getBoolean("unchanged").getValue()) {
                report.count(Count.UNCHANGED);
              }
            });
  }

  @Override
  public void close() {
    disk.close();
  }
}
