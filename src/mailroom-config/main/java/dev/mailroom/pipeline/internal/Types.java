package dev.mailroom.pipeline.internal;

import dev.mailroom.store.internal.bson.Values;
import java.util.Arrays;
import java.util.Comparator;
import java.util.EnumMap;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import org.bson.BsonArray;
import org.bson.BsonBinary;
import org.bson.BsonDocument;
import org.bson.BsonInt32;
import org.bson.BsonNull;
import org.bson.BsonString;
import org.bson.BsonType;
import org.bson.BsonUndefined;
import org.bson.BsonValue;

/** The names, truth values and sort order of BSON values, as MongoDB defines them. */
public final class Types {
  /** The value of a path that leads to no field. It is never stored in a document. */
  public static final BsonValue MISSING = new BsonUndefined();

  public static final BsonValue NULL = BsonNull.VALUE;

  /**
   * MongoDB's names for the types that every operator supports. A document from MongoDB can hold
   * other types. Those pass through unchanged, and binary data and timestamps can also be compared.
   */
  private static final Map<BsonType, String> NAMES = new LinkedHashMap<>();

  private static final Map<BsonType, Integer> RANKS = new EnumMap<>(BsonType.class);

  private static final Comparator<BsonBinary> BINARY_ORDER =
      Comparator.<BsonBinary>comparingInt(binary -> binary.getData().length)
          .thenComparingInt(binary -> Byte.toUnsignedInt(binary.getType()))
          .thenComparing(BsonBinary::getData, Arrays::compareUnsigned);

  // The types are listed in MongoDB's sort order, lowest first.
  static {
    rank(Map.of(BsonType.UNDEFINED, "missing"));
    rank(Map.of(BsonType.NULL, "null"));
    rank(
        Map.of(
            BsonType.INT32, "int",
            BsonType.INT64, "long",
            BsonType.DOUBLE, "double",
            BsonType.DECIMAL128, "decimal"));
    rank(Map.of(BsonType.STRING, "string"));
    rank(Map.of(BsonType.DOCUMENT, "object"));
    rank(Map.of(BsonType.ARRAY, "array"));
    RANKS.put(BsonType.BINARY, RANKS.size());
    rank(Map.of(BsonType.OBJECT_ID, "objectId"));
    rank(Map.of(BsonType.BOOLEAN, "bool"));
    rank(Map.of(BsonType.DATE_TIME, "date"));
    RANKS.put(BsonType.TIMESTAMP, RANKS.size());
  }

  private Types() {}

  private static void rank(Map<BsonType, String> equals) {
    int rank = RANKS.size();
    NAMES.putAll(equals);
    equals.keySet().forEach(type -> RANKS.put(type, rank));
  }

  /** Throws {@link NeedsServer} if a literal contains a type that the operators do not support. */
  public static BsonValue checkKnown(BsonValue literal) {
    if (isMissing(literal) || !NAMES.containsKey(literal.getBsonType())) {
      throw unsupported(literal);
    }
    if (literal.isDocument()) {
      literal.asDocument().values().forEach(Types::checkKnown);
    } else if (literal.isArray()) {
      literal.asArray().forEach(Types::checkKnown);
    }
    return literal;
  }

  private static NeedsServer unsupported(BsonValue value) {
    return new NeedsServer(
        "a value of the type " + value.getBsonType().name().toLowerCase(Locale.ROOT));
  }

  /**
   * Returns the name of a value's type, or throws {@link NeedsServer} if it is unsupported. Every
   * type error calls this, so the JVM never fails on a type that MongoDB might accept.
   */
  public static String name(BsonValue value) {
    String name = NAMES.get(value.getBsonType());
    if (name == null || isStoredUndefined(value)) {
      throw unsupported(value);
    }
    return name;
  }

  @SuppressWarnings("ReferenceEquality") // The two are equal, and MongoDB treats them differently.
  private static boolean isStoredUndefined(BsonValue value) {
    return value instanceof BsonUndefined && value != MISSING;
  }

  /** Returns the type that has this name or BSON type number. */
  public static Optional<BsonType> named(BsonValue name) {
    return NAMES.keySet().stream()
        .filter(type -> type != BsonType.UNDEFINED)
        .filter(
            type ->
                name.equals(new BsonString(NAMES.get(type)))
                    || name.equals(new BsonInt32(type.getValue())))
        .findFirst();
  }

  public static boolean isMissing(BsonValue value) {
    if (isStoredUndefined(value)) {
      throw unsupported(value);
    }
    return value instanceof BsonUndefined;
  }

  public static boolean isNullish(BsonValue value) {
    return value.isNull() || isMissing(value);
  }

  public static BsonValue orNull(BsonValue value) {
    return isMissing(value) ? NULL : value;
  }

  /** Returns a field of a value, or {@link #MISSING} if the value is not a document with it. */
  public static BsonValue field(BsonValue value, String name) {
    return value instanceof BsonDocument document ? document.get(name, MISSING) : MISSING;
  }

  /** Sets a field of a document, or removes the field if the value is missing. */
  public static void setField(BsonDocument document, String name, BsonValue value) {
    if (isMissing(value)) {
      document.remove(name);
    } else {
      document.put(name, value);
    }
  }

  public static boolean isTrue(BsonValue value) {
    if (value.isBoolean()) {
      return value.asBoolean().getValue();
    }
    return Values.isNumber(value)
        ? Values.compareNumbers(value, new BsonInt32(0)) != 0
        : !isNullish(value);
  }

  /** Whether the two values sort as the same type. A query compares only such values. */
  public static boolean areAlike(BsonValue a, BsonValue b) {
    return rankOf(a) == rankOf(b);
  }

  public static int compare(BsonValue a, BsonValue b) {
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
      case TIMESTAMP -> a.asTimestamp().compareTo(b.asTimestamp());
      case BINARY -> BINARY_ORDER.compare(a.asBinary(), b.asBinary());
      default -> 0;
    };
  }

  public static String text(BsonValue value) {
    if (!value.isString()) {
      throw EvaluationFailure.needs("a string", value);
    }
    return value.asString().getValue();
  }

  public static BsonArray array(BsonValue value) {
    if (!value.isArray()) {
      throw EvaluationFailure.needs("an array", value);
    }
    return value.asArray();
  }

  public static BsonDocument object(BsonValue value) {
    if (!value.isDocument()) {
      throw EvaluationFailure.needs("an object", value);
    }
    return value.asDocument();
  }

  /** Returns the value as an int. It may be a number of any type that equals a 32-bit integer. */
  public static int integer(BsonValue value) {
    if (value.isInt32()) {
      return value.asInt32().getValue();
    }
    try {
      if (Values.isFinite(value)) {
        return Values.exact(value).intValueExact();
      }
    } catch (ArithmeticException fractionOrTooLarge) {
      // It fails below, as a value of another type does.
    }
    throw EvaluationFailure.needs("a 32-bit integer", value);
  }

  public static int notNegative(BsonValue value) {
    int number = integer(value);
    if (number < 0) {
      throw new EvaluationFailure("needs a number that is not negative");
    }
    return number;
  }

  private static int rankOf(BsonValue value) {
    Integer rank = RANKS.get(value.getBsonType());
    if (rank == null || isStoredUndefined(value)) {
      throw unsupported(value);
    }
    return rank;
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

  /** Compares field by field: first the value's type, then the field's name, then the value. */
  private static int compareDocuments(BsonDocument a, BsonDocument b) {
    Iterator<Map.Entry<String, BsonValue>> others = b.entrySet().iterator();
    for (Map.Entry<String, BsonValue> field : a.entrySet()) {
      if (!others.hasNext()) {
        return 1;
      }
      Map.Entry<String, BsonValue> other = others.next();
      boolean alike = areAlike(field.getValue(), other.getValue());
      int order = alike ? Values.compareText(field.getKey(), other.getKey()) : 0;
      order = order == 0 ? compare(field.getValue(), other.getValue()) : order;
      if (order != 0) {
        return order;
      }
    }
    return others.hasNext() ? -1 : 0;
  }
}
