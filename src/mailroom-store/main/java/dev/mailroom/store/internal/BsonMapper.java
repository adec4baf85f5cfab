package dev.mailroom.store.internal;

import static com.fasterxml.jackson.databind.DeserializationFeature.FAIL_ON_UNKNOWN_PROPERTIES;

import com.fasterxml.jackson.core.JsonGenerator;
import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.databind.JsonSerializer;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.SerializerProvider;
import com.fasterxml.jackson.databind.module.SimpleModule;
import com.fasterxml.jackson.databind.util.TokenBuffer;
import dev.mailroom.Reject;
import dev.mailroom.internal.Json;
import dev.mailroom.store.internal.bson.BsonToJson;
import dev.mailroom.store.internal.bson.JsonToBson;
import dev.mailroom.store.internal.bson.WideNumbers;
import dev.mailroom.store.spi.NumberAddition;
import java.io.IOException;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.time.Instant;
import java.util.Date;
import java.util.UUID;
import java.util.function.Function;
import org.bson.BsonDateTime;
import org.bson.BsonDecimal128;
import org.bson.BsonDocument;
import org.bson.BsonObjectId;
import org.bson.BsonString;
import org.bson.BsonValue;
import org.bson.conversions.Bson;
import org.bson.types.Decimal128;
import org.bson.types.ObjectId;

/** Converts between Java values and BSON, with the user's Jackson mapper. */
public final class BsonMapper {
  private final ObjectMapper userMapper;
  private final ObjectMapper mapper;
  private final boolean hasWideNumbers;

  @SuppressWarnings("JavaUtilDate") // Users' classes may have such fields.
  public BsonMapper(ObjectMapper userMapper, NumberAddition sums) {
    this.userMapper = userMapper;
    this.hasWideNumbers = sums == NumberAddition.EXACT;
    SimpleModule types = new SimpleModule("mailroom");
    embed(types, BsonValue.class, bson -> bson.isDocument() ? bson.asDocument().clone() : bson);
    embed(types, Instant.class, time -> new BsonDateTime(time.toEpochMilli()));
    embed(types, Date.class, date -> new BsonDateTime(date.getTime()));
    embed(
        types,
        BigDecimal.class,
        number -> isWide(number) ? WideNumbers.narrowest(number) : JsonToBson.decimal(number));
    embed(types, Decimal128.class, BsonDecimal128::new);
    embed(types, ObjectId.class, BsonObjectId::new);
    embed(types, UUID.class, id -> new BsonString(id.toString()));
    // A document holds the fields of every event type, and a class need not declare them all.
    this.mapper = userMapper.copy().registerModule(types).disable(FAIL_ON_UNKNOWN_PROPERTIES);
  }

  /** Returns the instance that uses Mailroom's own Jackson mapper. */
  public static BsonMapper standard() {
    return Standard.INSTANCE;
  }

  private static final class Standard {
    static final BsonMapper INSTANCE = new BsonMapper(Json.mapper(), NumberAddition.TYPED);
  }

  /** Returns a message body for the value, as the user's own mapper writes it. */
  String toText(Object value) {
    return isBson(value) ? BsonToJson.text(toBson(value)) : Json.text(userMapper, value);
  }

  static boolean isBson(Object value) {
    return value instanceof Bson || value instanceof BsonValue;
  }

  public BsonValue toBson(Object value) {
    try (TokenBuffer tokens = new Tokens()) {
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

  public <T> T fromBson(BsonValue document, Class<T> type) {
    if (type.equals(BsonDocument.class)) {
      return type.cast(document.asDocument().clone());
    }
    try {
      return mapper.treeToValue(BsonToJson.tree(document), type);
    } catch (IOException e) {
      throw new IllegalArgumentException("the stored document does not fit " + type.getName(), e);
    }
  }

  private boolean isWide(BigDecimal number) {
    return hasWideNumbers && WideNumbers.isTooWideForBson(number);
  }

  /** Handles wide numbers in JSON trees, which write to the buffer without a serializer. */
  private final class Tokens extends TokenBuffer {
    Tokens() {
      super(mapper, false);
    }

    @Override
    public void writeNumber(BigDecimal number) throws IOException {
      if (isWide(number)) {
        writeEmbeddedObject(WideNumbers.narrowest(number));
      } else {
        super.writeNumber(number);
      }
    }

    @Override
    public void writeNumber(BigInteger number) throws IOException {
      if (isWide(new BigDecimal(number))) {
        writeNumber(new BigDecimal(number));
      } else {
        super.writeNumber(number);
      }
    }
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
