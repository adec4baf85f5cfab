package dev.mailroom.pipeline.internal.stages;

import dev.mailroom.pipeline.internal.Scope;
import java.util.function.Consumer;
import org.bson.BsonDocument;

/** A compiled stage. It never changes a document, so its results may share the parts of one. */
@FunctionalInterface
public interface Stage {
  /** Passes on each result for the scope's document. */
  void run(Scope scope, Consumer<BsonDocument> next);
}
