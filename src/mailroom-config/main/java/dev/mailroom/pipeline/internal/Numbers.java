package dev.mailroom.pipeline.internal;

import dev.mailroom.store.internal.bson.Values;
import java.math.BigDecimal;
import java.math.MathContext;
import java.math.RoundingMode;
import java.util.Locale;
import org.bson.BsonDecimal128;
import org.bson.BsonInt32;
import org.bson.BsonInt64;
import org.bson.BsonValue;
import org.bson.types.Decimal128;

/** Converts between int, long, double and decimal as MongoDB does. */
public final class Numbers {
  public static final MathContext DIGITS = MathContext.DECIMAL128;

  /** This scale is well inside a decimal's range, so nothing is clamped or underflows. */
  private static final int LARGEST_SCALE = 6000;

  private Numbers() {}

  public static BsonValue check(BsonValue value) {
    if (!Values.isNumber(value)) {
      throw EvaluationFailure.needs("a number", value);
    }
    return value;
  }

  /** Returns an int if the operands were ints and the number fits, and otherwise a long. */
  public static BsonValue whole(long number, boolean fromInts) {
    return (fromInts && number == (int) number)
        ? new BsonInt32((int) number)
        : new BsonInt64(number);
  }

  public static boolean isZero(BsonValue number) {
    return !Types.isTrue(number);
  }

  public static boolean isNegative(BsonValue number) {
    return number.isDecimal128()
        ? number.asDecimal128().getValue().isNegative()
        : Math.copySign(1, Values.toDouble(number)) < 0;
  }

  /** Converts a number for decimal arithmetic. MongoDB gives a double exactly 15 digits there. */
  public static BigDecimal toDecimal(BsonValue number) {
    if (!Values.isFinite(number) || (isZero(number) && isNegative(number))) {
      throw new NeedsServer("NaN, an infinity or -0 as a decimal");
    }
    BigDecimal exact = Values.exact(number);
    if (!number.isDouble() || exact.signum() == 0) {
      return exact;
    }
    BigDecimal rounded = exact.round(new MathContext(15, RoundingMode.HALF_EVEN));
    return rounded.setScale(rounded.scale() + 15 - rounded.precision(), RoundingMode.UNNECESSARY);
  }

  /** Returns a decimal. {@link BigDecimal} has no -0, so the caller passes the sign of a zero. */
  public static BsonValue decimal(BigDecimal number, boolean negativeIfZero) {
    if (Math.abs(number.scale()) > LARGEST_SCALE || number.precision() > DIGITS.getPrecision()) {
      throw new NeedsServer("a decimal at the end of its range");
    }
    return new BsonDecimal128(
        (number.signum() == 0 && negativeIfZero)
            ? Decimal128.parse("-" + number)
            : new Decimal128(number));
  }

  /** Returns the shortest text that parses to the double, with an exponent outside [1e-4, 1e16). */
  public static String toText(double number) {
    if (!Double.isFinite(number) || number == 0) {
      return Double.toString(number).replace(".0", "");
    }
    BigDecimal exact = new BigDecimal(number);
    BigDecimal shortest = exact;
    for (int digits = 1; digits <= 17; digits++) {
      shortest = exact.round(new MathContext(digits, RoundingMode.HALF_EVEN)).stripTrailingZeros();
      if (Double.parseDouble(shortest.toString()) == number) {
        break;
      }
    }
    int exponent = shortest.precision() - shortest.scale() - 1;
    if (exponent >= -4 && exponent < 16) {
      return shortest.toPlainString();
    }
    String mantissa = shortest.movePointLeft(exponent).stripTrailingZeros().toPlainString();
    return String.format(Locale.ROOT, "%se%+03d", mantissa, exponent);
  }
}
