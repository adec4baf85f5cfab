package dev.mailroom.store.spi;

import java.util.List;
import org.bson.BsonDocument;

/** An aggregation pipeline that is ready to run. It must be thread-safe. */
@FunctionalInterface
public interface Pipeline {
  /** Returns the results for one document. It must not change it, but may share its parts. */
  List<BsonDocument> run(BsonDocument document);

  /** Returns true only if it is known to read no collection, as {@code $lookup} would. */
  default boolean readsOnlyItsInput() {
    return false;
  }
}
