package dev.mailroom.store.internal.bson;

import static java.util.stream.Collectors.joining;

import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.DecimalNode;
import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.mailroom.internal.Json;
import java.math.BigDecimal;
import java.time.Instant;
import org.bson.BsonBinary;
import org.bson.BsonBinarySubType;
import org.bson.BsonDocument;
import org.bson.BsonValue;

/** Converts BSON to plain JSON: dates in ISO 8601, ObjectIds in hex, and bytes in Base64. */
public final class BsonToJson {
  private static final JsonNodeFactory NODES = JsonNodeFactory.instance;
  private static final double LARGEST_EXACT_DOUBLE = 0x1p53;

  private BsonToJson() {}

  /** Returns compact text that is safe as a message body. */
  public static String text(BsonValue value) {
    return Json.escapeForTransport(tree(value, false).toString());
  }

  /** Returns a tree for Jackson. A whole double, as shells store for 5, still binds to an int. */
  public static JsonNode tree(BsonValue value) {
    return tree(value, true);
  }

  /** Returns a scalar as bare text, and anything else as JSON. Equal numbers have equal text. */
  public static String plain(BsonValue value) {
    if (Values.isFinite(value)) {
      BigDecimal number = Values.decimal(value).stripTrailingZeros();
      return Math.abs(number.scale()) > 100 ? number.toString() : number.toPlainString();
    }
    if (value.isArray()) {
      return value.asArray().stream()
          .map(element -> Values.isFinite(element) ? plain(element) : tree(element).toString())
          .collect(joining(",", "[", "]"));
    }
    JsonNode tree = tree(value);
    return tree.isValueNode() ? tree.asText() : tree.toString();
  }

  private static JsonNode tree(BsonValue value, boolean wholeAsLong) {
    return switch (value.getBsonType()) {
      case DOCUMENT -> {
        ObjectNode object = NODES.objectNode();
        value.asDocument().forEach((name, field) -> object.set(name, tree(field, wholeAsLong)));
        yield object;
      }
      case ARRAY -> {
        ArrayNode array = NODES.arrayNode();
        value.asArray().forEach(element -> array.add(tree(element, wholeAsLong)));
        yield array;
      }
      case STRING -> NODES.textNode(value.asString().getValue());
      case BOOLEAN -> NODES.booleanNode(value.asBoolean().getValue());
      case INT32 -> NODES.numberNode(value.asInt32().getValue());
      case INT64 -> NODES.numberNode(value.asInt64().getValue());
      case DOUBLE -> number(value.asDouble().getValue(), wholeAsLong);
      case DECIMAL128 ->
          Values.isFinite(value)
              ? new DecimalNode(Values.exact(value))
              : NODES.numberNode(value.asDecimal128().doubleValue());
      case DATE_TIME ->
          NODES.textNode(Instant.ofEpochMilli(value.asDateTime().getValue()).toString());
      case OBJECT_ID -> NODES.textNode(value.asObjectId().getValue().toHexString());
      case BINARY ->
          WideNumbers.isWide(value) ? wide(Values.exact(value)) : binary(value.asBinary());
      case NULL, UNDEFINED -> NODES.nullNode();
      default -> extended(value);
    };
  }

  private static JsonNode number(double number, boolean wholeAsLong) {
    boolean whole = number == Math.rint(number) && Math.abs(number) < LARGEST_EXACT_DOUBLE;
    return (wholeAsLong && whole) ? NODES.numberNode((long) number) : NODES.numberNode(number);
  }

  private static JsonNode wide(BigDecimal number) {
    return number.scale() <= 0 ? NODES.numberNode(number.toBigInteger()) : new DecimalNode(number);
  }

  private static JsonNode binary(BsonBinary binary) {
    return binary.getType() == BsonBinarySubType.UUID_STANDARD.getValue()
            && binary.getData().length == 16
        ? NODES.textNode(binary.asUuid().toString())
        : NODES.binaryNode(binary.getData());
  }

  /** JSON has no usual form for patterns, timestamps and the like, so they keep MongoDB's. */
  private static JsonNode extended(BsonValue value) {
    try {
      return Json.mapper().readTree(new BsonDocument("v", value).toJson()).path("v");
    } catch (JsonProcessingException e) {
      throw new IllegalStateException(e);
    }
  }
}
