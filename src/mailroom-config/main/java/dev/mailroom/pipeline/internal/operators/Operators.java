package dev.mailroom.pipeline.internal.operators;

import dev.mailroom.pipeline.internal.EvaluationFailure;
import dev.mailroom.pipeline.internal.Expression;
import dev.mailroom.pipeline.internal.NeedsServer;
import dev.mailroom.pipeline.internal.Spelling;
import dev.mailroom.pipeline.internal.Types;
import dev.mailroom.pipeline.internal.WorkBudget;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.BiFunction;
import java.util.function.BinaryOperator;
import java.util.function.Function;
import java.util.function.UnaryOperator;
import org.bson.BsonValue;

/** The table of the expression operators that run in the JVM. Each family adds its own. */
public final class Operators {
  private static final Operators ALL = new Operators();

  private final Map<String, Function<OperatorCall, Expression>> table = new TreeMap<>();

  private Operators() {
    LogicOperators.addTo(this);
    ArithmeticOperators.addTo(this);
    StringOperators.addTo(this);
    ArrayOperators.addTo(this);
    LoopOperators.addTo(this);
    SummaryOperators.addTo(this);
    ObjectOperators.addTo(this);
    ConversionOperators.addTo(this);
    DateOperators.addTo(this);
    CalendarOperators.addTo(this);
  }

  public static Set<String> names() {
    return ALL.table.keySet();
  }

  /** Turns one use of an operator into an expression. */
  public static Expression compile(OperatorCall call) {
    Function<OperatorCall, Expression> operator = ALL.table.get(call.name());
    if (operator == null) {
      throw Spelling.unknown(call.name(), names(), call.name());
    }
    return operator.apply(call);
  }

  void add(String name, Function<OperatorCall, Expression> operator) {
    table.put(name, operator);
  }

  /** Adds an operator that evaluates all its operands first. */
  void add(
      String name,
      int least,
      int most,
      BiFunction<List<BsonValue>, WorkBudget, BsonValue> function) {
    add(
        name,
        call -> {
          List<Expression> operands = call.list(least, most);
          return scope -> {
            List<BsonValue> values = new ArrayList<>(operands.size());
            operands.forEach(operand -> values.add(operand.evaluate(scope)));
            return function.apply(values, scope.budget());
          };
        });
  }

  void unary(String name, UnaryOperator<BsonValue> function) {
    add(name, 1, 1, (values, budget) -> function.apply(values.get(0)));
  }

  /** Adds a unary operator that returns null if its operand is null or missing. */
  void unaryOrNull(String name, UnaryOperator<BsonValue> function) {
    unary(name, value -> Types.isNullish(value) ? Types.NULL : function.apply(value));
  }

  void binary(String name, BinaryOperator<BsonValue> function) {
    add(name, 2, 2, (values, budget) -> function.apply(values.get(0), values.get(1)));
  }

  void binaryOrNull(String name, BinaryOperator<BsonValue> function) {
    binary(
        name,
        (a, b) -> (Types.isNullish(a) || Types.isNullish(b)) ? Types.NULL : function.apply(a, b));
  }

  /**
   * Adds an operator that evaluates its operands in order. It returns null at the first one that is
   * null or missing, without evaluating the rest.
   */
  void untilNull(
      String name,
      UnaryOperator<BsonValue> check,
      BiFunction<List<BsonValue>, WorkBudget, BsonValue> function) {
    add(
        name,
        call -> {
          List<Expression> operands = call.list();
          checkConstants(name, operands, check);
          return scope -> {
            List<BsonValue> values = new ArrayList<>(operands.size());
            for (Expression operand : operands) {
              BsonValue value = operand.evaluate(scope);
              if (Types.isNullish(value)) {
                // The operands before the null can still make the operator fail.
                var unused = function.apply(values, scope.budget());
                return Types.NULL;
              }
              values.add(check.apply(value));
            }
            return function.apply(values, scope.budget());
          };
        });
  }

  /** MongoDB may combine constant operands, and fail on one, before it sees a document. */
  private static void checkConstants(
      String name, List<Expression> operands, UnaryOperator<BsonValue> check) {
    try {
      int dates = 0;
      for (Expression operand : operands) {
        if (operand instanceof Expression.Constant constant && !Types.isNullish(constant.value())) {
          dates += check.apply(constant.value()).isDateTime() ? 1 : 0;
        }
      }
      if (dates > 1) {
        throw new EvaluationFailure("takes only one date");
      }
    } catch (EvaluationFailure e) {
      throw new NeedsServer("a constant that fails (" + e.in(name).getMessage() + ")");
    }
  }
}
