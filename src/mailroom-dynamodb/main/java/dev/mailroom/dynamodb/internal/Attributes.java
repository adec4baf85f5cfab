package dev.mailroom.dynamodb.internal;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.mailroom.Reject;
import dev.mailroom.store.internal.bson.BsonToJson;
import dev.mailroom.store.internal.bson.Values;
import dev.mailroom.store.internal.bson.WideNumbers;
import java.math.BigDecimal;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.stream.Stream;
import org.bson.BsonArray;
import org.bson.BsonBinary;
import org.bson.BsonBoolean;
import org.bson.BsonDocument;
import org.bson.BsonNull;
import org.bson.BsonString;
import org.bson.BsonValue;
import software.amazon.awssdk.core.SdkBytes;
import software.amazon.awssdk.services.dynamodb.model.AttributeValue;

/**
 * Converts between BSON and DynamoDB attributes. DynamoDB has one number type and no dates, so
 * dates and ObjectIds become text, and a fraction is read back as a decimal.
 */
public final class Attributes {
  static final int MAX_ITEM_BYTES = 400 * 1024;
  private static final int MAX_LEVELS = 32;
  private static final int LARGEST_EXPONENT = 125;
  private static final int SMALLEST_EXPONENT = -130;

  private Attributes() {}

  /** Converts a document, or throws {@link Reject} if DynamoDB cannot hold it. */
  public static Map<String, AttributeValue> toItem(BsonDocument document) {
    return toMap(document, 0);
  }

  static AttributeValue toAttribute(BsonValue value) {
    return toAttribute(value, 1);
  }

  /** Returns the value that a read gives after this one was written. */
  public static BsonValue asStored(BsonValue value) {
    return toBson(toAttribute(value));
  }

  public static BsonDocument toDocument(Map<String, AttributeValue> item) {
    BsonDocument document = new BsonDocument();
    item.forEach((name, value) -> document.put(name, toBson(value)));
    return document;
  }

  /** Returns the size that counts against DynamoDB's limits, rounded up a little. */
  static int bytes(Map<String, AttributeValue> item) {
    return item.entrySet().stream()
        .mapToInt(entry -> bytes(entry.getKey()) + bytes(entry.getValue()))
        .sum();
  }

  static int bytes(AttributeValue value) {
    return switch (value.type()) {
      case S -> bytes(value.s());
      case N -> value.n().length() / 2 + 2;
      case B -> value.b().asByteArrayUnsafe().length;
      case M -> 3 + value.m().size() + bytes(value.m());
      case L -> 3 + value.l().stream().mapToInt(element -> 1 + bytes(element)).sum();
      case SS -> value.ss().stream().mapToInt(Attributes::bytes).sum();
      case NS -> value.ns().stream().mapToInt(number -> number.length() / 2 + 2).sum();
      case BS -> value.bs().stream().mapToInt(one -> one.asByteArrayUnsafe().length).sum();
      default -> 1;
    };
  }

  static int bytes(String text) {
    return text.getBytes(UTF_8).length;
  }

  private static Map<String, AttributeValue> toMap(BsonDocument document, int level) {
    Map<String, AttributeValue> map = new LinkedHashMap<>();
    document.forEach((name, value) -> map.put(checkName(name), toAttribute(value, level + 1)));
    return map;
  }

  static String checkName(String name) {
    if (name.isEmpty()) {
      throw new Reject("a key is empty, which DynamoDB cannot store");
    }
    return name;
  }

  private static AttributeValue toAttribute(BsonValue value, int level) {
    if (level > MAX_LEVELS) {
      throw new Reject("a document nests deeper than DynamoDB's " + MAX_LEVELS + " levels");
    }
    if (Values.isNumber(value)) {
      return AttributeValue.fromN(number(value));
    }
    return switch (value.getBsonType()) {
      case DOCUMENT -> AttributeValue.fromM(toMap(value.asDocument(), level));
      case ARRAY ->
          AttributeValue.fromL(
              value.asArray().stream().map(element -> toAttribute(element, level + 1)).toList());
      case STRING -> AttributeValue.fromS(value.asString().getValue());
      case BOOLEAN -> AttributeValue.fromBool(value.asBoolean().getValue());
      case NULL -> AttributeValue.fromNul(true);
      case BINARY -> AttributeValue.fromB(SdkBytes.fromByteArray(value.asBinary().getData()));
      default -> AttributeValue.fromS(BsonToJson.plain(value));
    };
  }

  private static String number(BsonValue value) {
    BigDecimal number = Values.isFinite(value) ? Values.decimal(value).stripTrailingZeros() : null;
    int exponent = number == null ? Integer.MAX_VALUE : number.precision() - number.scale() - 1;
    if (number == null || exponent > LARGEST_EXPONENT || exponent < SMALLEST_EXPONENT) {
      throw new Reject("a number is outside DynamoDB's range of 1e-130 to 1e126");
    }
    return Math.abs(exponent) < 38 ? number.toPlainString() : number.toString();
  }

  /** Converts an attribute. Sets are sorted, because two reads of one item must be equal. */
  static BsonValue toBson(AttributeValue value) {
    return switch (value.type()) {
      case S -> new BsonString(value.s());
      case N -> WideNumbers.narrowest(new BigDecimal(value.n()));
      case B -> new BsonBinary(value.b().asByteArray());
      case BOOL -> BsonBoolean.valueOf(value.bool());
      case M -> toDocument(value.m());
      case L -> array(value.l().stream().map(Attributes::toBson));
      case SS -> array(value.ss().stream().sorted().map(BsonString::new));
      case NS ->
          array(value.ns().stream().map(BigDecimal::new).sorted().map(WideNumbers::narrowest));
      case BS -> {
        Stream<byte[]> elements = value.bs().stream().map(SdkBytes::asByteArray);
        yield array(elements.sorted(Arrays::compare).map(BsonBinary::new));
      }
      default -> BsonNull.VALUE;
    };
  }

  private static BsonArray array(Stream<? extends BsonValue> elements) {
    return new BsonArray(elements.toList());
  }
}
