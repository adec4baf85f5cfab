package dev.mailroom.pipeline.internal.operators;

import dev.mailroom.pipeline.internal.Compiler;
import dev.mailroom.pipeline.internal.EvaluationFailure;
import dev.mailroom.pipeline.internal.Expression;
import dev.mailroom.pipeline.internal.Expression.Constant;
import dev.mailroom.pipeline.internal.NeedsServer;
import dev.mailroom.pipeline.internal.Scope;
import dev.mailroom.pipeline.internal.Types;
import dev.mailroom.pipeline.internal.stages.Query;
import dev.mailroom.store.spi.InvalidPipeline;
import java.util.ArrayList;
import java.util.List;
import org.bson.BsonArray;
import org.bson.BsonBoolean;
import org.bson.BsonDocument;
import org.bson.BsonInt32;
import org.bson.BsonValue;

/** Literals, variables, conditionals, comparison and logic. */
final class LogicOperators {
  private LogicOperators() {}

  static void addTo(Operators table) {
    table.add("$literal", call -> new Constant(Types.checkKnown(call.spec())));
    table.add("$let", LogicOperators::let);
    table.add("$cond", LogicOperators::cond);
    table.add("$ifNull", LogicOperators::ifNull);
    table.add("$switch", LogicOperators::choose);
    table.add("$and", call -> shortCircuit(call, false));
    table.add("$or", call -> shortCircuit(call, true));
    table.unary("$not", value -> BsonBoolean.valueOf(!Types.isTrue(value)));
    table.binary("$cmp", (a, b) -> new BsonInt32(Integer.signum(Types.compare(a, b))));
    Query.COMPARISONS.forEach(
        (name, accepts) ->
            table.binary(name, (a, b) -> BsonBoolean.valueOf(accepts.test(Types.compare(a, b)))));
    table.binary("$ne", (a, b) -> BsonBoolean.valueOf(Types.compare(a, b) != 0));
  }

  private static Expression let(OperatorCall call) {
    if (!(call.keys("vars", "in").raw("vars") instanceof BsonDocument vars)) {
      throw new InvalidPipeline("the vars of $let must be an object");
    }
    List<Expression> values = vars.values().stream().map(call::compile).toList();
    Compiler inner = call.compiler();
    for (String name : vars.keySet()) {
      inner = inner.with(name);
    }
    Expression body = call.compile(call.raw("in"), inner);
    return scope -> {
      Scope bound = scope;
      for (Expression expression : values) {
        BsonValue value = expression.evaluate(scope);
        scope.budget().tally().add(value);
        bound = bound.with(value);
      }
      return body.evaluate(bound);
    };
  }

  private static Expression cond(OperatorCall call) {
    List<Expression> parts =
        call.spec().isDocument() ? call.getAll("if", "then", "else") : call.list(3, 3);
    return scope -> parts.get(Types.isTrue(parts.get(0).evaluate(scope)) ? 1 : 2).evaluate(scope);
  }

  private static Expression ifNull(OperatorCall call) {
    List<Expression> choices = call.list(2, Integer.MAX_VALUE);
    return scope -> {
      BsonValue value = Types.NULL;
      for (int i = 0; i < choices.size() && Types.isNullish(value); i++) {
        value = choices.get(i).evaluate(scope);
      }
      return value;
    };
  }

  private static Expression choose(OperatorCall call) {
    if (!(call.keys("branches", "default").raw("branches") instanceof BsonArray branches)
        || branches.isEmpty()) {
      throw new InvalidPipeline("the branches of $switch must be a list of one or more");
    }
    List<Expression> cases = new ArrayList<>();
    List<Expression> results = new ArrayList<>();
    for (BsonValue spec : branches) {
      OperatorCall branch =
          new OperatorCall("a branch of $switch", spec, call.compiler()).keys("case", "then");
      cases.add(call.compile(branch.raw("case")));
      results.add(call.compile(branch.raw("then")));
    }
    Expression otherwise = call.has("default") ? call.get("default") : null;
    if (otherwise == null && cases.stream().allMatch(Constant.class::isInstance)) {
      throw new NeedsServer("a $switch with constant cases and no default");
    }
    return scope -> {
      for (int i = 0; i < cases.size(); i++) {
        if (Types.isTrue(cases.get(i).evaluate(scope))) {
          return results.get(i).evaluate(scope);
        }
      }
      if (otherwise == null) {
        throw new EvaluationFailure("found no case that is true, and has no default");
      }
      return otherwise.evaluate(scope);
    };
  }

  /** A constant that decides the result wins in any position, so no other operand can fail. */
  private static Expression shortCircuit(OperatorCall call, boolean settling) {
    List<Expression> operands = call.list();
    for (Expression operand : operands) {
      if (operand instanceof Constant constant && Types.isTrue(constant.value()) == settling) {
        return new Constant(BsonBoolean.valueOf(settling));
      }
    }
    return scope ->
        BsonBoolean.valueOf(
            operands.stream().anyMatch(operand -> Types.isTrue(operand.evaluate(scope)) == settling)
                == settling);
  }
}
