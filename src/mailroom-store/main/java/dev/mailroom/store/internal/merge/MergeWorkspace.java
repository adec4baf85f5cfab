package dev.mailroom.store.internal.merge;

import dev.mailroom.store.spi.Commit;
import dev.mailroom.store.spi.DocKey;
import dev.mailroom.store.spi.InboxStore.Outcome;
import dev.mailroom.store.spi.NumberAddition;
import dev.mailroom.store.spi.Target;
import dev.mailroom.store.spi.Write;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;
import org.bson.BsonDocument;
import org.bson.BsonValue;
import org.jspecify.annotations.Nullable;

/**
 * Computes what a transaction must write. A store loads what it holds for the commits' marks and
 * keys, applies the commits in turn, and writes the {@link #changed} documents. If applying a
 * commit throws, the store must discard the whole workspace.
 */
public final class MergeWorkspace {
  private final Set<String> markKeys;
  private final Map<DocKey, MergedDocument> byKey = new HashMap<>();
  private final Map<DocKey, MergedDocument> byStoredId = new HashMap<>();
  private final Map<String, Set<Target>> targetsByName = new HashMap<>();
  private final List<MergedDocument> documents = new ArrayList<>();
  private final Set<MergedDocument> read = new HashSet<>();
  private final NumberAddition sums;
  private final Function<String, List<Target>> docIdFields;
  private final Map<DocKey, BsonDocument> otherTombstones = new HashMap<>();

  /**
   * Starts with the keys of the marks that are already stored.
   *
   * @param docIdFields every key by which a collection's documents can be found, {@code _id}
   *     included; none where each key has documents of its own
   */
  public MergeWorkspace(
      Set<String> markKeys, NumberAddition sums, Function<String, List<Target>> docIdFields) {
    this.markKeys = new HashSet<>(markKeys);
    this.sums = sums;
    this.docIdFields = docIdFields;
  }

  /** Returns a write's keys under other docIdFields, where a delete may have left a tombstone. */
  public Stream<DocKey> otherKeysOf(Write write) {
    if (!(write instanceof Write.Upsert upsert)) {
      return Stream.empty();
    }
    Target own = write.key().target();
    return docIdFields.apply(own.name()).stream()
        .filter(target -> !target.isKeyedById() && !target.hasFieldsOf(own))
        .flatMap(target -> DocKey.in(upsert.fields(), target).stream());
  }

  /** Loads the tombstone under one of {@link #otherKeysOf}. */
  public void loadOtherTombstone(DocKey key, @Nullable BsonDocument tombstone) {
    if (tombstone != null) {
      otherTombstones.put(key, tombstone);
    }
  }

  /** Loads what is stored under a key: a document, a tombstone or nothing. */
  public void load(DocKey key, @Nullable BsonDocument stored, @Nullable BsonDocument tombstone) {
    byKey.put(key, newDocument(key, stored, tombstone));
  }

  /** Loads as {@link #load} does, but keys that lead to one {@code _id} share a document. */
  public void loadById(
      DocKey key, @Nullable BsonDocument stored, @Nullable BsonDocument tombstone) {
    targetsByName.computeIfAbsent(key.target().name(), name -> new HashSet<>()).add(key.target());
    DocKey storedId = stored == null ? null : key.byIdOf(stored).orElse(null);
    if (storedId == null) {
      load(key, stored, tombstone);
    } else {
      byKey.put(
          key, byStoredId.computeIfAbsent(storedId, unused -> newDocument(key, stored, null)));
    }
  }

  public Outcome apply(Commit commit) {
    return apply(commit, value -> value);
  }

  /**
   * Applies a commit in a store that lacks some types. The commit may have read what an earlier one
   * in this workspace wrote, in the form that {@code asStored} returns.
   */
  public Outcome apply(Commit commit, UnaryOperator<BsonValue> asStored) {
    if (!markKeys.containsAll(commit.after())) {
      return Outcome.CONFLICT;
    }
    String markKey = commit.mark().key();
    if (markKeys.contains(markKey)) {
      return Outcome.REPEAT;
    }
    for (Map.Entry<DocKey, Optional<BsonDocument>> seen : commit.reads().entrySet()) {
      Optional<BsonDocument> now = documentAt(seen.getKey()).fields();
      if (!now.equals(seen.getValue()) && !now.map(asStored).equals(seen.getValue())) {
        return Outcome.CONFLICT;
      }
    }
    for (Write write : commit.writes()) {
      if (write instanceof Write.Expect expected && !documentAt(write.key()).isAs(expected)) {
        return Outcome.CONFLICT;
      }
    }
    commit.reads().keySet().forEach(key -> read.add(documentAt(key)));
    boolean late = false;
    for (Write write : commit.writes()) {
      late |= apply(write, commit.reads().containsKey(write.key()));
    }
    markKeys.add(markKey);
    return late ? Outcome.LATE : Outcome.APPLIED;
  }

  private boolean apply(Write write, boolean afterRead) {
    MergedDocument merged = documentAt(write.key());
    if (!afterRead && !otherTombstones.isEmpty()) {
      otherKeysOf(write)
          .map(otherTombstones::get)
          .filter(Objects::nonNull)
          .forEach(tombstone -> merged.inheritDelete(tombstone, (Version) write.version()));
    }
    List<DocKey> keys = write instanceof Write.Delete ? allKeysOf(merged, write.key()) : List.of();
    boolean late = merged.apply(write, afterRead);
    fileUnderOtherKeys(merged, write.key().target());
    BsonDocument tombstone = merged.tombstone().orElse(null);
    if (tombstone != null) {
      for (DocKey key : keys) {
        otherTombstones.put(key, tombstone);
        if (!key.equals(merged.key())) {
          // A delete holds under all of a document's keys.
          byKey.computeIfAbsent(key, unused -> newDocument(key, null, null));
          documentAt(key).adoptTombstone(tombstone);
        }
      }
    }
    return late;
  }

  private List<DocKey> allKeysOf(MergedDocument merged, DocKey through) {
    return Stream.concat(
            Stream.of(through),
            docIdFields.apply(through.target().name()).stream()
                .filter(target -> !target.hasFieldsOf(through.target()))
                .flatMap(target -> merged.keyIn(target).stream()))
        .toList();
  }

  /** Returns the documents to write. */
  public List<MergedDocument> changed() {
    return documents.stream().filter(MergedDocument::isChanged).toList();
  }

  /** Returns the documents that an applied commit read, and that no write will lock. */
  public List<MergedDocument> onlyRead() {
    return documents.stream().filter(one -> read.contains(one) && !one.isChanged()).toList();
  }

  /** Returns whether a commit read something that the writes to its target will not lock. */
  public boolean reliesOnReads() {
    return !read.stream().allMatch(MergedDocument::locksKey);
  }

  private MergedDocument documentAt(DocKey key) {
    MergedDocument merged = Objects.requireNonNull(byKey.get(key), "the key was not loaded");
    if (merged.hasLost(key)) {
      merged = newDocument(key, null, null);
      byKey.put(key, merged);
    }
    return merged;
  }

  /** Makes a document findable by the keys that a write has given it under other docIdFields. */
  private void fileUnderOtherKeys(MergedDocument written, Target through) {
    for (Target target : targetsByName.getOrDefault(through.name(), Set.of())) {
      DocKey key = target.equals(through) ? null : written.keyIn(target).orElse(null);
      if (key != null) {
        byKey.computeIfPresent(key, (same, old) -> old.has(key) ? old : written);
      }
    }
  }

  private MergedDocument newDocument(
      DocKey key, @Nullable BsonDocument stored, @Nullable BsonDocument tombstone) {
    MergedDocument merged = new MergedDocument(key, stored, tombstone, sums);
    documents.add(merged);
    return merged;
  }
}
