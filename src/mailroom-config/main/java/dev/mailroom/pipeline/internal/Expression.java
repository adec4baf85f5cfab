package dev.mailroom.pipeline.internal;

import java.util.function.BiFunction;
import org.bson.BsonValue;

/** A compiled aggregation expression. */
@FunctionalInterface
public interface Expression {
  /** Returns the value, which may be {@link Types#MISSING}. */
  BsonValue evaluate(Scope scope);

  /** Returns an expression that applies a function to this value, unless it is null or missing. */
  default Expression unlessNull(BiFunction<BsonValue, Scope, BsonValue> function) {
    return scope -> {
      BsonValue value = evaluate(scope);
      return Types.isNullish(value) ? Types.NULL : function.apply(value, scope);
    };
  }

  /** An expression that has the same value for every document. */
  record Constant(BsonValue value) implements Expression {
    @Override
    public BsonValue evaluate(Scope scope) {
      return value;
    }
  }
}
