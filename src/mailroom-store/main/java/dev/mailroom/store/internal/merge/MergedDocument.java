package dev.mailroom.store.internal.merge;

import dev.mailroom.store.internal.bson.ObjectIds;
import dev.mailroom.store.spi.DocKey;
import dev.mailroom.store.spi.NumberAddition;
import dev.mailroom.store.spi.Target;
import dev.mailroom.store.spi.Write;
import java.util.Collection;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.function.BiFunction;
import java.util.stream.Stream;
import org.bson.BsonBoolean;
import org.bson.BsonDocument;
import org.bson.BsonValue;
import org.jspecify.annotations.Nullable;

/**
 * One target document while writes are merged into it, so that it ends as if they had come in
 * version order. A write that follows a read of the document is the exception: its iterator has
 * seen everything so far, so it counts as the latest.
 */
public final class MergedDocument {
  /** On a tombstone: the delete came before any document, so its other keys are not known. */
  private static final String UNSEEN = "unseen";

  private final DocKey key;
  private final @Nullable BsonDocument stored;
  private final Bookkeeping book;
  private final NumberAddition sums;
  private @Nullable BsonDocument fields;
  private boolean changed;
  private boolean isUnseen;

  /** A document as it is stored, or else the tombstone that its last delete left, if any. */
  public MergedDocument(
      DocKey key,
      @Nullable BsonDocument stored,
      @Nullable BsonDocument tombstone,
      NumberAddition sums) {
    this.key = key;
    this.sums = sums;
    this.stored = stored;
    this.fields = stored == null ? null : Bookkeeping.without(stored);
    this.book =
        stored != null && stored.isDocument(Bookkeeping.FIELD)
            ? Bookkeeping.fromBson(stored.getDocument(Bookkeeping.FIELD))
            : new Bookkeeping();
    this.isUnseen = stored == null && (tombstone == null || tombstone.containsKey(UNSEEN));
    if (stored == null && tombstone != null) {
      book.deleted = LastWrite.fromBson(tombstone);
    }
  }

  public DocKey key() {
    return key;
  }

  /** The document before any write. */
  public Optional<BsonDocument> before() {
    return Optional.ofNullable(stored);
  }

  /** The document to store, with its bookkeeping. */
  public Optional<BsonDocument> after() {
    book.compact(sums);
    book.forgetOldRemovals(fields == null ? Set.of() : fields.keySet());
    return fields().map(document -> document.append(Bookkeeping.FIELD, book.toBson()));
  }

  /** What to keep of a document that is gone, so that an older write cannot bring it back. */
  public Optional<BsonDocument> tombstone() {
    return Optional.ofNullable(fields == null ? book.deleted : null)
        .map(LastWrite::toBson)
        .map(version -> isUnseen ? version.append(UNSEEN, BsonBoolean.TRUE) : version);
  }

  boolean isChanged() {
    return changed;
  }

  /** Whether writing it locks a document under its key, which deleting a missing one does not. */
  boolean locksKey() {
    return changed && (stored != null || has(key));
  }

  /** A copy of the user's fields as they are now. */
  public Optional<BsonDocument> fields() {
    return Optional.ofNullable(fields).map(Bookkeeping::without);
  }

  boolean has(DocKey asked) {
    return fields != null && asked.isIn(fields);
  }

  /** The key that the document has now in this target, if any. */
  Optional<DocKey> keyIn(Target target) {
    return Optional.ofNullable(fields).flatMap(document -> DocKey.in(document, target));
  }

  /**
   * Whether a write gave the document another key, or deleted it. Its own key keeps the tombstone.
   */
  boolean hasLost(DocKey asked) {
    return fields == null ? !asked.equals(key) : !asked.isIn(fields);
  }

  /**
   * Takes a delete by another key for its own, if the write that would make it came before that.
   */
  void heedDelete(BsonDocument tombstone, Version write) {
    LastWrite delete = LastWrite.fromBson(tombstone);
    if (fields == null
        && tombstone.containsKey(UNSEEN)
        && write.precedes(delete.version())
        && write.wasSentBefore(delete.version())
        && write.isComparableTo(delete.version())
        && (book.deleted == null || book.deleted.version().precedes(delete.version()))) {
      noteDelete(delete);
    }
  }

  /** Takes the tombstone that a delete of its document has left under another key. */
  void share(BsonDocument tombstone) {
    apply(new Write.Delete(key, VersionFormat.read(tombstone), null), false);
    isUnseen = tombstone.containsKey(UNSEEN);
  }

  /** Merges a write, and says whether any part of it lost to a newer one. */
  public boolean apply(Write write, boolean afterRead) {
    String versionField = write.versionField();
    if (fields != null && versionField != null) {
      StoredVersions.adoptStated(book, fields, versionField, namesOf(write));
    }
    Version version = write.version();
    if (version.overrides()) {
      StoredVersions.override(book, version, namesOf(write));
    }
    if (write instanceof Write.Delete) {
      return afterRead ? deleteAll(latestOr(version)) : delete(write.key(), version);
    }
    LastWrite deleted = book.deleted;
    if (afterRead && deleted != null) {
      version = FieldHistory.of(deleted).latestOr(version);
    } else if (fields == null && deleted != null && deleted.beats(version)) {
      boolean isIncrement = write instanceof Write.Increment;
      noteDelete(isIncrement ? deleted.overIncrement(version) : deleted.over(version));
      return true;
    }
    exist(write.key(), version);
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

  private Collection<String> namesOf(Write write) {
    return write instanceof Write.Delete ? List.copyOf(book.fields.keySet()) : write.names();
  }

  /** Makes the document if need be. The history of {@code _id} is that of its existence. */
  private void exist(DocKey through, Version version) {
    if (fields == null) {
      fields = new BsonDocument();
      isUnseen = false;
      if (!through.target().isKeyedById()) {
        BsonValue oldId = stored == null ? null : stored.get(Target.ID);
        fields.put(Target.ID, oldId == null ? ObjectIds.next() : oldId);
      }
      through.putInto(fields);
    }
    // Routes with versions of different kinds may share a document, so this must reject nothing.
    LastWrite known = book.of(Target.ID).set();
    LastWrite latest = known == null ? LastWrite.of(version, null) : known.joinedBy(version);
    record(Target.ID, FieldHistory.of(latest));
  }

  /** Sets a field, or removes it for null. Says whether the write lost. */
  private boolean set(String name, @Nullable BsonValue value, Version version, boolean afterRead) {
    FieldHistory history = book.of(name);
    LastWrite winner = book.winnerOf(name);
    if (afterRead) {
      LastWrite latest = LastWrite.of(history.latestOr(version), winner);
      put(name, value, new FieldHistory(latest, true, List.of()));
    } else if (loses(name, version, LastWrite::over)) {
      return true;
    } else {
      FieldHistory next = history.setBy(LastWrite.of(version, winner));
      put(name, next.addTo(value, sums), next);
    }
    return false;
  }

  private boolean increment(String name, BsonValue amount, Version version, boolean afterRead) {
    FieldHistory history = book.of(name);
    LastWrite set = history.set();
    boolean follows = afterRead || history.afterRead();
    boolean wasDeletedSince =
        !afterRead && follows && book.deleted != null && book.deleted.beats(version);
    if (wasDeletedSince || (!follows && loses(name, version, LastWrite::overIncrement))) {
      return true;
    }
    BsonValue sum = sums.add(Objects.requireNonNull(fields).get(name), amount);
    Version effective = follows && set != null ? version.orLater(set.version()) : version;
    put(name, sum, history.plus(effective, amount, sums));
    return false;
  }

  /** Whether a write loses to what holds the field, which then remembers it. */
  private boolean loses(
      String name, Version version, BiFunction<LastWrite, Version, LastWrite> remember) {
    LastWrite winner = book.winnerOf(name);
    if (winner == null || !winner.beats(version)) {
      book.checkIsNotForgotten(name, version);
      return false;
    }
    FieldHistory history = book.of(name);
    if (history.set() == null) {
      noteDelete(remember.apply(winner, version));
    } else {
      record(name, history.withSet(remember.apply(winner, version)));
    }
    return true;
  }

  /** Removes what is older than the delete. The document stays if a newer write came first. */
  private boolean delete(DocKey through, Version version) {
    LastWrite earlier = book.deleted;
    boolean outdated = earlier != null && earlier.beats(version);
    boolean keepsFields = fields != null && removeOlderFields(through, version);
    LastWrite known = Objects.requireNonNullElse(book.deleted, LastWrite.of(version, null));
    LastWrite last = outdated ? known.over(version) : LastWrite.of(version, known);
    noteDelete(last);
    LastWrite made = book.of(Target.ID).set();
    if (keepsFields || (made != null && made.outlastsAll(last))) {
      return true;
    }
    if (book.fields.values().stream()
        .map(FieldHistory::set)
        .anyMatch(set -> set != null && set.outlasts(last.version()))) {
      throw LastWrite.contradiction();
    }
    if (fields != null) {
      deleteAll(last.version());
    }
    return outdated;
  }

  /** Says whether a field is left, beside those of the id. */
  private boolean removeOlderFields(DocKey through, Version version) {
    BsonDocument document = Objects.requireNonNull(fields);
    List<String> names =
        Stream.concat(document.keySet().stream(), book.fields.keySet().stream())
            .distinct()
            .filter(name -> !name.equals(Target.ID) && !through.target().holdsId(name))
            .toList();
    names.forEach(name -> set(name, null, version, false));
    return names.stream().anyMatch(document::containsKey);
  }

  private boolean deleteAll(Version version) {
    LastWrite delete = LastWrite.of(version, book.deleted);
    for (FieldHistory history : book.fields.values()) {
      delete = delete.over(history.set());
    }
    noteDelete(delete);
    changed = true;
    fields = null;
    book.fields.clear();
    return false;
  }

  private Version latestOr(Version version) {
    Version latest =
        book.deleted == null ? version : FieldHistory.of(book.deleted).latestOr(version);
    for (FieldHistory history : book.fields.values()) {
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
    book.fields.put(name, history);
    changed = true;
  }

  private void record(String name, FieldHistory history) {
    changed |= !history.equals(book.fields.put(name, history));
  }

  private void noteDelete(LastWrite delete) {
    changed |= !delete.equals(book.deleted);
    book.deleted = delete;
  }
}
