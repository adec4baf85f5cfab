package dev.mailroom.pipeline.internal.operators;

import dev.mailroom.pipeline.internal.EvaluationFailure;
import dev.mailroom.pipeline.internal.Expression;
import dev.mailroom.pipeline.internal.Expression.Constant;
import dev.mailroom.pipeline.internal.NeedsServer;
import dev.mailroom.pipeline.internal.Types;
import dev.mailroom.pipeline.internal.WorkBudget;
import java.util.Collections;
import java.util.List;
import java.util.stream.IntStream;
import org.bson.BsonArray;
import org.bson.BsonBoolean;
import org.bson.BsonInt32;
import org.bson.BsonValue;

/** The array operators, except those in {@link LoopOperators}. */
final class ArrayOperators {
  private ArrayOperators() {}

  static void addTo(Operators table) {
    table.unary("$size", value -> new BsonInt32(Types.array(value).size()));
    table.unary("$isArray", value -> BsonBoolean.valueOf(value.isArray()));
    table.binaryOrNull(
        "$arrayElemAt", (array, index) -> at(Types.array(array), Types.integer(index)));
    table.unaryOrNull("$first", array -> at(Types.array(array), 0));
    table.unaryOrNull("$last", array -> at(Types.array(array), -1));
    table.unaryOrNull("$reverseArray", ArrayOperators::reverse);
    table.untilNull("$concatArrays", Types::array, ArrayOperators::concat);
    table.add("$in", 2, 2, ArrayOperators::contains);
    table.add("$indexOfArray", ArrayOperators::indexOf);
    table.add("$slice", ArrayOperators::slice);
    table.add("$range", 2, 3, ArrayOperators::range);
    table.unary(
        "$anyElementTrue",
        array -> BsonBoolean.valueOf(Types.array(array).stream().anyMatch(Types::isTrue)));
    table.unary(
        "$allElementsTrue",
        array -> BsonBoolean.valueOf(Types.array(array).stream().allMatch(Types::isTrue)));
  }

  private static BsonValue at(BsonArray array, int index) {
    int position = index < 0 ? array.size() + index : index;
    return (position >= 0 && position < array.size()) ? array.get(position) : Types.MISSING;
  }

  private static BsonValue reverse(BsonValue array) {
    BsonArray reversed = new BsonArray(Types.array(array));
    Collections.reverse(reversed);
    return reversed;
  }

  private static BsonValue concat(List<BsonValue> arrays, WorkBudget budget) {
    long size = arrays.stream().mapToLong(array -> array.asArray().size()).sum();
    budget.allow(size * WorkBudget.VALUE_BYTES);
    budget.spend(size);
    BsonArray all = new BsonArray((int) size);
    arrays.forEach(array -> all.addAll(array.asArray()));
    return all;
  }

  private static BsonValue contains(List<BsonValue> values, WorkBudget budget) {
    BsonArray array = Types.array(values.get(1));
    return BsonBoolean.valueOf(find(array, values.get(0), 0, Integer.MAX_VALUE, budget) >= 0);
  }

  private static int find(
      BsonArray array, BsonValue wanted, int start, int end, WorkBudget budget) {
    budget.spend(array.size());
    return IntStream.range(start, Math.min(end, array.size()))
        .filter(i -> Types.compare(array.get(i), wanted) == 0)
        .findFirst()
        .orElse(-1);
  }

  private static Expression indexOf(OperatorCall call) {
    List<Expression> operands = call.list(2, 4);
    Expression first = operands.get(0);
    if (first instanceof Constant constant && !constant.value().isArray()) {
      throw new NeedsServer("$indexOfArray on a constant that is no array");
    }
    return first.unlessNull(
        (input, scope) -> {
          BsonArray array = Types.array(input);
          int start = operands.size() > 2 ? Types.notNegative(operands.get(2).evaluate(scope)) : 0;
          int end =
              operands.size() > 3
                  ? Types.notNegative(operands.get(3).evaluate(scope))
                  : Integer.MAX_VALUE;
          return new BsonInt32(
              find(array, operands.get(1).evaluate(scope), start, end, scope.budget()));
        });
  }

  private static Expression slice(OperatorCall call) {
    List<Expression> operands = call.list(2, 3);
    return scope -> {
      BsonValue input = operands.get(0).evaluate(scope);
      BsonValue second = operands.get(1).evaluate(scope);
      if (Types.isNullish(input) || Types.isNullish(second)) {
        return Types.NULL;
      }
      int size = Types.array(input).size();
      long position = Types.integer(second);
      long fromTheFront = operands.size() == 2 ? 0 : Math.min(size, position);
      long start = position < 0 ? Math.max(0, size + position) : fromTheFront;
      long count = Math.abs(position);
      if (operands.size() == 3) {
        BsonValue third = operands.get(2).evaluate(scope);
        if (Types.isNullish(third)) {
          return Types.NULL;
        }
        count = Types.integer(third);
        if (count <= 0) {
          throw new EvaluationFailure("needs a count above zero");
        }
      }
      scope.budget().spend(size);
      return new BsonArray(
          input.asArray().subList((int) start, (int) Math.min(size, start + count)));
    };
  }

  private static BsonValue range(List<BsonValue> values, WorkBudget budget) {
    long start = Types.integer(values.get(0));
    long end = Types.integer(values.get(1));
    long step = values.size() == 3 ? Types.integer(values.get(2)) : 1;
    if (step == 0) {
      throw new EvaluationFailure("needs a step that is not zero");
    }
    long count = Math.max(0, (end - start) / step);
    budget.allow(count * WorkBudget.VALUE_BYTES);
    budget.spend(count);
    BsonArray numbers = new BsonArray();
    for (long number = start; step > 0 ? number < end : number > end; number += step) {
      numbers.add(new BsonInt32((int) number));
    }
    return numbers;
  }
}
