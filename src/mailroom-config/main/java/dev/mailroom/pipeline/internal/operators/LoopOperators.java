package dev.mailroom.pipeline.internal.operators;

import dev.mailroom.pipeline.internal.Compiler;
import dev.mailroom.pipeline.internal.EvaluationFailure;
import dev.mailroom.pipeline.internal.Expression;
import dev.mailroom.pipeline.internal.Scope;
import dev.mailroom.pipeline.internal.Types;
import dev.mailroom.pipeline.internal.WorkBudget;
import dev.mailroom.store.spi.InvalidPipeline;
import java.util.function.BiFunction;
import java.util.function.Predicate;
import org.bson.BsonArray;
import org.bson.BsonValue;

/** The operators that evaluate an expression for each element of an array. */
final class LoopOperators {
  private LoopOperators() {}

  static void addTo(Operators table) {
    table.add("$map", LoopOperators::map);
    table.add("$filter", LoopOperators::filter);
    table.add("$reduce", LoopOperators::reduce);
  }

  private static Expression map(OperatorCall call) {
    Expression body = call.keys("input", "as", "in").compile(call.raw("in"), withElement(call));
    return over(
        call,
        (array, scope) -> {
          BsonArray results = new BsonArray(array.size());
          WorkBudget.Tally size = scope.budget().tally();
          for (BsonValue element : array) {
            BsonValue result = Types.orNull(body.evaluate(scope.with(element)));
            size.add(result);
            results.add(result);
          }
          return results;
        });
  }

  private static Expression filter(OperatorCall call) {
    Expression condition =
        call.keys("input", "as", "cond", "limit").compile(call.raw("cond"), withElement(call));
    Expression limit = call.get("limit", Types.NULL);
    return over(
        call,
        (array, scope) -> {
          if (array.isEmpty()) {
            return array;
          }
          BsonValue most = limit.evaluate(scope);
          int count = Types.isNullish(most) ? Integer.MAX_VALUE : Types.integer(most);
          if (count <= 0) {
            throw new EvaluationFailure("needs a limit above zero");
          }
          Predicate<BsonValue> keeps = one -> Types.isTrue(condition.evaluate(scope.with(one)));
          return new BsonArray(array.stream().filter(keeps).limit(count).toList());
        });
  }

  private static Expression reduce(OperatorCall call) {
    Expression initial = call.keys("input", "initialValue", "in").get("initialValue");
    Expression body = call.compile(call.raw("in"), call.compiler().with("this").with("value"));
    return over(
        call,
        (array, scope) -> {
          BsonValue value = initial.evaluate(scope);
          for (BsonValue element : array) {
            value = body.evaluate(scope.with(element).with(value));
            scope.budget().tally().add(value);
          }
          return value;
        });
  }

  private static Compiler withElement(OperatorCall call) {
    if (call.has("as") && !call.raw("as").isString()) {
      throw new InvalidPipeline("the \"as\" of " + call.name() + " must be a name");
    }
    return call.compiler().with(call.has("as") ? Types.text(call.raw("as")) : "this");
  }

  private static Expression over(OperatorCall call, BiFunction<BsonArray, Scope, BsonValue> loop) {
    Expression input = call.get("input");
    return input.unlessNull(
        (value, scope) -> {
          scope.budget().spend(Types.array(value).size());
          return loop.apply(value.asArray(), scope);
        });
  }
}
