package dev.mailroom.store.spi;

import dev.mailroom.Outage;
import dev.mailroom.Reject;
import dev.mailroom.store.Changes;
import dev.mailroom.store.Store;
import java.util.List;
import java.util.Optional;
import java.util.function.BiConsumer;
import org.bson.BsonDocument;
import org.bson.BsonValue;

/**
 * A store that also holds documents, which {@link Changes} and routes read and write. Its {@link
 * #commit} must check {@link Commit#reads} and merge {@link Commit#writes} by version. It must keep
 * a tombstone for each deleted document, so that an older write cannot bring the document back.
 * {@code MemoryStore} is the shortest example.
 */
public interface DocumentStore extends InboxStore {
  /** Unwraps a store, or throws {@link IllegalArgumentException} if it holds no documents. */
  static DocumentStore of(Store store) {
    if (store instanceof DocumentStore itself) {
      return itself;
    }
    String problem = "this store holds no documents, so nothing can have a target";
    return store
        .unwrap(DocumentStore.class)
        .orElseThrow(() -> new IllegalArgumentException(problem));
  }

  /** Returns the target of this name for an inbox that gives it no docIdField. */
  default Target target(String name) {
    return Target.named(name);
  }

  /** Creates what a target needs, such as a unique index. The target's first use must do so too. */
  void prepare(Target target);

  /** Throws {@link Outage} if the target could not be written. It must change nothing. */
  default void verify(Target target) {}

  /** Returns the latest committed document, bookkeeping included. */
  Optional<BsonDocument> get(DocKey key);

  /**
   * Looks for a document on behalf of a person, who may guess the id's type wrongly. Unlike {@link
   * #get}, it creates nothing, and is empty for an id that the target cannot have.
   */
  default Optional<BsonDocument> peek(DocKey key) {
    try {
      return get(key);
    } catch (Reject unsuitableId) {
      return Optional.empty();
    }
  }

  /** Returns the tombstone that the last delete under this key left, if it is still kept. */
  Optional<BsonDocument> tombstone(DocKey key);

  /**
   * Passes on each document that has a key in this target, bookkeeping included, in any order. It
   * must hold only a page in memory, and the action must be able to commit. It may miss a document
   * that is created meanwhile.
   */
  void scan(Target target, BiConsumer<DocKey, BsonDocument> action);

  /** Returns text that is equal for two keys if they lead to the same stored document. */
  default String placeOf(DocKey key) {
    return key.digest();
  }

  /** Returns a value as {@link #get} would after a write, for a store that lacks some types. */
  default BsonValue asStored(BsonValue value) {
    return value;
  }

  /** Returns how the store adds numbers, which must match how it stores them. */
  default NumberAddition numberAddition() {
    return NumberAddition.TYPED;
  }

  @Override
  default List<String> create(List<Target> targets) {
    targets.forEach(this::prepare);
    return List.of();
  }
}
