package dev.mailroom.pipeline.internal.operators;

import dev.mailroom.pipeline.internal.Compiler;
import dev.mailroom.pipeline.internal.Expression;
import dev.mailroom.pipeline.internal.Expression.Constant;
import dev.mailroom.pipeline.internal.NeedsServer;
import dev.mailroom.pipeline.internal.Spelling;
import dev.mailroom.pipeline.internal.Types;
import dev.mailroom.store.spi.InvalidPipeline;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.bson.BsonValue;

/**
 * One use of an operator in a pipeline. The operator compiles its operands through this class.
 *
 * @param operands those compiled so far, so that the caller can tell if the call is constant
 */
public record OperatorCall(
    String name, BsonValue spec, Compiler compiler, List<Expression> operands) {
  public OperatorCall(String name, BsonValue spec, Compiler compiler) {
    this(name, spec, compiler, new ArrayList<>());
  }

  Expression compile(BsonValue operand) {
    return compile(operand, compiler);
  }

  Expression compile(BsonValue operand, Compiler inner) {
    Expression expression = inner.compile(operand);
    operands.add(expression);
    return expression;
  }

  /** Compiles a list of operands, or a single operand that is not in a list. */
  List<Expression> list(int least, int most) {
    List<BsonValue> specs = spec.isArray() ? spec.asArray() : List.of(spec);
    if (specs.size() < least || specs.size() > most) {
      String range = most == Integer.MAX_VALUE ? least + " or more" : least + " to " + most;
      String count = least == most ? "" + least : range;
      String noun = most == 1 ? " operand" : " operands";
      throw new InvalidPipeline(name + " takes " + count + noun + ", not " + specs.size());
    }
    return specs.stream().map(this::compile).toList();
  }

  List<Expression> list() {
    return list(0, Integer.MAX_VALUE);
  }

  /** Checks that the operand is an object with only these keys. Another key may need MongoDB. */
  public OperatorCall keys(String... known) {
    if (!spec.isDocument()) {
      throw new InvalidPipeline(name + " takes an object with " + String.join(", ", known));
    }
    for (String key : spec.asDocument().keySet()) {
      if (!List.of(known).contains(key)) {
        throw Spelling.unknown(key, List.of(known), name + " with " + key);
      }
    }
    return this;
  }

  boolean has(String key) {
    return spec.asDocument().containsKey(key);
  }

  public BsonValue raw(String key) {
    if (!has(key)) {
      throw new InvalidPipeline(name + " needs \"" + key + "\"");
    }
    return spec.asDocument().get(key, Types.MISSING);
  }

  public Expression get(String key) {
    return compile(raw(key));
  }

  /** Compiles an object that has exactly these keys, and returns its operands in that order. */
  List<Expression> getAll(String... keys) {
    return Stream.of(keys).map(keys(keys)::get).toList();
  }

  Expression get(String key, BsonValue otherwise) {
    return has(key) ? get(key) : new Constant(otherwise);
  }

  /** Returns an operand that must be constant text for the JVM to run the operator. */
  String text(String key) {
    if (get(key) instanceof Constant constant && constant.value().isString()) {
      return constant.value().asString().getValue();
    }
    throw new NeedsServer(name + " with a computed " + key);
  }
}
