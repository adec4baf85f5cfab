package dev.mailroom.store.spi;

import java.util.List;
import org.bson.BsonDocument;

/** An aggregation pipeline that is ready to run. It is safe across threads. */
@FunctionalInterface
public interface Pipeline {
  /** The results for one document. It is left unchanged, and the results may share its parts. */
  List<BsonDocument> run(BsonDocument document);
}
