package dev.mailroom.store.internal.merge;

import dev.mailroom.Reject;
import dev.mailroom.store.internal.bson.FieldPaths;
import dev.mailroom.store.internal.bson.ObjectIds;
import dev.mailroom.store.internal.bson.Values;
import dev.mailroom.store.spi.DocKey;
import dev.mailroom.store.spi.NumberAddition;
import dev.mailroom.store.spi.Target;
import dev.mailroom.store.spi.Write;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.function.BiFunction;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.bson.BsonBoolean;
import org.bson.BsonDocument;
import org.bson.BsonValue;
import org.jspecify.annotations.Nullable;

/**
 * One target document while writes are merged into it. The result is the same as if the writes had
 * arrived in version order. The exception is a write that follows a read of the document: its
 * iterator has seen everything so far, so it counts as the latest.
 */
public final class MergedDocument {
  /** Marks a tombstone whose delete came before any document, so its other keys are unknown. */
  private static final String UNSEEN = "unseen";

  private final DocKey key;
  private final @Nullable BsonDocument stored;
  private final Bookkeeping versions;
  private final NumberAddition sums;
  private @Nullable BsonDocument fields;
  private boolean changed;
  private boolean isUnseen;
  private boolean hasRetracted;

  /** Starts from the stored document, or else from the tombstone of its last delete, if any. */
  public MergedDocument(
      DocKey key,
      @Nullable BsonDocument stored,
      @Nullable BsonDocument tombstone,
      NumberAddition sums) {
    this.key = key;
    this.sums = sums;
    this.stored = stored;
    this.fields = stored == null ? null : Bookkeeping.without(stored);
    this.versions =
        stored != null && stored.isDocument(Bookkeeping.FIELD)
            ? Bookkeeping.fromBson(stored.getDocument(Bookkeeping.FIELD))
            : new Bookkeeping();
    this.isUnseen = stored == null && (tombstone == null || tombstone.containsKey(UNSEEN));
    if (stored == null && tombstone != null) {
      versions.deleted = LastWrite.fromBson(tombstone);
    }
  }

  public DocKey key() {
    return key;
  }

  /** Returns the document as it was before any write. */
  public Optional<BsonDocument> before() {
    return Optional.ofNullable(stored);
  }

  /** Returns the document to store, with its bookkeeping, or empty if it is deleted. */
  public Optional<BsonDocument> after() {
    if (hasRetracted) {
      tidy();
    }
    versions.compact(sums);
    versions.forgetOldRemovals(fields == null ? Set.of() : fields.keySet());
    return fields().map(document -> document.append(Bookkeeping.FIELD, versions.toBson()));
  }

  /** Drops empty histories, and puts the fields that were set again back in their stored order. */
  private void tidy() {
    versions.fields.values().removeIf(FieldHistory.NONE::equals);
    if (fields != null && stored != null) {
      BsonDocument ordered = Values.copyOf(stored);
      ordered.keySet().retainAll(fields.keySet());
      ordered.putAll(fields);
      fields = ordered;
    }
  }

  /** Returns a deleted document's tombstone, which stops older writes from bringing it back. */
  public Optional<BsonDocument> tombstone() {
    return Optional.ofNullable(fields == null ? versions.deleted : null)
        .map(LastWrite::toBson)
        .map(version -> isUnseen ? version.append(UNSEEN, BsonBoolean.TRUE) : version);
  }

  boolean isChanged() {
    return changed;
  }

  /** Returns whether the write locks a document under its key. Deleting a missing one does not. */
  boolean locksKey() {
    return changed && (stored != null || has(key));
  }

  /** Returns a copy of the user's fields as they are now. */
  public Optional<BsonDocument> fields() {
    return Optional.ofNullable(fields).map(Bookkeeping::without);
  }

  boolean has(DocKey asked) {
    return fields != null && asked.isIn(fields);
  }

  /** Returns the key that the document now has in this target, if any. */
  Optional<DocKey> keyIn(Target target) {
    return Optional.ofNullable(fields).flatMap(document -> DocKey.in(document, target));
  }

  /** Returns whether the key no longer finds it. A deleted document stays under its own key. */
  boolean hasLost(DocKey asked) {
    return fields == null ? !asked.equals(key) : !asked.isIn(fields);
  }

  /**
   * Treats a delete under another key as this document's, if the document does not exist yet and
   * the write that would create it is older than that delete.
   */
  void inheritDelete(BsonDocument tombstone, Version write) {
    LastWrite delete = LastWrite.fromBson(tombstone);
    if (fields == null
        && tombstone.containsKey(UNSEEN)
        && write.precedes(delete.version())
        && write.wasSentBefore(delete.version())
        && write.isComparableTo(delete.version())
        && (versions.deleted == null || versions.deleted.version().precedes(delete.version()))) {
      noteDelete(delete);
    }
  }

  /** Applies the tombstone that a delete of this document has left under another key. */
  void adoptTombstone(BsonDocument tombstone) {
    apply(new Write.Delete(key, VersionFormat.read(tombstone), null), false);
    isUnseen = tombstone.containsKey(UNSEEN);
  }

  /** Merges a write, and returns whether any part of it lost to a newer one. */
  public boolean apply(Write write, boolean afterRead) {
    if (write instanceof Write.Expect) {
      return false;
    }
    if (write instanceof Write.Retract || write instanceof Write.Undelete) {
      takeBack(write);
      return false;
    }
    String versionField = write.versionField();
    if (fields != null && versionField != null) {
      StoredVersions.adoptStated(versions, fields, versionField, namesOf(write));
    }
    Version version = (Version) write.version();
    if (version.overrides()) {
      StoredVersions.override(versions, version, namesOf(write));
    }
    if (write instanceof Write.Delete) {
      return afterRead ? deleteAll(latestOr(version)) : delete(write.key(), version);
    }
    LastWrite deleted = versions.deleted;
    if (afterRead && deleted != null) {
      version = FieldHistory.of(deleted).latestOr(version);
    } else if (fields == null && deleted != null && deleted.beats(version)) {
      boolean isIncrement = write instanceof Write.Increment;
      noteDelete(
          isIncrement ? deleted.afterBeatingIncrement(version) : deleted.afterBeating(version));
      return true;
    }
    ensureExists(write.key(), version);
    boolean late = false;
    for (String name : write.names()) {
      if (write instanceof Write.Increment increment) {
        late |= increment(name, increment.amount(), version, afterRead);
      } else if (!name.equals(Target.ID) && !write.key().target().docIdFields().contains(name)) {
        BsonValue value = write instanceof Write.Upsert upsert ? upsert.fields().get(name) : null;
        late |= set(name, value, version, afterRead);
      }
    }
    return late;
  }

  /** Returns the version that last set or removed each field. That of {@code _id} is the latest. */
  public Map<String, Version> lastWrites() {
    Map<String, Version> all = new LinkedHashMap<>();
    versions.fields.forEach(
        (name, history) -> {
          if (history.set() != null) {
            all.put(name, history.set().version());
          }
        });
    return all;
  }

  public Optional<Version> lastDelete() {
    return Optional.ofNullable(versions.deleted).map(LastWrite::version);
  }

  /** Returns whether a field's last write had read the document, and so borrowed its version. */
  public boolean wasSetAfterRead(String name) {
    return versions.of(name).afterRead();
  }

  /** Returns whether a version field holds a later version than that of its own last write. */
  public boolean statesLaterVersion(String versionField) {
    LastWrite own = versions.of(FieldPaths.steps(versionField).get(0)).set();
    return fields != null
        && own != null
        && own.version().isFromField()
        && Version.statedBy(fields, versionField).filter(own.version()::precedes).isPresent();
  }

  boolean isAs(Write.Expect expected) {
    BsonDocument now = fields;
    BsonDocument seen = expected.seen();
    if (now == null || seen == null) {
      return now == null && seen == null;
    }
    return expected.names().stream()
        .allMatch(name -> Objects.equals(now.get(name), seen.get(name)));
  }

  private void takeBack(Write write) {
    if (write instanceof Write.Undelete && lastDelete().equals(Optional.of(write.version()))) {
      versions.deleted = null;
      changed = true;
    }
    for (String name : write.names()) {
      FieldHistory history = versions.of(name);
      if (fields != null
          && history.set() != null
          && history.set().version().equals(write.version())) {
        retract(name, history.withSet(null), fields);
      }
    }
  }

  private void retract(String name, FieldHistory rest, BsonDocument document) {
    Predicate<String> isId = one -> one.equals(Target.ID) || key.target().holdsId(one);
    if (name.equals(Target.ID) && document.keySet().stream().allMatch(isId)) {
      // A store keeps a tombstone for each document that it removes, so this one stops nothing.
      noteDelete(
          Objects.requireNonNullElse(versions.deleted, LastWrite.of(FieldHistory.EARLIEST, null)));
      fields = null;
      versions.fields.clear();
    } else if (rest.increments().stream().anyMatch(added -> added.amount() == null)) {
      throw new Reject(
          "a field has had too many increments since, so their sum is no longer known");
    } else {
      put(name, isId.test(name) ? document.get(name) : rest.addTo(null, sums), rest);
    }
    changed = true;
    hasRetracted = true;
  }

  private Collection<String> namesOf(Write write) {
    return write instanceof Write.Delete ? List.copyOf(versions.fields.keySet()) : write.names();
  }

  /** Creates the document if needed. The history of {@code _id} records when it existed. */
  private void ensureExists(DocKey through, Version version) {
    if (fields == null) {
      fields = new BsonDocument();
      isUnseen = false;
      if (!through.target().isKeyedById()) {
        BsonValue oldId = stored == null ? null : stored.get(Target.ID);
        fields.put(Target.ID, oldId == null ? ObjectIds.next() : oldId);
      }
      through.putInto(fields);
    }
    // Routes with different kinds of version may share a document, so this must never reject.
    LastWrite known = versions.of(Target.ID).set();
    LastWrite latest = known == null ? LastWrite.of(version, null) : known.joinedBy(version);
    record(Target.ID, FieldHistory.of(latest));
  }

  /** Sets a field, or removes it for null. Returns whether the write lost. */
  private boolean set(String name, @Nullable BsonValue value, Version version, boolean afterRead) {
    FieldHistory history = versions.of(name);
    LastWrite lastWrite = versions.lastWriteOf(name);
    if (afterRead) {
      LastWrite latest = LastWrite.of(history.latestOr(version), lastWrite);
      put(name, value, new FieldHistory(latest, true, List.of()));
    } else if (loses(name, version, LastWrite::afterBeating)) {
      return true;
    } else {
      FieldHistory next = history.setBy(LastWrite.of(version, lastWrite));
      put(name, next.addTo(value, sums), next);
    }
    return false;
  }

  private boolean increment(String name, BsonValue amount, Version version, boolean afterRead) {
    FieldHistory history = versions.of(name);
    LastWrite set = history.set();
    boolean follows = afterRead || history.afterRead();
    boolean wasDeletedSince =
        !afterRead && follows && versions.deleted != null && versions.deleted.beats(version);
    if (wasDeletedSince || (!follows && loses(name, version, LastWrite::afterBeatingIncrement))) {
      return true;
    }
    BsonValue sum = sums.add(Objects.requireNonNull(fields).get(name), amount);
    Version effective = follows && set != null ? version.orLater(set.version()) : version;
    put(name, sum, history.plus(effective, amount, sums));
    return false;
  }

  /** Returns whether a write loses to the field's last write, which then remembers the loser. */
  private boolean loses(
      String name, Version version, BiFunction<LastWrite, Version, LastWrite> remember) {
    LastWrite lastWrite = versions.lastWriteOf(name);
    if (lastWrite == null || !lastWrite.beats(version)) {
      versions.checkIsNotForgotten(name, version);
      return false;
    }
    FieldHistory history = versions.of(name);
    if (history.set() == null) {
      noteDelete(remember.apply(lastWrite, version));
    } else {
      record(name, history.withSet(remember.apply(lastWrite, version)));
    }
    return true;
  }

  /** Removes what is older than the delete. The document stays if a newer write came first. */
  private boolean delete(DocKey through, Version version) {
    LastWrite earlier = versions.deleted;
    boolean outdated = earlier != null && earlier.beats(version);
    boolean keepsFields = fields != null && removeOlderFields(through, version);
    LastWrite known = Objects.requireNonNullElse(versions.deleted, LastWrite.of(version, null));
    LastWrite last = outdated ? known.afterBeating(version) : LastWrite.of(version, known);
    noteDelete(last);
    LastWrite made = versions.of(Target.ID).set();
    if (keepsFields || (made != null && made.outlastsAll(last))) {
      return true;
    }
    if (versions.fields.values().stream()
        .map(FieldHistory::set)
        .anyMatch(set -> set != null && set.outlasts(last.version()))) {
      throw LastWrite.contradiction();
    }
    if (fields != null) {
      deleteAll(last.version());
    }
    return outdated;
  }

  /** Returns whether any field remains, other than those of the id. */
  private boolean removeOlderFields(DocKey through, Version version) {
    BsonDocument document = Objects.requireNonNull(fields);
    List<String> names =
        Stream.concat(document.keySet().stream(), versions.fields.keySet().stream())
            .distinct()
            .filter(name -> !name.equals(Target.ID) && !through.target().holdsId(name))
            .toList();
    names.forEach(name -> set(name, null, version, false));
    return names.stream().anyMatch(document::containsKey);
  }

  private boolean deleteAll(Version version) {
    LastWrite delete = LastWrite.of(version, versions.deleted);
    for (FieldHistory history : versions.fields.values()) {
      delete = delete.afterBeating(history.set());
    }
    noteDelete(delete);
    changed = true;
    fields = null;
    versions.fields.clear();
    return false;
  }

  private Version latestOr(Version version) {
    Version latest =
        versions.deleted == null ? version : FieldHistory.of(versions.deleted).latestOr(version);
    for (FieldHistory history : versions.fields.values()) {
      latest = history.latestOr(latest);
    }
    return latest;
  }

  /** A field that is removed keeps its history, so that an older write cannot bring it back. */
  private void put(String name, @Nullable BsonValue value, FieldHistory history) {
    BsonDocument document = Objects.requireNonNull(fields);
    if (value == null) {
      document.remove(name);
    } else {
      document.put(name, value);
    }
    versions.fields.put(name, history);
    changed = true;
  }

  private void record(String name, FieldHistory history) {
    changed |= !history.equals(versions.fields.put(name, history));
  }

  private void noteDelete(LastWrite delete) {
    changed |= !delete.equals(versions.deleted);
    versions.deleted = delete;
  }
}
