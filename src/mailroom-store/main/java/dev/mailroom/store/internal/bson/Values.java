package dev.mailroom.store.internal.bson;

import java.math.BigDecimal;
import org.bson.BsonDocument;
import org.bson.BsonValue;
import org.bson.types.Decimal128;

/** Compares BSON values as MongoDB does. */
public final class Values {
  private Values() {}

  /** Returns whether the value is an int, long, double, decimal or one of {@link WideNumbers}. */
  public static boolean isNumber(BsonValue value) {
    return value.isNumber() || value.isDecimal128() || WideNumbers.isWide(value);
  }

  /** Returns whether the value is a number other than NaN or an infinity. */
  public static boolean isFinite(BsonValue value) {
    return value.isDecimal128()
        ? value.asDecimal128().getValue().isFinite()
        : isNumber(value) && Double.isFinite(toDouble(value));
  }

  /** Returns the exact value of a finite number. */
  public static BigDecimal exact(BsonValue number) {
    if (WideNumbers.isWide(number)) {
      return WideNumbers.valueOf(number);
    }
    if (number.isDecimal128()) {
      Decimal128 decimal = number.asDecimal128().getValue();
      // bigDecimalValue() throws for a negative zero.
      return new BigDecimal(decimal.toString());
    }
    return number.isDouble()
        ? new BigDecimal(number.asDouble().getValue())
        : BigDecimal.valueOf(number.asNumber().longValue());
  }

  /** Returns a finite number as it is printed, so the double 0.1 becomes exactly 0.1. */
  public static BigDecimal decimal(BsonValue number) {
    return number.isDouble() ? BigDecimal.valueOf(number.asDouble().getValue()) : exact(number);
  }

  /** Orders numbers of any type by value, with NaN below all others. */
  public static int compareNumbers(BsonValue a, BsonValue b) {
    if (isWhole(a) && isWhole(b)) {
      return Long.compare(a.asNumber().longValue(), b.asNumber().longValue());
    }
    return isFinite(a) && isFinite(b)
        ? exact(a).compareTo(exact(b))
        : Integer.compare(rank(a), rank(b));
  }

  public static boolean isWhole(BsonValue value) {
    return value.isInt32() || value.isInt64();
  }

  public static boolean isNaN(BsonValue value) {
    return isNumber(value) && Double.isNaN(toDouble(value));
  }

  private static int rank(BsonValue number) {
    if (isFinite(number)) {
      return 0;
    }
    return isNaN(number) ? -2 : (int) Math.signum(toDouble(number));
  }

  public static double toDouble(BsonValue number) {
    if (WideNumbers.isWide(number)) {
      return WideNumbers.valueOf(number).doubleValue();
    }
    return number.isDecimal128()
        ? number.asDecimal128().doubleValue()
        : number.asNumber().doubleValue();
  }

  /** Orders text by its UTF-8 bytes, which differs from {@link String#compareTo} above U+D7FF. */
  public static int compareText(String a, String b) {
    int shorter = Math.min(a.length(), b.length());
    for (int i = 0; i < shorter; i++) {
      if (a.charAt(i) != b.charAt(i)) {
        return Integer.compare(a.codePointAt(i), b.codePointAt(i));
      }
    }
    return Integer.compare(a.length(), b.length());
  }

  /** Returns a shallow copy. */
  public static BsonDocument copyOf(BsonDocument document) {
    BsonDocument copy = new BsonDocument();
    copy.putAll(document);
    return copy;
  }
}
