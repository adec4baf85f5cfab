package dev.mailroom.store;

import dev.mailroom.bson.FieldPaths;
import dev.mailroom.bson.ObjectIds;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import org.bson.BsonDocument;
import org.bson.BsonValue;
import org.jspecify.annotations.Nullable;

/**
 * One target document while writes are merged into it, so that it ends as if they had come in
 * version order. A write that follows a read of the document is the exception: its iterator has
 * seen everything so far, so it counts as the latest.
 */
public final class Draft {
  private final DocKey key;
  private final @Nullable BsonDocument stored;
  private final Bookkeeping book;
  private @Nullable BsonDocument fields;
  private boolean changed;

  /** A document as it is stored, or else the tombstone that its last delete left, if any. */
  Draft(DocKey key, @Nullable BsonDocument stored, @Nullable BsonDocument tombstone) {
    this.key = key;
    this.stored = stored;
    this.fields = stored == null ? null : Bookkeeping.without(stored);
    this.book =
        stored != null && stored.isDocument(Bookkeeping.FIELD)
            ? Bookkeeping.fromBson(stored.getDocument(Bookkeeping.FIELD))
            : new Bookkeeping();
    if (stored == null && tombstone != null) {
      book.deleted = Version.fromBson(tombstone);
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
    return fields().map(document -> document.append(Bookkeeping.FIELD, book.toBson()));
  }

  /** What to keep of a document that is gone, so that an older write cannot bring it back. */
  public Optional<BsonDocument> tombstone() {
    return Optional.ofNullable(fields == null ? book.deleted : null).map(Version::toBson);
  }

  boolean isChanged() {
    return changed;
  }

  /** Whether writing it locks a document under its key, which deleting a missing one does not. */
  boolean locksKey() {
    return changed && (stored != null || has(key));
  }

  /** A copy of the user's fields as they are now. */
  Optional<BsonDocument> fields() {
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

  void apply(Write write, boolean afterRead) {
    Version version = afterRead ? write.version().orLater(book.deleted) : write.version();
    if (version.isBefore(book.deleted)) {
      return;
    }
    if (write instanceof Write.Upsert upsert) {
      adoptStatedVersion(upsert.versionField());
      exist(write.key(), version);
      upsert.fields().forEach((name, value) -> set(write.key(), name, value, version, afterRead));
    } else if (write instanceof Write.Increment increment) {
      exist(write.key(), version);
      increment(increment.field(), increment.amount(), version, afterRead);
    } else if (write instanceof Write.Delete delete) {
      adoptStatedVersion(delete.versionField());
      delete(write.key(), afterRead ? latestOr(version) : version);
    }
  }

  /** Fields that Mailroom never wrote are as new as the document itself says. */
  private void adoptStatedVersion(@Nullable String versionField) {
    BsonDocument document = fields;
    if (document == null
        || versionField == null
        || book.fields.containsKey(FieldPaths.steps(versionField).get(0))) {
      return;
    }
    Version.statedBy(FieldPaths.at(document, versionField))
        .map(stated -> new History(stated, false, List.of()))
        .ifPresent(
            history -> document.keySet().forEach(name -> book.fields.putIfAbsent(name, history)));
  }

  /** Makes the document if need be. The history of {@code _id} is that of its existence. */
  private void exist(DocKey through, Version version) {
    if (fields == null) {
      fields = new BsonDocument();
      if (!through.target().isKeyedById()) {
        BsonValue oldId = stored == null ? null : stored.get(Target.ID);
        fields.put(Target.ID, oldId == null ? ObjectIds.next() : oldId);
      }
      through.putInto(fields);
    }
    if (!version.isBefore(book.of(Target.ID).set())) {
      record(Target.ID, History.NONE.setAt(version));
    }
  }

  private void set(
      DocKey through, String name, BsonValue value, Version version, boolean afterRead) {
    History history = book.of(name);
    if (name.equals(Target.ID) || through.target().docIdFields().contains(name)) {
      return;
    }
    if (afterRead) {
      put(name, value, new History(history.latestOr(version), true, List.of()));
    } else if (!version.isBefore(history.set())) {
      History next = history.setAt(version);
      put(name, next.addTo(value), next);
    }
  }

  private void increment(String name, BsonValue amount, Version version, boolean afterRead) {
    History history = book.of(name);
    if (afterRead || history.afterRead() || !version.isBefore(history.set())) {
      put(
          name,
          Sums.add(Objects.requireNonNull(fields).get(name), amount),
          history.plus(version.orLater(history.set()), amount));
    }
  }

  private void delete(DocKey through, Version version) {
    book.deleted = version;
    changed = true;
    if (fields == null || latestOr(version).equals(version)) {
      fields = null;
      book.fields.clear();
      return;
    }
    // Newer writes came first, so the document stays, with only what they wrote.
    for (String name : List.copyOf(fields.keySet())) {
      History history = book.of(name);
      if (!name.equals(Target.ID)
          && !through.target().holdsId(name)
          && !version.isBefore(history.set())) {
        History next = history.setAt(version);
        put(name, next.addTo(null), next);
      }
    }
  }

  private Version latestOr(Version version) {
    Version latest = version;
    for (History history : book.fields.values()) {
      latest = history.latestOr(latest);
    }
    return latest;
  }

  private void put(String name, @Nullable BsonValue value, History history) {
    BsonDocument document = Objects.requireNonNull(fields);
    if (value == null) {
      document.remove(name);
      book.fields.remove(name);
    } else {
      document.put(name, value);
      record(name, history);
    }
  }

  private void record(String name, History history) {
    book.fields.put(name, history);
    changed = true;
  }
}
