package dev.mailroom.pipeline.internal;

import java.util.Objects;
import java.util.concurrent.atomic.AtomicBoolean;
import org.bson.BsonDocument;
import org.bson.BsonValue;
import org.jspecify.annotations.Nullable;

/**
 * What an expression sees: the document, and the variables around it, innermost first.
 *
 * @param orderMatters set once the outcome depends on the order in which MongoDB tests conditions
 * @param value the innermost variable
 */
public record Scope(
    BsonDocument root,
    WorkBudget budget,
    AtomicBoolean orderMatters,
    BsonValue value,
    @Nullable Scope outer) {
  Scope(BsonDocument root, WorkBudget budget, AtomicBoolean orderMatters) {
    this(root, budget, orderMatters, root, null);
  }

  public Scope(BsonDocument root, WorkBudget budget) {
    this(root, budget, new AtomicBoolean());
  }

  public Scope with(BsonValue variable) {
    return new Scope(root, budget, orderMatters, variable, this);
  }

  BsonValue variable(int depth) {
    return depth == 0 ? value : Objects.requireNonNull(outer).variable(depth - 1);
  }
}
