package dev.mailroom.pipeline.internal;

import org.bson.BsonValue;

/** A compiled aggregation expression. */
@FunctionalInterface
public interface Expression {
  /** The value, which may be {@link Types#MISSING}. */
  BsonValue evaluate(Scope scope);

  /** One that is the same for every document. */
  record Constant(BsonValue value) implements Expression {
    @Override
    public BsonValue evaluate(Scope scope) {
      return value;
    }
  }
}
