package dev.mailroom.pipeline.internal.operators;

import dev.mailroom.pipeline.internal.Compiler;
import dev.mailroom.pipeline.internal.EvaluationFailure;
import dev.mailroom.pipeline.internal.Expression;
import dev.mailroom.pipeline.internal.NeedsServer;
import dev.mailroom.pipeline.internal.Numbers;
import dev.mailroom.pipeline.internal.Types;
import dev.mailroom.store.internal.bson.Values;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.time.ZoneOffset;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.UnaryOperator;
import java.util.regex.Pattern;
import org.bson.BsonBoolean;
import org.bson.BsonDateTime;
import org.bson.BsonDouble;
import org.bson.BsonInt32;
import org.bson.BsonInt64;
import org.bson.BsonObjectId;
import org.bson.BsonString;
import org.bson.BsonType;
import org.bson.BsonValue;
import org.bson.types.ObjectId;

/** {@code $type}, {@code $convert} and its shorthands. */
final class ConversionOperators {
  private static final Pattern INTEGER = Pattern.compile("[-+]?[0-9]+");
  private static final Pattern NUMBER =
      Pattern.compile("[-+]?([0-9]+\\.?[0-9]*|\\.[0-9]+)([eE][-+]?[0-9]{1,3})?");

  /** Matches text that is not a plain number, but that MongoDB's C library might parse as one. */
  private static final Pattern MAYBE_NUMBER =
      Pattern.compile("(?is)[-+]?(inf|infinity|s?nan(\\(.*)?|0x.*|[0-9.]+e[-+]?[0-9]*|\\.)");

  private static final Map<BsonType, UnaryOperator<BsonValue>> CONVERSIONS =
      Map.of(
          BsonType.BOOLEAN, value -> BsonBoolean.valueOf(Types.isTrue(value)),
          BsonType.INT32, value -> new BsonInt32((int) toWhole(value, Integer.SIZE)),
          BsonType.INT64, value -> new BsonInt64(toWhole(value, Long.SIZE)),
          BsonType.DOUBLE, value -> new BsonDouble(toDouble(value)),
          BsonType.DECIMAL128, ConversionOperators::toDecimal,
          BsonType.STRING, value -> new BsonString(toText(value)),
          BsonType.DATE_TIME, value -> new BsonDateTime(toDate(value)),
          BsonType.OBJECT_ID, ConversionOperators::toObjectId);

  private ConversionOperators() {}

  static void addTo(Operators table) {
    table.unary("$type", value -> new BsonString(Types.name(value)));
    table.unary("$isNumber", value -> BsonBoolean.valueOf(Values.isNumber(value)));
    table.add("$convert", ConversionOperators::convert);
    for (String type :
        List.of("bool", "int", "long", "double", "decimal", "string", "date", "objectId")) {
      String name = "$to" + Character.toUpperCase(type.charAt(0)) + type.substring(1);
      table.unaryOrNull(name, conversionTo(new BsonString(type)));
    }
  }

  private static UnaryOperator<BsonValue> conversionTo(BsonValue type) {
    return Types.named(type)
        .map(CONVERSIONS::get)
        .orElseThrow(() -> new NeedsServer("$convert to this type"));
  }

  private static Expression convert(OperatorCall call) {
    Expression input = call.keys("input", "to", "onError", "onNull").get("input");
    UnaryOperator<BsonValue> conversion = conversionTo(call.raw("to"));
    Expression onNull = call.get("onNull", Types.NULL);
    Optional<Expression> onError =
        call.has("onError") ? Optional.of(call.get("onError")) : Optional.empty();
    return scope -> {
      BsonValue value = input.evaluate(scope);
      if (Types.isNullish(value)) {
        return onNull.evaluate(scope);
      }
      try {
        return conversion.apply(value);
      } catch (EvaluationFailure e) {
        return onError.orElseThrow(() -> e).evaluate(scope);
      }
    };
  }

  private static long toWhole(BsonValue value, int bits) {
    BsonValue number = (value.isDateTime() && bits == Integer.SIZE) ? value : plain(value);
    BigInteger whole;
    String text = value.isString() ? Types.text(value) : "";
    if (INTEGER.matcher(text).matches() && text.length() < 1000) {
      whole = new BigInteger(text);
    } else if (Values.isFinite(number)) {
      whole = Values.exact(number).toBigInteger();
      // MongoDB checks a double's range before it drops the fraction.
      if (number.isDouble()
          && bits == Integer.SIZE
          && (number.asDouble().getValue() > Integer.MAX_VALUE
              || number.asDouble().getValue() < Integer.MIN_VALUE)) {
        throw new EvaluationFailure("overflows");
      }
    } else {
      throw cannotConvert(value);
    }
    if (whole.bitLength() >= bits) {
      throw new EvaluationFailure("overflows");
    }
    return whole.longValue();
  }

  private static double toDouble(BsonValue value) {
    if (!value.isString() && !value.isDecimal128()) {
      return Values.toDouble(number(value));
    }
    String text = value.isString() ? numberText(value) : value.asDecimal128().getValue().toString();
    double number = Double.parseDouble(text);
    if (!Double.isFinite(number)
        || (Math.abs(number) < Double.MIN_NORMAL && new BigDecimal(text).signum() != 0)) {
      throw new NeedsServer("a number outside the range of a double");
    }
    return number;
  }

  private static BsonValue toDecimal(BsonValue value) {
    if (value.isString()) {
      String text = numberText(value);
      return Numbers.decimal(new BigDecimal(text), text.startsWith("-"));
    }
    return value.isDecimal128() ? value : Numbers.decimal(Numbers.toDecimal(number(value)), false);
  }

  static String toText(BsonValue value) {
    return switch (value.getBsonType()) {
      case STRING -> value.asString().getValue();
      case INT32, INT64 -> String.valueOf(value.asNumber().longValue());
      case DOUBLE -> Numbers.toText(value.asDouble().getValue());
      case DECIMAL128 -> value.asDecimal128().getValue().toString();
      case BOOLEAN -> String.valueOf(value.asBoolean().getValue());
      case OBJECT_ID -> value.asObjectId().getValue().toHexString();
      case DATE_TIME -> DateText.ISO.format(Dates.at(value, ZoneOffset.UTC));
      default -> throw cannotConvert(value);
    };
  }

  private static long toDate(BsonValue value) {
    return switch (value.getBsonType()) {
      case INT64, DOUBLE, DECIMAL128 -> toWhole(value, Long.SIZE);
      case DATE_TIME, OBJECT_ID -> Dates.millis(value);
      case STRING -> DateText.parse(Types.text(value), Optional.empty());
      default -> throw cannotConvert(value);
    };
  }

  private static BsonValue toObjectId(BsonValue value) {
    if (value.isString() && ObjectId.isValid(Types.text(value))) {
      return new BsonObjectId(new ObjectId(Types.text(value)));
    }
    if (!value.isObjectId()) {
      throw cannotConvert(value);
    }
    return value;
  }

  /** Converts a boolean or a date to a number, and returns any other value unchanged. */
  private static BsonValue plain(BsonValue value) {
    if (value.isBoolean()) {
      return new BsonInt32(value.asBoolean().getValue() ? 1 : 0);
    }
    return value.isDateTime() ? new BsonInt64(value.asDateTime().getValue()) : value;
  }

  private static BsonValue number(BsonValue value) {
    if (!Values.isNumber(plain(value))) {
      throw cannotConvert(value);
    }
    return plain(value);
  }

  private static String numberText(BsonValue value) {
    String text = Types.text(value);
    if (text.length() < 100 && NUMBER.matcher(text).matches()) {
      return text;
    }
    if (text.length() >= 100 || text.contains("\0") || MAYBE_NUMBER.matcher(text).matches()) {
      throw new NeedsServer("an unusual form of number in a string");
    }
    throw cannotConvert(value);
  }

  private static EvaluationFailure cannotConvert(BsonValue value) {
    boolean extended = value.isDocument() && Compiler.isOperator(value.asDocument());
    String hint = extended ? "; events are plain JSON, not Extended JSON" : "";
    return new EvaluationFailure("cannot convert this " + Types.name(value) + hint);
  }
}
