package dev.mailroom.store.internal.bson;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.mailroom.Reject;
import java.math.BigDecimal;
import org.bson.BsonBinary;
import org.bson.BsonValue;

/**
 * Carries numbers of 35 to 38 digits, which DynamoDB can hold and BSON cannot. In memory such a
 * number is its digits in a binary value of a private subtype. That form is never stored.
 */
public final class WideNumbers {
  private static final byte SUBTYPE = (byte) 0xD8;
  private static final String PREFIX = "mailroom number ";
  private static final int BSON_DIGITS = 34;
  private static final int MAX_DIGITS = 38;

  private WideNumbers() {}

  /** Returns the narrowest value that holds the number exactly, or throws {@link Reject}. */
  public static BsonValue narrowest(BigDecimal number) {
    BigDecimal bare = number.stripTrailingZeros();
    if (bare.precision() > MAX_DIGITS) {
      throw new Reject("a number has more than DynamoDB's " + MAX_DIGITS + " digits");
    }
    if (isTooWideForBson(bare)) {
      return new BsonBinary(SUBTYPE, (PREFIX + bare).getBytes(UTF_8));
    }
    return bare.scale() <= 0 && bare.scale() > -BSON_DIGITS
        ? JsonToBson.integer(bare.toBigInteger())
        : JsonToBson.decimal(bare);
  }

  public static boolean isTooWideForBson(BigDecimal number) {
    return number.precision() > BSON_DIGITS;
  }

  static boolean isWide(BsonValue value) {
    return value instanceof BsonBinary binary
        && binary.getType() == SUBTYPE
        && text(binary).startsWith(PREFIX);
  }

  static BigDecimal valueOf(BsonValue wide) {
    return new BigDecimal(text(wide.asBinary()).substring(PREFIX.length()));
  }

  private static String text(BsonBinary binary) {
    return new String(binary.getData(), UTF_8);
  }
}
