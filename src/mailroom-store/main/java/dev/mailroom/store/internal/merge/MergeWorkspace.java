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
import java.util.stream.Stream;
import org.bson.BsonDocument;
import org.jspecify.annotations.Nullable;

/**
 * Works out what a transaction must write. A store loads what it holds for the commits' marks and
 * keys, applies the commits in turn, and writes the drafts that changed. If applying throws, the
 * whole workspace is void.
 */
public final class MergeWorkspace {
  private final Set<String> markKeys;
  private final Map<DocKey, MergedDocument> byKey = new HashMap<>();
  private final Map<DocKey, MergedDocument> byStoredId = new HashMap<>();
  private final Map<String, Set<Target>> targetsByName = new HashMap<>();
  private final List<MergedDocument> drafts = new ArrayList<>();
  private final Set<MergedDocument> read = new HashSet<>();

  private final NumberAddition sums;

  private final Function<String, List<Target>> docIdFields;
  private final Map<DocKey, BsonDocument> otherTombstones = new HashMap<>();

  /**
   * Starts with the keys of those marks that are stored already.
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

  /**
   * The other keys that a write would give its document, under which that may have been deleted.
   */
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
    byKey.put(key, newDraft(key, stored, tombstone));
  }

  /** As {@link #load}, where two docIdFields can lead to one document, which its _id then tells. */
  public void loadById(
      DocKey key, @Nullable BsonDocument stored, @Nullable BsonDocument tombstone) {
    targetsByName.computeIfAbsent(key.target().name(), name -> new HashSet<>()).add(key.target());
    DocKey storedId = stored == null ? null : key.byIdOf(stored).orElse(null);
    if (storedId == null) {
      load(key, stored, tombstone);
    } else {
      byKey.put(key, byStoredId.computeIfAbsent(storedId, unused -> newDraft(key, stored, null)));
    }
  }

  public Outcome apply(Commit commit) {
    String markKey = commit.mark().key();
    if (markKeys.contains(markKey)) {
      return Outcome.REPEAT;
    }
    for (Map.Entry<DocKey, Optional<BsonDocument>> seen : commit.reads().entrySet()) {
      if (!draft(seen.getKey()).fields().equals(seen.getValue())) {
        return Outcome.CONFLICT;
      }
    }
    commit.reads().keySet().forEach(key -> read.add(draft(key)));
    boolean late = false;
    for (Write write : commit.writes()) {
      late |= apply(write, commit.reads().containsKey(write.key()));
    }
    markKeys.add(markKey);
    return late ? Outcome.LATE : Outcome.APPLIED;
  }

  private boolean apply(Write write, boolean afterRead) {
    MergedDocument draft = draft(write.key());
    if (!afterRead && !otherTombstones.isEmpty()) {
      otherKeysOf(write)
          .map(otherTombstones::get)
          .filter(Objects::nonNull)
          .forEach(tombstone -> draft.heedDelete(tombstone, write.version()));
    }
    List<DocKey> keys = write instanceof Write.Delete ? allKeysOf(draft, write.key()) : List.of();
    boolean late = draft.apply(write, afterRead);
    fileUnderOtherKeys(draft, write.key().target());
    BsonDocument tombstone = draft.tombstone().orElse(null);
    if (tombstone != null) {
      for (DocKey key : keys) {
        otherTombstones.put(key, tombstone);
        if (!key.equals(draft.key())) {
          leaveTombstone(key, tombstone);
        }
      }
    }
    return late;
  }

  private List<DocKey> allKeysOf(MergedDocument draft, DocKey through) {
    return Stream.concat(
            Stream.of(through),
            docIdFields.apply(through.target().name()).stream()
                .filter(target -> !target.hasFieldsOf(through.target()))
                .flatMap(target -> draft.keyIn(target).stream()))
        .toList();
  }

  /** The drafts to write. */
  public List<MergedDocument> changed() {
    return drafts.stream().filter(MergedDocument::isChanged).toList();
  }

  /** The drafts that an applied commit relied on, and that no write will lock. */
  public List<MergedDocument> onlyRead() {
    return drafts.stream().filter(draft -> read.contains(draft) && !draft.isChanged()).toList();
  }

  /** Whether a commit relied on something that the writes to its target will not lock. */
  public boolean reliesOnReads() {
    return !read.stream().allMatch(MergedDocument::locksKey);
  }

  private MergedDocument draft(DocKey key) {
    MergedDocument draft = Objects.requireNonNull(byKey.get(key), "the key was not loaded");
    if (draft.hasLost(key)) {
      draft = newDraft(key, null, null);
      byKey.put(key, draft);
    }
    return draft;
  }

  /** Under another docIdField, a write can give its document a key that no document has. */
  private void fileUnderOtherKeys(MergedDocument written, Target through) {
    for (Target target : targetsByName.getOrDefault(through.name(), Set.of())) {
      if (!target.equals(through)) {
        written
            .keyIn(target)
            .ifPresent(
                key -> byKey.computeIfPresent(key, (same, old) -> old.has(key) ? old : written));
      }
    }
  }

  /**
   * A draft's tombstone lies under the key that loaded it, and a delete holds under all its keys.
   */
  private void leaveTombstone(DocKey key, BsonDocument version) {
    byKey.computeIfAbsent(key, unused -> newDraft(key, null, null));
    draft(key).share(version);
  }

  private MergedDocument newDraft(
      DocKey key, @Nullable BsonDocument stored, @Nullable BsonDocument tombstone) {
    MergedDocument draft = new MergedDocument(key, stored, tombstone, sums);
    drafts.add(draft);
    return draft;
  }
}
