package dev.mailroom.store.spi;

import dev.mailroom.Reject;
import dev.mailroom.store.internal.bson.JsonToBson;
import dev.mailroom.store.internal.bson.Values;
import dev.mailroom.store.internal.bson.WideNumbers;
import java.math.MathContext;
import org.bson.BsonDouble;
import org.bson.BsonInt32;
import org.bson.BsonInt64;
import org.bson.BsonValue;
import org.jspecify.annotations.Nullable;

/** How a store adds numbers. */
public enum NumberAddition {
  /** The sum has the wider of the two types, as with MongoDB's {@code $inc}. */
  TYPED,
  /** There is one number type, which is exact up to 38 digits, as in DynamoDB. */
  EXACT;

  public static NumberAddition of(InboxStore store) {
    return store.unwrap(DocumentStore.class).map(DocumentStore::numberAddition).orElse(TYPED);
  }

  public BsonValue add(@Nullable BsonValue value, BsonValue amount) {
    if (value == null) {
      return amount;
    }
    if (!Values.isFinite(value)) {
      throw new Reject("the field to increment holds something other than a number");
    }
    return this == EXACT
        ? WideNumbers.narrowest(Values.decimal(value).add(Values.decimal(amount)))
        : addTyped(value, amount);
  }

  private static BsonValue addTyped(BsonValue value, BsonValue amount) {
    if (value.isDecimal128() || amount.isDecimal128()) {
      return JsonToBson.decimal(
          Values.decimal(value).add(Values.decimal(amount), MathContext.DECIMAL128));
    }
    if (value.isDouble() || amount.isDouble()) {
      return new BsonDouble(value.asNumber().doubleValue() + amount.asNumber().doubleValue());
    }
    try {
      long sum = Math.addExact(value.asNumber().longValue(), amount.asNumber().longValue());
      return value.isInt32() && amount.isInt32() && sum == (int) sum
          ? new BsonInt32((int) sum)
          : new BsonInt64(sum);
    } catch (ArithmeticException e) {
      throw new Reject("an increment overflows a 64-bit integer");
    }
  }
}
