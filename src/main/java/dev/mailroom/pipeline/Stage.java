package dev.mailroom.pipeline;

import java.util.function.Consumer;
import org.bson.BsonDocument;

/** A compiled stage. It never changes a document, so its results may share the parts of one. */
@FunctionalInterface
interface Stage {
  /** Passes on each result for the scope's document. */
  void run(Scope scope, Consumer<BsonDocument> next);
}
