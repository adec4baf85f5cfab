package dev.mailroom.store.internal.bson;

import com.fasterxml.jackson.core.JsonParseException;
import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonToken;
import dev.mailroom.Reject;
import dev.mailroom.internal.Json;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.math.MathContext;
import java.math.RoundingMode;
import org.bson.BsonArray;
import org.bson.BsonBinary;
import org.bson.BsonBoolean;
import org.bson.BsonDecimal128;
import org.bson.BsonDocument;
import org.bson.BsonDouble;
import org.bson.BsonInt32;
import org.bson.BsonInt64;
import org.bson.BsonNull;
import org.bson.BsonString;
import org.bson.BsonValue;
import org.bson.types.Decimal128;

/**
 * Parses plain JSON into BSON. Unlike the driver's parser, it never rounds a number and ignores
 * Extended JSON, so {@code {"$date": 1}} stays a document.
 */
public final class JsonToBson {
  /** A number this short, without an exponent, has at most the 15 digits that a double keeps. */
  private static final int ALWAYS_EXACT_LENGTH = 16;

  private JsonToBson() {}

  /** Reads a message's body, or throws {@link Reject}. */
  public static BsonDocument document(String body) {
    if (any(body) instanceof BsonDocument document) {
      return document;
    }
    throw new Reject("the body is not a JSON object");
  }

  /** Reads any JSON value, or throws {@link Reject}. */
  public static BsonValue any(String body) {
    try (JsonParser parser = Json.parser(Json.mapper(), body)) {
      try {
        parser.nextToken();
        BsonValue value = value(parser);
        if (parser.nextToken() != null) {
          throw new JsonParseException(parser, "more text follows the JSON value");
        }
        return value;
      } catch (IOException e) {
        throw Json.notJson(e, parser.currentLocation());
      }
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  /** Reads the value that starts at the parser's current token. */
  public static BsonValue value(JsonParser parser) throws IOException {
    JsonToken token = parser.currentToken();
    if (token == null) {
      throw new JsonParseException(parser, "there is no JSON value");
    }
    return switch (token) {
      case START_OBJECT -> object(parser);
      case START_ARRAY -> array(parser);
      case VALUE_STRING -> new BsonString(parser.getText());
      case VALUE_NUMBER_INT -> integer(parser);
      case VALUE_NUMBER_FLOAT ->
          parser.isNaN() ? new BsonDouble(parser.getDoubleValue()) : fraction(parser.getText());
      case VALUE_TRUE -> BsonBoolean.TRUE;
      case VALUE_FALSE -> BsonBoolean.FALSE;
      case VALUE_NULL -> BsonNull.VALUE;
      case VALUE_EMBEDDED_OBJECT ->
          parser.getEmbeddedObject() instanceof BsonValue ready
              ? ready
              : new BsonBinary(parser.getBinaryValue());
      default -> throw new JsonParseException(parser, "expected a JSON value");
    };
  }

  private static BsonDocument object(JsonParser parser) throws IOException {
    BsonDocument document = new BsonDocument();
    while (parser.nextToken() == JsonToken.FIELD_NAME) {
      String name = parser.currentName();
      parser.nextToken();
      if (document.put(name, value(parser)) != null) {
        throw new Reject("an object has the same key twice, and only one value could be kept");
      }
    }
    return document;
  }

  private static BsonArray array(JsonParser parser) throws IOException {
    BsonArray array = new BsonArray();
    while (parser.nextToken() != JsonToken.END_ARRAY) {
      array.add(value(parser));
    }
    return array;
  }

  private static BsonValue integer(JsonParser parser) throws IOException {
    return switch (parser.getNumberType()) {
      case INT -> new BsonInt32(parser.getIntValue());
      case LONG -> new BsonInt64(parser.getLongValue());
      default -> decimal(parser.getDecimalValue());
    };
  }

  /** Returns the number as the narrowest of an int, a long and a decimal that holds it. */
  public static BsonValue integer(BigInteger number) {
    if (number.bitLength() < Integer.SIZE) {
      return new BsonInt32(number.intValue());
    }
    return number.bitLength() < Long.SIZE
        ? new BsonInt64(number.longValue())
        : decimal(new BigDecimal(number));
  }

  /** Returns a double if that preserves the digits, and otherwise a decimal. */
  public static BsonValue fraction(String text) {
    double nearest = Double.parseDouble(text);
    if (text.length() <= ALWAYS_EXACT_LENGTH && text.indexOf('e') < 0 && text.indexOf('E') < 0) {
      return new BsonDouble(nearest);
    }
    BigDecimal exact;
    try {
      exact = new BigDecimal(text);
    } catch (NumberFormatException e) {
      throw tooPrecise();
    }
    MathContext digits = new MathContext(exact.precision(), RoundingMode.HALF_EVEN);
    boolean survives =
        Double.isFinite(nearest) && new BigDecimal(nearest).round(digits).compareTo(exact) == 0;
    return survives ? new BsonDouble(nearest) : decimal(exact);
  }

  /** Returns the number as a decimal, or throws {@link Reject} if that would round it. */
  public static BsonDecimal128 decimal(BigDecimal number) {
    // Decimal128 would try to pad or trim an absurd exponent digit by digit.
    if (Math.abs((long) number.scale()) > 7000) {
      throw tooPrecise();
    }
    try {
      return new BsonDecimal128(new Decimal128(number));
    } catch (NumberFormatException e) {
      throw tooPrecise();
    }
  }

  private static Reject tooPrecise() {
    return new Reject("a number has more than 34 digits or too large an exponent to be stored");
  }
}
