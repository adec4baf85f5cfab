package dev.mailroom.pipeline;

import java.util.Objects;
import org.bson.BsonDocument;
import org.bson.BsonValue;
import org.jspecify.annotations.Nullable;

/**
 * What an expression sees: the document, and the variables around it, innermost first.
 *
 * @param value the innermost variable
 */
record Scope(BsonDocument root, Budget budget, BsonValue value, @Nullable Scope outer) {
  Scope(BsonDocument root, Budget budget) {
    this(root, budget, root, null);
  }

  Scope with(BsonValue variable) {
    return new Scope(root, budget, variable, this);
  }

  BsonValue variable(int depth) {
    return depth == 0 ? value : Objects.requireNonNull(outer).variable(depth - 1);
  }
}
