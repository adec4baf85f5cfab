package dev.mailroom.pipeline;

import dev.mailroom.bson.Values;
import java.util.EnumMap;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import org.bson.BsonArray;
import org.bson.BsonDocument;
import org.bson.BsonInt32;
import org.bson.BsonNull;
import org.bson.BsonString;
import org.bson.BsonType;
import org.bson.BsonUndefined;
import org.bson.BsonValue;

/** What every operator needs to know of values: their types, their truth and their order. */
final class Types {
  /** What a path gives where there is no field. It is never part of a document. */
  static final BsonValue MISSING = new BsonUndefined();

  static final BsonValue NULL = BsonNull.VALUE;

  /** MongoDB's names for the types, from the lowest in its order to the highest. */
  private static final Map<BsonType, String> NAMES = new LinkedHashMap<>();

  private static final Map<BsonType, Integer> RANKS = new EnumMap<>(BsonType.class);

  static {
    rank(Map.of(BsonType.UNDEFINED, "missing"));
    rank(Map.of(BsonType.NULL, "null"));
    rank(
        Map.of(
            BsonType.INT32,
            "int",
            BsonType.INT64,
            "long",
            BsonType.DOUBLE,
            "double",
            BsonType.DECIMAL128,
            "decimal"));
    rank(Map.of(BsonType.STRING, "string"));
    rank(Map.of(BsonType.DOCUMENT, "object"));
    rank(Map.of(BsonType.ARRAY, "array"));
    rank(Map.of(BsonType.OBJECT_ID, "objectId"));
    rank(Map.of(BsonType.BOOLEAN, "bool"));
    rank(Map.of(BsonType.DATE_TIME, "date"));
  }

  private Types() {}

  private static void rank(Map<BsonType, String> equals) {
    int rank = NAMES.size();
    NAMES.putAll(equals);
    equals.keySet().forEach(type -> RANKS.put(type, rank));
  }

  /** Messages bring only these types. A pipeline that spells out another is MongoDB's. */
  static BsonValue checkKnown(BsonValue literal) {
    if (isMissing(literal) || !NAMES.containsKey(literal.getBsonType())) {
      throw new NeedsServer(
          "a " + literal.getBsonType().name().toLowerCase(Locale.ROOT) + " literal");
    }
    if (literal.isDocument()) {
      literal.asDocument().values().forEach(Types::checkKnown);
    } else if (literal.isArray()) {
      literal.asArray().forEach(Types::checkKnown);
    }
    return literal;
  }

  static String name(BsonValue value) {
    return NAMES.getOrDefault(value.getBsonType(), "unknown");
  }

  /** The type with this name or number. */
  static Optional<BsonType> named(BsonValue name) {
    return NAMES.keySet().stream()
        .filter(type -> type != BsonType.UNDEFINED)
        .filter(
            type ->
                name.equals(new BsonString(NAMES.get(type)))
                    || name.equals(new BsonInt32(type.getValue())))
        .findFirst();
  }

  static boolean isMissing(BsonValue value) {
    return value instanceof BsonUndefined;
  }

  static boolean isNullish(BsonValue value) {
    return value.isNull() || isMissing(value);
  }

  static BsonValue orNull(BsonValue value) {
    return isMissing(value) ? NULL : value;
  }

  static boolean isTrue(BsonValue value) {
    if (value.isBoolean()) {
      return value.asBoolean().getValue();
    }
    return Values.isNumber(value)
        ? Values.compareNumbers(value, new BsonInt32(0)) != 0
        : !isNullish(value);
  }

  /** Whether a query would compare the two at all. */
  static boolean areAlike(BsonValue a, BsonValue b) {
    return rankOf(a) == rankOf(b);
  }

  static int compare(BsonValue a, BsonValue b) {
    if (!areAlike(a, b)) {
      return Integer.compare(rankOf(a), rankOf(b));
    }
    return switch (a.getBsonType()) {
      case INT32, INT64, DOUBLE, DECIMAL128 -> Values.compareNumbers(a, b);
      case STRING -> Values.compareText(a.asString().getValue(), b.asString().getValue());
      case DOCUMENT -> compareDocuments(a.asDocument(), b.asDocument());
      case ARRAY -> compareArrays(a.asArray(), b.asArray());
      case OBJECT_ID -> a.asObjectId().compareTo(b.asObjectId());
      case BOOLEAN -> a.asBoolean().compareTo(b.asBoolean());
      case DATE_TIME -> a.asDateTime().compareTo(b.asDateTime());
      default -> 0;
    };
  }

  static String text(BsonValue value) {
    if (!value.isString()) {
      throw Failure.needs("a string", value);
    }
    return value.asString().getValue();
  }

  static BsonArray array(BsonValue value) {
    if (!value.isArray()) {
      throw Failure.needs("an array", value);
    }
    return value.asArray();
  }

  static BsonDocument object(BsonValue value) {
    if (!value.isDocument()) {
      throw Failure.needs("an object", value);
    }
    return value.asDocument();
  }

  /** A number of any type that is a 32-bit integer. */
  static int integer(BsonValue value) {
    if (value.isInt32()) {
      return value.asInt32().getValue();
    }
    try {
      if (Values.isFinite(value)) {
        return Values.exact(value).intValueExact();
      }
    } catch (ArithmeticException fractionOrTooLarge) {
      // Fails below, like a value of another type.
    }
    throw Failure.needs("a 32-bit integer", value);
  }

  static int notNegative(BsonValue value) {
    int number = integer(value);
    if (number < 0) {
      throw new Failure("needs a number that is not negative");
    }
    return number;
  }

  private static int rankOf(BsonValue value) {
    return RANKS.getOrDefault(value.getBsonType(), -1);
  }

  private static int compareArrays(BsonArray a, BsonArray b) {
    for (int i = 0; i < Math.min(a.size(), b.size()); i++) {
      int order = compare(a.get(i), b.get(i));
      if (order != 0) {
        return order;
      }
    }
    return Integer.compare(a.size(), b.size());
  }

  /** Field by field in their order: first the value's type, then the name, then the value. */
  private static int compareDocuments(BsonDocument a, BsonDocument b) {
    Iterator<Map.Entry<String, BsonValue>> others = b.entrySet().iterator();
    for (Map.Entry<String, BsonValue> field : a.entrySet()) {
      if (!others.hasNext()) {
        return 1;
      }
      Map.Entry<String, BsonValue> other = others.next();
      int order =
          areAlike(field.getValue(), other.getValue())
              ? Values.compareText(field.getKey(), other.getKey())
              : 0;
      order = order == 0 ? compare(field.getValue(), other.getValue()) : order;
      if (order != 0) {
        return order;
      }
    }
    return others.hasNext() ? -1 : 0;
  }
}
