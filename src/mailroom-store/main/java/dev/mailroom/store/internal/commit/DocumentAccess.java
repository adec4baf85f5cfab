package dev.mailroom.store.internal.commit;

import dev.mailroom.store.internal.commit.HotDocuments.Forecast;
import dev.mailroom.store.internal.commit.HotDocuments.Use;
import dev.mailroom.store.internal.merge.Bookkeeping;
import dev.mailroom.store.internal.merge.MergedDocument;
import dev.mailroom.store.spi.Commit;
import dev.mailroom.store.spi.DocKey;
import dev.mailroom.store.spi.DocumentStore;
import dev.mailroom.store.spi.InboxStore;
import dev.mailroom.store.spi.InboxStore.Outcome;
import dev.mailroom.store.spi.Write;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Function;
import java.util.stream.Collectors;
import org.bson.BsonDocument;
import org.bson.BsonValue;

/**
 * The reads and commits of one message, over all its runs. They go straight to the store, except
 * that they take turns at {@link HotDocuments}. It is not thread-safe.
 */
public final class DocumentAccess implements AutoCloseable {
  private final InboxStore store;
  private final HotDocuments hot;
  private final HotDocuments.Visitor visitor;
  private final Set<DocKey> conflictedOver = new HashSet<>();

  /** The documents at which this run has the turn, as it found them. */
  private final Map<DocKey, Forecast> turns = new HashMap<>();

  private boolean hasReadUncommitted;

  public DocumentAccess(InboxStore store, HotDocuments hot) {
    this.store = store;
    this.hot = hot;
    this.visitor = hot.newVisitor();
  }

  /** Returns a document with its bookkeeping. A hot one includes the writes of queued commits. */
  public Optional<BsonDocument> read(DocKey key) {
    if (!hot.isHot(key) || !hot.awaitTurn(key, visitor)) {
      return stored(key);
    }
    Optional<Forecast> forecast = hot.forecast(key);
    hasReadUncommitted |= forecast.isPresent();
    try {
      turns.put(
          key,
          forecast.orElseGet(
              () ->
                  new Forecast(
                      stored(key), new AtomicBoolean(), CompletableFuture.completedFuture(null))));
    } catch (RuntimeException | Error e) {
      hot.endTurn(key, visitor, Use.READ, null);
      throw e;
    }
    return Objects.requireNonNull(turns.get(key)).document().map(BsonDocument::clone);
  }

  /** Returns whether the store has held all that a run has read, at one and the same time. */
  public boolean wereConsistent(Map<DocKey, Optional<BsonDocument>> reads) {
    if (reads.size() < 2 && !hasReadUncommitted) {
      return true;
    }
    turns.values().forEach(found -> found.settled().join());
    return reads.keySet().stream()
        .allMatch(key -> stored(key).map(Bookkeeping::without).equals(reads.get(key)));
  }

  /** As {@link InboxStore#commit(Commit, Runnable)}. */
  public Outcome commit(Commit commit, Runnable whenQueued) {
    Map<DocKey, List<Write>> writes = writesByKey(commit);
    for (DocKey key : writes.keySet()) {
      // Every write takes a turn, or the next message would read the document without it.
      if (hot.isHot(key) && !turns.containsKey(key)) {
        Optional<BsonDocument> now = read(key).map(Bookkeeping::without);
        if (!now.equals(commit.reads().getOrDefault(key, now))) {
          conflicted(commit);
          return Outcome.CONFLICT;
        }
      }
    }
    Function<DocKey, Use> uses =
        key ->
            !writes.containsKey(key)
                ? Use.READ
                : commit.reads().containsKey(key) ? Use.UPDATE : Use.WRITE;
    CompletableFuture<Void> settled = new CompletableFuture<>();
    Map<DocKey, Forecast> forecasts = new HashMap<>();
    Outcome outcome = null;
    try {
      outcome =
          store.commit(
              commit,
              () -> {
                turns.forEach(
                    (key, found) ->
                        forecast(
                                found,
                                writes.getOrDefault(key, List.of()),
                                commit.reads().containsKey(key),
                                settled)
                            .ifPresent(next -> forecasts.put(key, next)));
                endTurns(uses, forecasts);
                whenQueued.run();
              });
      return outcome;
    } finally {
      if (outcome == Outcome.CONFLICT) {
        conflicted(commit);
      }
      boolean wasApplied = outcome != null && outcome.isApplied();
      forecasts.forEach((key, forecast) -> hot.settle(key, forecast, wasApplied));
      endTurns(uses, Map.of());
      settled.complete(null);
    }
  }

  /** Ends a run that must start again. The documents that it read and wrote become hot. */
  public void conflicted(Commit commit) {
    Set<DocKey> updated = new HashSet<>(commit.reads().keySet());
    updated.retainAll(writesByKey(commit).keySet());
    conflictedOver.addAll(updated);
    updated.forEach(key -> hot.addConflicted(key, visitor));
    endTurns(key -> updated.contains(key) ? Use.UPDATE : Use.READ, Map.of());
  }

  @Override
  public void close() {
    // A run that failed after its read may well have meant to update the document.
    endTurns(key -> conflictedOver.contains(key) ? Use.UPDATE : Use.READ, Map.of());
    conflictedOver.forEach(key -> hot.removeConflicted(key, visitor));
  }

  /** Returns a document as these writes will leave it, or empty if they leave it alone. */
  private Optional<Forecast> forecast(
      Forecast found, List<Write> writes, boolean afterRead, CompletableFuture<Void> settled) {
    if (writes.isEmpty()) {
      return Optional.empty();
    }
    DocumentStore documents = DocumentStore.of(store);
    try {
      MergedDocument merged =
          new MergedDocument(
              writes.get(0).key(), found.document().orElse(null), null, documents.numberAddition());
      writes.forEach(write -> merged.apply(write, afterRead));
      Optional<BsonDocument> after =
          merged.after().map(documents::asStored).map(BsonValue::asDocument);
      return Optional.of(new Forecast(after, found.isWrong(), settled));
    } catch (RuntimeException storeWillRefuseIt) {
      return Optional.empty();
    }
  }

  private void endTurns(Function<DocKey, Use> uses, Map<DocKey, Forecast> forecasts) {
    turns.keySet().forEach(key -> hot.endTurn(key, visitor, uses.apply(key), forecasts.get(key)));
    turns.clear();
    hasReadUncommitted = false;
  }

  private static Map<DocKey, List<Write>> writesByKey(Commit commit) {
    return commit.writes().stream().collect(Collectors.groupingBy(Write::key));
  }

  private Optional<BsonDocument> stored(DocKey key) {
    return DocumentStore.of(store).get(key);
  }
}
