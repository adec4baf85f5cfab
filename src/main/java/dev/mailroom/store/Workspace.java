package dev.mailroom.store;

import dev.mailroom.store.Store.Outcome;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import org.bson.BsonDocument;
import org.jspecify.annotations.Nullable;

/**
 * Works out what a transaction must write. A store loads what it holds for the commits' marks and
 * keys, applies the commits in turn, and writes the drafts that changed. If applying throws, the
 * whole workspace is void.
 */
public final class Workspace {
  private final Set<String> markKeys;
  private final Map<DocKey, Draft> byKey = new HashMap<>();
  private final Map<DocKey, Draft> byStoredId = new HashMap<>();
  private final Map<String, Set<Target>> targetsByName = new HashMap<>();
  private final List<Draft> drafts = new ArrayList<>();
  private final Set<Draft> read = new HashSet<>();

  private final Sums sums;

  /** Starts with the keys of those marks that are stored already. */
  public Workspace(Set<String> markKeys, Sums sums) {
    this.markKeys = new HashSet<>(markKeys);
    this.sums = sums;
  }

  /** Loads what is stored under a key: a document, a tombstone or nothing. */
  public void load(DocKey key, @Nullable BsonDocument stored, @Nullable BsonDocument tombstone) {
    byKey.put(key, newDraft(key, stored, tombstone));
  }

  /** As {@link #load}, where two docIdFields can lead to one document, which its _id then tells. */
  public void loadById(
      DocKey key, @Nullable BsonDocument stored, @Nullable BsonDocument tombstone) {
    targetsByName.computeIfAbsent(key.target().name(), name -> new HashSet<>()).add(key.target());
    Optional<DocKey> storedId = Optional.ofNullable(stored).flatMap(key::byIdOf);
    byKey.put(
        key,
        storedId
            .map(id -> byStoredId.computeIfAbsent(id, unused -> newDraft(key, stored, null)))
            .orElseGet(() -> newDraft(key, stored, tombstone)));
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
      Draft draft = draft(write.key());
      late |= draft.apply(write, commit.reads().containsKey(write.key()));
      fileUnderOtherKeys(draft, write.key().target());
      if (!draft.key().equals(write.key())) {
        draft.tombstone().ifPresent(version -> leaveTombstone(write.key(), version));
      }
    }
    markKeys.add(markKey);
    return late ? Outcome.LATE : Outcome.APPLIED;
  }

  /** The drafts to write. */
  public List<Draft> changed() {
    return drafts.stream().filter(Draft::isChanged).toList();
  }

  /** The drafts that an applied commit relied on, and that no write will lock. */
  public List<Draft> onlyRead() {
    return drafts.stream().filter(draft -> read.contains(draft) && !draft.isChanged()).toList();
  }

  /** Whether a commit relied on something that the writes to its target will not lock. */
  public boolean reliesOnReads() {
    return !read.stream().allMatch(Draft::locksKey);
  }

  private Draft draft(DocKey key) {
    Draft draft = Objects.requireNonNull(byKey.get(key), "the key was not loaded");
    if (draft.hasLost(key)) {
      draft = newDraft(key, null, null);
      byKey.put(key, draft);
    }
    return draft;
  }

  /** Under another docIdField, a write can give its document a key that no document has. */
  private void fileUnderOtherKeys(Draft written, Target through) {
    for (Target target : targetsByName.getOrDefault(through.name(), Set.of())) {
      if (!target.equals(through)) {
        written
            .keyIn(target)
            .filter(
                key -> byKey.containsKey(key) && !Objects.requireNonNull(byKey.get(key)).has(key))
            .ifPresent(key -> byKey.put(key, written));
      }
    }
  }

  /** A draft's tombstone lies under the key that loaded it, and a delete may come by another. */
  private void leaveTombstone(DocKey key, BsonDocument version) {
    draft(key).apply(new Write.Delete(key, Version.fromBson(version), null), false);
  }

  private Draft newDraft(
      DocKey key, @Nullable BsonDocument stored, @Nullable BsonDocument tombstone) {
    Draft draft = new Draft(key, stored, tombstone, sums);
    drafts.add(draft);
    return draft;
  }
}
