package dev.mailroom.pipeline.internal.stages;

import dev.mailroom.pipeline.internal.Scope;
import java.util.function.Consumer;
import org.bson.BsonDocument;

/** A compiled stage. It never changes its input, so its results may share parts with it. */
@FunctionalInterface
public interface Stage {
  /** Passes each result for the scope's document to {@code next}. */
  void run(Scope scope, Consumer<BsonDocument> next);
}
