package dev.mailroom.pipeline.internal.operators;

import static dev.mailroom.pipeline.internal.Numbers.DIGITS;
import static dev.mailroom.pipeline.internal.Numbers.check;
import static dev.mailroom.pipeline.internal.Numbers.decimal;
import static dev.mailroom.pipeline.internal.Numbers.isNegative;
import static dev.mailroom.pipeline.internal.Numbers.toDecimal;
import static dev.mailroom.pipeline.internal.Numbers.whole;
import static dev.mailroom.store.internal.bson.Values.toDouble;

import dev.mailroom.pipeline.internal.EvaluationFailure;
import dev.mailroom.pipeline.internal.Expression;
import dev.mailroom.pipeline.internal.NeedsServer;
import dev.mailroom.pipeline.internal.Numbers;
import dev.mailroom.pipeline.internal.Types;
import dev.mailroom.store.internal.bson.Values;
import java.math.BigDecimal;
import java.math.RoundingMode;
import java.util.List;
import java.util.function.UnaryOperator;
import org.bson.BsonDateTime;
import org.bson.BsonDouble;
import org.bson.BsonInt32;
import org.bson.BsonInt64;
import org.bson.BsonValue;

/** Arithmetic and rounding. On overflow, an int becomes a long and a long becomes a double. */
final class ArithmeticOperators {
  private ArithmeticOperators() {}

  static void addTo(Operators table) {
    UnaryOperator<BsonValue> dateOrNumber = value -> value.isDateTime() ? value : check(value);
    table.untilNull("$add", dateOrNumber, (values, budget) -> add(values));
    table.untilNull("$multiply", Numbers::check, (values, budget) -> multiply(values));
    table.binaryOrNull("$subtract", ArithmeticOperators::subtract);
    table.binaryOrNull("$divide", (a, b) -> divide(check(a), divisor(b)));
    table.binaryOrNull("$mod", (a, b) -> mod(check(a), divisor(b)));
    table.unaryOrNull("$abs", value -> abs(check(value)));
    table.unaryOrNull("$ceil", value -> toWhole(check(value), RoundingMode.CEILING));
    table.unaryOrNull("$floor", value -> toWhole(check(value), RoundingMode.FLOOR));
    table.add("$round", call -> rounding(call, RoundingMode.HALF_EVEN));
    table.add("$trunc", call -> rounding(call, RoundingMode.DOWN));
  }

  private static BsonValue add(List<BsonValue> values) {
    if (values.stream().anyMatch(BsonValue::isDateTime)) {
      return addToDate(values);
    }
    BsonValue sum = new BsonInt32(0);
    boolean ints = true;
    for (BsonValue value : values) {
      ints &= value.isInt32();
      if (sum.isDecimal128() || value.isDecimal128()) {
        sum = decimal(toDecimal(sum).add(toDecimal(value), DIGITS), false);
      } else {
        try {
          sum =
              (sum.isDouble() || value.isDouble())
                  ? sumOfDoubles(sum, value)
                  : whole(Math.addExact(longOf(sum), longOf(value)), ints);
        } catch (ArithmeticException overflow) {
          sum = sumOfDoubles(sum, value);
        }
      }
    }
    return sum;
  }

  private static BsonValue sumOfDoubles(BsonValue a, BsonValue b) {
    return new BsonDouble(toDouble(a) + toDouble(b));
  }

  private static BsonValue addToDate(List<BsonValue> values) {
    if (values.stream().filter(BsonValue::isDateTime).count() > 1) {
      throw new EvaluationFailure("takes only one date");
    }
    return new BsonDateTime(values.stream().mapToLong(ArithmeticOperators::millis).sum());
  }

  /** Returns a date's time, or a whole number of milliseconds too small to overflow a date. */
  private static long millis(BsonValue value) {
    double number =
        value.isDateTime() ? (double) value.asDateTime().getValue() : toDouble(check(value));
    if (value.isDecimal128() || number != Math.rint(number) || Math.abs(number) > 1e15) {
      throw new NeedsServer("date arithmetic with a fraction, a decimal or a huge number");
    }
    return (long) number;
  }

  private static BsonValue multiply(List<BsonValue> values) {
    BsonValue product = new BsonInt32(1);
    // MongoDB keeps a double beside the exact product, and continues with it after an overflow.
    double approximate = 1;
    boolean ints = true;
    for (BsonValue value : values) {
      ints &= value.isInt32();
      approximate *= toDouble(value);
      if (product.isDecimal128() || value.isDecimal128()) {
        BigDecimal exact = toDecimal(product).multiply(toDecimal(value), DIGITS);
        product = decimal(exact, isNegative(product) != isNegative(value));
      } else {
        try {
          product =
              (product.isDouble() || value.isDouble())
                  ? new BsonDouble(approximate)
                  : whole(Math.multiplyExact(longOf(product), longOf(value)), ints);
        } catch (ArithmeticException overflow) {
          product = new BsonDouble(approximate);
        }
      }
    }
    return product;
  }

  private static BsonValue subtract(BsonValue a, BsonValue b) {
    if (a.isDateTime()) {
      long difference = millis(a) - millis(b);
      return b.isDateTime() ? new BsonInt64(difference) : new BsonDateTime(difference);
    }
    check(b);
    if (check(a).isDecimal128() || b.isDecimal128()) {
      return decimal(toDecimal(a).subtract(toDecimal(b), DIGITS), false);
    }
    try {
      if (!a.isDouble() && !b.isDouble()) {
        return whole(Math.subtractExact(longOf(a), longOf(b)), a.isInt32() && b.isInt32());
      }
    } catch (ArithmeticException overflow) {
      // MongoDB falls back to doubles.
    }
    return new BsonDouble(toDouble(a) - toDouble(b));
  }

  private static BsonValue divisor(BsonValue value) {
    if (Numbers.isZero(check(value))) {
      throw new EvaluationFailure("cannot divide by zero");
    }
    return value;
  }

  private static BsonValue divide(BsonValue a, BsonValue b) {
    return (a.isDecimal128() || b.isDecimal128())
        ? decimal(toDecimal(a).divide(toDecimal(b), DIGITS), isNegative(a) != isNegative(b))
        : new BsonDouble(toDouble(a) / toDouble(b));
  }

  private static BsonValue mod(BsonValue a, BsonValue b) {
    if (a.isDecimal128() || b.isDecimal128()) {
      BigDecimal x = toDecimal(a);
      BigDecimal y = toDecimal(b);
      int scale = Math.max(x.scale(), y.scale());
      return decimal(x.remainder(y).setScale(scale, RoundingMode.UNNECESSARY), isNegative(a));
    }
    return (a.isDouble() || b.isDouble())
        ? new BsonDouble(toDouble(a) % toDouble(b))
        : whole(longOf(a) % longOf(b), a.isInt32() && b.isInt32());
  }

  private static BsonValue abs(BsonValue number) {
    if (number.isDouble()) {
      return new BsonDouble(Math.abs(toDouble(number)));
    }
    if (number.isDecimal128()) {
      return decimal(toDecimal(number).abs(), false);
    }
    if (longOf(number) == Long.MIN_VALUE) {
      throw new EvaluationFailure("overflows");
    }
    return whole(Math.abs(longOf(number)), number.isInt32());
  }

  private static BsonValue toWhole(BsonValue number, RoundingMode mode) {
    if (number.isDouble()) {
      return new BsonDouble(
          mode == RoundingMode.FLOOR ? Math.floor(toDouble(number)) : Math.ceil(toDouble(number)));
    }
    return round(number, 0, mode);
  }

  private static Expression rounding(OperatorCall call, RoundingMode mode) {
    List<Expression> operands = call.list(1, 2);
    Expression first = operands.get(0);
    return first.unlessNull(
        (number, scope) -> {
          check(number);
          BsonValue place =
              operands.size() == 1 ? new BsonInt32(0) : operands.get(1).evaluate(scope);
          if (Types.isNullish(place)) {
            return Types.NULL;
          }
          int digits = Types.integer(place);
          if (digits < -20 || digits > 100) {
            throw new EvaluationFailure("takes a place from -20 to 100");
          }
          return round(number, digits, mode);
        });
  }

  private static BsonValue round(BsonValue number, int place, RoundingMode mode) {
    if (number.isDecimal128()) {
      return decimal(toDecimal(number).setScale(place, mode), isNegative(number));
    }
    if (!Values.isFinite(number) || (!number.isDouble() && place >= 0)) {
      return number;
    }
    BigDecimal rounded = Values.exact(number).round(DIGITS).setScale(place, mode);
    if (number.isDouble()) {
      return rounded.precision() > DIGITS.getPrecision()
          ? number
          : new BsonDouble(Math.copySign(Double.parseDouble(rounded.toString()), toDouble(number)));
    }
    if (number.isInt32() && rounded.toBigInteger().bitLength() >= Integer.SIZE) {
      throw new NeedsServer("rounding an int out of its range");
    }
    try {
      return whole(rounded.longValueExact(), number.isInt32());
    } catch (ArithmeticException overflow) {
      throw new EvaluationFailure("overflows");
    }
  }

  private static long longOf(BsonValue number) {
    return number.asNumber().longValue();
  }
}
