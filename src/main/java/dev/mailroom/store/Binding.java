package dev.mailroom.store;

import com.fasterxml.jackson.core.JsonGenerator;
import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.databind.DeserializationFeature;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.JsonSerializer;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.SerializerProvider;
import com.fasterxml.jackson.databind.module.SimpleModule;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.DecimalNode;
import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import com.fasterxml.jackson.databind.node.ObjectNode;
import com.fasterxml.jackson.databind.util.TokenBuffer;
import dev.mailroom.Reject;
import dev.mailroom.bson.JsonToBson;
import dev.mailroom.bson.Values;
import java.io.IOException;
import java.math.BigDecimal;
import java.time.Instant;
import java.util.Date;
import java.util.HashMap;
import java.util.Map;
import java.util.UUID;
import java.util.function.Function;
import org.bson.BsonArray;
import org.bson.BsonBinary;
import org.bson.BsonBinarySubType;
import org.bson.BsonDateTime;
import org.bson.BsonDecimal128;
import org.bson.BsonDocument;
import org.bson.BsonObjectId;
import org.bson.BsonString;
import org.bson.BsonValue;
import org.bson.types.Decimal128;
import org.bson.types.ObjectId;
import org.jspecify.annotations.Nullable;

/** Turns Java values into documents and back, with the user's Jackson mapper. */
final class Binding {
  private static final JsonNodeFactory NODES = JsonNodeFactory.instance;
  private static final double LARGEST_EXACT_DOUBLE = 0x1p53;

  private final ObjectMapper mapper;

  Binding(ObjectMapper users) {
    SimpleModule storedTypes = new SimpleModule("mailroom");
    embed(
        storedTypes,
        BsonValue.class,
        value -> value.isDocument() ? value.asDocument().clone() : value);
    embed(storedTypes, Instant.class, time -> new BsonDateTime(time.toEpochMilli()));
    embed(storedTypes, Date.class, Binding::date);
    embed(storedTypes, BigDecimal.class, JsonToBson::decimal);
    embed(storedTypes, Decimal128.class, BsonDecimal128::new);
    embed(storedTypes, ObjectId.class, BsonObjectId::new);
    embed(storedTypes, UUID.class, id -> new BsonString(id.toString()));
    // A document holds what every event type has merged into it, and a class need not know it all.
    this.mapper =
        users
            .copy()
            .registerModule(storedTypes)
            .disable(DeserializationFeature.FAIL_ON_UNKNOWN_PROPERTIES);
  }

  BsonValue toBson(Object value) {
    try (TokenBuffer tokens = new TokenBuffer(mapper, false)) {
      mapper.writeValue(tokens, value);
      JsonParser parser = tokens.asParser();
      parser.nextToken();
      return JsonToBson.value(parser);
    } catch (IOException e) {
      if (e.getCause() instanceof Reject reject) {
        throw reject;
      }
      throw new IllegalArgumentException("Jackson cannot write a " + value.getClass().getName(), e);
    }
  }

  <T> T fromBson(BsonDocument document, Class<T> type) {
    if (type.equals(BsonDocument.class)) {
      return type.cast(document.clone());
    }
    try {
      return mapper.treeToValue(toJson(document), type);
    } catch (IOException e) {
      throw new IllegalArgumentException("the stored document does not fit " + type.getName(), e);
    }
  }

  /**
   * Gives back the stored value wherever the new one only differs by its trip through Java, so that
   * writing back what was read turns no date into a string and no int into a long.
   */
  static BsonValue keepingTypes(BsonValue written, @Nullable BsonValue stored) {
    if (stored == null) {
      return written;
    }
    if (written.isDocument() && stored.isDocument()) {
      BsonDocument kept = new BsonDocument();
      written
          .asDocument()
          .forEach(
              (name, value) -> kept.put(name, keepingTypes(value, stored.asDocument().get(name))));
      return kept;
    }
    if (written.isArray() && stored.isArray()) {
      return keepingTypes(written.asArray(), stored.asArray());
    }
    return looksTheSame(written, stored) ? stored : written;
  }

  /** Elements move, so each takes the type of an equal one in any place. */
  private static BsonArray keepingTypes(BsonArray written, BsonArray stored) {
    Map<JsonNode, BsonValue> byLook = new HashMap<>();
    stored.forEach(element -> byLook.putIfAbsent(toJson(element), element));
    BsonArray kept = new BsonArray();
    for (BsonValue element : written) {
      BsonValue inPlace = kept.size() < stored.size() ? stored.get(kept.size()) : null;
      kept.add(keepingTypes(element, byLook.getOrDefault(toJson(element), inPlace)));
    }
    return kept;
  }

  private static boolean looksTheSame(BsonValue a, BsonValue b) {
    JsonNode first = toJson(a);
    JsonNode second = toJson(b);
    return (Values.isFinite(a) && Values.isFinite(b))
        ? first.decimalValue().compareTo(second.decimalValue()) == 0
        : first.equals(second);
  }

  private static JsonNode toJson(BsonValue value) {
    return switch (value.getBsonType()) {
      case DOCUMENT -> {
        ObjectNode object = NODES.objectNode();
        value.asDocument().forEach((name, field) -> object.set(name, toJson(field)));
        yield object;
      }
      case ARRAY -> {
        ArrayNode array = NODES.arrayNode();
        value.asArray().forEach(element -> array.add(toJson(element)));
        yield array;
      }
      case STRING -> NODES.textNode(value.asString().getValue());
      case BOOLEAN -> NODES.booleanNode(value.asBoolean().getValue());
      case INT32 -> NODES.numberNode(value.asInt32().getValue());
      case INT64 -> NODES.numberNode(value.asInt64().getValue());
      case DOUBLE -> toJson(value.asDouble().getValue());
      case DECIMAL128 ->
          Values.isFinite(value)
              ? new DecimalNode(Values.exact(value))
              : NODES.numberNode(value.asDecimal128().doubleValue());
      case DATE_TIME ->
          NODES.textNode(Instant.ofEpochMilli(value.asDateTime().getValue()).toString());
      case OBJECT_ID -> NODES.textNode(value.asObjectId().getValue().toHexString());
      case BINARY -> toJson(value.asBinary());
      case NULL, UNDEFINED -> NODES.nullNode();
      default -> NODES.pojoNode(value);
    };
  }

  /** Shells store 5 as a double, and it must still fit an int. */
  private static JsonNode toJson(double number) {
    return number == Math.rint(number) && Math.abs(number) < LARGEST_EXACT_DOUBLE
        ? NODES.numberNode((long) number)
        : NODES.numberNode(number);
  }

  private static JsonNode toJson(BsonBinary binary) {
    return binary.getType() == BsonBinarySubType.UUID_STANDARD.getValue()
        ? NODES.textNode(binary.asUuid().toString())
        : NODES.binaryNode(binary.getData());
  }

  @SuppressWarnings("JavaUtilDate") // Users' classes may have such fields.
  private static BsonValue date(Date date) {
    return new BsonDateTime(date.getTime());
  }

  private static <T> void embed(SimpleModule module, Class<T> type, Function<T, BsonValue> toBson) {
    module.addSerializer(
        type,
        new JsonSerializer<>() {
          @Override
          public void serialize(T value, JsonGenerator out, SerializerProvider provider)
              throws IOException {
            out.writeEmbeddedObject(toBson.apply(value));
          }
        });
  }
}
