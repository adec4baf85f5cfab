package dev.mailroom.store.spi;

import dev.mailroom.Outage;
import dev.mailroom.store.Changes;
import dev.mailroom.store.Store;
import java.util.List;
import java.util.Optional;
import org.bson.BsonDocument;

/** The second level of a store: the documents that {@link Changes} and routes read and write. */
public interface DocumentStore extends InboxStore {
  /** The store's documents, or {@link IllegalArgumentException} if it has none. */
  static DocumentStore of(Store store) {
    String problem = "this store holds no documents, so nothing can have a target";
    return store
        .unwrap(DocumentStore.class)
        .orElseThrow(() -> new IllegalArgumentException(problem));
  }

  /** Makes what a target needs, such as its unique index. A first use must do that too. */
  void prepare(Target target);

  /** Throws an {@link Outage} if the target could not be written. It changes nothing. */
  default void verify(Target target) {}

  /** The document as it is stored, bookkeeping included. */
  Optional<BsonDocument> get(DocKey key);

  /** How it adds numbers. */
  default NumberAddition sums() {
    return NumberAddition.TYPED;
  }

  @Override
  default List<String> create(List<Target> targets) {
    targets.forEach(this::prepare);
    return List.of();
  }
}
