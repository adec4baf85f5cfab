package dev.mailroom.pipeline.internal.operators;

import dev.mailroom.pipeline.internal.NeedsServer;
import dev.mailroom.pipeline.internal.Numbers;
import dev.mailroom.pipeline.internal.Types;
import dev.mailroom.store.internal.bson.Values;
import java.math.BigDecimal;
import java.util.List;
import java.util.function.Function;
import java.util.stream.Stream;
import org.bson.BsonDouble;
import org.bson.BsonValue;

/** The accumulators that also work as expressions: over one array, or over several operands. */
final class SummaryOperators {
  private SummaryOperators() {}

  static void addTo(Operators table) {
    add(table, "$sum", values -> sum(numbers(values)));
    add(table, "$avg", values -> average(numbers(values)));
    add(table, "$min", values -> extreme(values, -1));
    add(table, "$max", values -> extreme(values, 1));
  }

  /** Adds an operator that treats a single array operand as the list of its elements. */
  static void add(Operators table, String name, Function<List<BsonValue>, BsonValue> summary) {
    table.add(
        name,
        0,
        Integer.MAX_VALUE,
        (values, budget) -> {
          List<BsonValue> all =
              (values.size() == 1 && values.get(0).isArray()) ? values.get(0).asArray() : values;
          budget.spend(all.size());
          return summary.apply(all);
        });
  }

  private static List<BsonValue> numbers(List<BsonValue> values) {
    return values.stream().filter(Values::isNumber).toList();
  }

  private static BsonValue sum(List<BsonValue> numbers) {
    if (numbers.stream().anyMatch(BsonValue::isDecimal128)) {
      return Numbers.decimal(sumOfDecimals(numbers), false);
    }
    if (!numbers.stream().allMatch(Values::isFinite)) {
      Stream<BsonValue> notFinite = numbers.stream().filter(number -> !Values.isFinite(number));
      return new BsonDouble(notFinite.mapToDouble(Values::toDouble).reduce(0, Double::sum));
    }
    BigDecimal exact = exactSum(numbers.stream());
    if (numbers.stream().allMatch(Values::isWhole)
        && exact.toBigInteger().bitLength() < Long.SIZE) {
      return Numbers.whole(exact.longValue(), numbers.stream().allMatch(BsonValue::isInt32));
    }
    checkSpread(numbers);
    return new BsonDouble(Double.parseDouble(exact.toString()));
  }

  /** MongoDB sums doubles with 106 bits, which is exact unless their magnitudes differ widely. */
  private static void checkSpread(List<BsonValue> numbers) {
    var exponents =
        numbers.stream()
            .filter(number -> !Numbers.isZero(number))
            .mapToInt(number -> Math.getExponent(Values.toDouble(number)))
            .summaryStatistics();
    if (exponents.getCount() > 0
        && (exponents.getMax() > 1000
            || (exponents.getCount() > 2 && exponents.getMax() - exponents.getMin() > 40))) {
      throw new NeedsServer("a sum of doubles of very different sizes");
    }
  }

  /** MongoDB sums the decimals separately, rounding at each step, and adds the integers last. */
  private static BigDecimal sumOfDecimals(List<BsonValue> numbers) {
    if (numbers.stream().anyMatch(BsonValue::isDouble) || hasLongAsLargeAs(0x1p50, numbers)) {
      throw new NeedsServer("a sum of decimals with doubles or huge longs");
    }
    BigDecimal decimals =
        numbers.stream()
            .filter(BsonValue::isDecimal128)
            .map(Numbers::toDecimal)
            .reduce(BigDecimal.ZERO, (a, b) -> a.add(b, Numbers.DIGITS));
    return decimals.add(exactSum(numbers.stream().filter(Values::isWhole)), Numbers.DIGITS);
  }

  private static BigDecimal exactSum(Stream<BsonValue> numbers) {
    return numbers.map(Values::exact).reduce(BigDecimal.ZERO, BigDecimal::add);
  }

  private static boolean hasLongAsLargeAs(double size, List<BsonValue> numbers) {
    return numbers.stream()
        .anyMatch(one -> one.isInt64() && Math.abs(Values.toDouble(one)) >= size);
  }

  private static BsonValue average(List<BsonValue> numbers) {
    if (numbers.isEmpty()) {
      return Types.NULL;
    }
    if (hasLongAsLargeAs(0x1p53, numbers)) {
      throw new NeedsServer("an average of longs that no double holds");
    }
    BsonValue sum = sum(numbers);
    BigDecimal count = BigDecimal.valueOf(numbers.size());
    return sum.isDecimal128()
        ? Numbers.decimal(Values.exact(sum).divide(count, Numbers.DIGITS), false)
        : new BsonDouble(Values.toDouble(sum) / numbers.size());
  }

  private static BsonValue extreme(List<BsonValue> values, int sign) {
    BsonValue best = Types.NULL;
    for (BsonValue value : values) {
      if (!Types.isNullish(value) && (best.isNull() || Types.compare(value, best) * sign > 0)) {
        best = value;
      }
    }
    return best;
  }
}
