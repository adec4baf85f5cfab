package dev.mailroom.internal;

import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.JsonLocation;
import com.fasterxml.jackson.core.JsonParseException;
import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.exc.StreamConstraintsException;
import com.fasterxml.jackson.core.util.JsonRecyclerPools;
import com.fasterxml.jackson.databind.DeserializationFeature;
import com.fasterxml.jackson.databind.JsonMappingException;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.ObjectReader;
import com.fasterxml.jackson.databind.SerializationFeature;
import com.fasterxml.jackson.databind.cfg.JsonNodeFeature;
import com.fasterxml.jackson.databind.exc.InvalidDefinitionException;
import com.fasterxml.jackson.databind.json.JsonMapper;
import com.fasterxml.jackson.databind.type.TypeFactory;
import com.fasterxml.jackson.datatype.jsr310.JavaTimeModule;
import dev.mailroom.Reject;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.lang.reflect.Type;
import java.util.Map;
import java.util.StringJoiner;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** How Mailroom reads and writes JSON bodies. */
public final class Json {
  /** The characters that are valid in JSON, but that SQS and SNS accept only when escaped. */
  private static final Pattern NEEDS_ESCAPE = Pattern.compile("[\\p{Cs}\\uFFFE\\uFFFF]");

  private Json() {}

  /**
   * The default mapper, which must not be reconfigured. It supports {@code java.time}, ignores
   * unknown fields, and refuses to truncate a fraction to an integer.
   */
  public static ObjectMapper mapper() {
    return Shared.MAPPER;
  }

  /** A parser over a body. */
  public static JsonParser parser(ObjectMapper mapper, String body) throws IOException {
    MemoryBudget.checkParsable(body);
    return mapper.createParser(withoutBom(body));
  }

  /** A body that was sent straight from a file may start with a byte order mark. */
  public static String withoutBom(String body) {
    return body.startsWith("\uFEFF") ? body.substring(1) : body;
  }

  /** Returns the short name of a type, for an error. */
  public static String nameOf(Type type) {
    return TypeFactory.rawClass(type).getSimpleName();
  }

  /** Rejects a body that a parser refused. The reason leaves out the parser's quote of the body. */
  public static Reject notJson(IOException error, JsonLocation at) {
    String what =
        error instanceof StreamConstraintsException
            ? "the body nests too deeply or has too long a number or name"
            : "the body is not JSON";
    return new Reject(
        "%s (line %d, column %d)".formatted(what, at.getLineNr(), at.getColumnNr()), error);
  }

  /** Text as a tree whose numbers keep every digit. Throws {@link Reject} if it is not JSON. */
  public static JsonNode tree(String text) {
    return read(mapper(), exactTrees(mapper()), text);
  }

  /** Binds a body to a type. Its errors never quote the body. */
  public static Object read(ObjectMapper mapper, Type type, String body) {
    return read(mapper, mapper.readerFor(mapper.constructType(type)), body);
  }

  /** Binds a body to the reader's type. Its errors never quote the body. */
  @SuppressWarnings("TypeParameterUnusedInFormals") // The reader carries the type.
  public static <T> T read(ObjectMapper mapper, ObjectReader reader, String body) {
    String type = reader.getValueType().getRawClass().getSimpleName();
    try (JsonParser parser = parser(mapper, body)) {
      try {
        T value = reader.readValue(parser);
        if (parser.nextToken() != null) {
          throw new JsonParseException(parser, "more text follows the JSON value");
        }
        if (value == null) {
          throw new Reject("the body is null, which does not fit " + type);
        }
        return value;
      } catch (InvalidDefinitionException e) {
        throw new IllegalArgumentException("Jackson cannot build a " + type, e);
      } catch (JsonMappingException e) {
        if (e.getCause() instanceof JsonParseException cause) {
          throw notJson(cause, parser.currentLocation());
        }
        throw new Reject("the body does not fit " + type + where(e), e);
      } catch (NumberFormatException e) {
        throw new Reject("the body has a number with too large an exponent", e);
      } catch (IOException e) {
        throw notJson(e, parser.currentLocation());
      }
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  private static String where(JsonMappingException error) {
    StringJoiner path = new StringJoiner(".", " at ", "").setEmptyValue("");
    for (JsonMappingException.Reference step : error.getPath()) {
      path.add(pathStep(step.getFrom(), step.getFieldName()));
    }
    return path.toString();
  }

  /** The keys of a map are payload, so they show as "*", like positions in an array. */
  public static String pathStep(@Nullable Object holder, @Nullable String field) {
    return field == null || holder instanceof Map ? "*" : field;
  }

  /** Writes a value as JSON that any queue accepts. */
  public static String text(ObjectMapper mapper, Object value) {
    try {
      return escapeForTransport(mapper.writeValueAsString(value));
    } catch (IOException e) {
      throw new IllegalArgumentException("Jackson cannot write a " + value.getClass().getName(), e);
    }
  }

  /** The same JSON, with an escape for each character that a queue would refuse. */
  public static String escapeForTransport(String json) {
    if (json.chars().allMatch(unit -> unit < Character.MIN_SURROGATE)) {
      return json;
    }
    Matcher refused = NEEDS_ESCAPE.matcher(json);
    return refused.replaceAll(
        found -> Matcher.quoteReplacement("\\u%04X".formatted((int) found.group().charAt(0))));
  }

  /** Reads trees whose numbers keep every digit. */
  public static ObjectReader exactTrees(ObjectMapper mapper) {
    return mapper
        .readerFor(JsonNode.class)
        .with(DeserializationFeature.USE_BIG_DECIMAL_FOR_FLOATS)
        .without(JsonNodeFeature.STRIP_TRAILING_BIGDECIMAL_ZEROES);
  }

  /** Made on first use, so that an iterator that reads no JSON does not pay for it. */
  private static final class Shared {
    // By default each thread keeps buffers of its own, and routes run on a thousand threads.
    static final ObjectMapper MAPPER =
        JsonMapper.builder(
                JsonFactory.builder().recyclerPool(JsonRecyclerPools.newBoundedPool(32)).build())
            .addModule(new JavaTimeModule())
            .disable(DeserializationFeature.FAIL_ON_UNKNOWN_PROPERTIES)
            .disable(DeserializationFeature.ACCEPT_FLOAT_AS_INT)
            .disable(DeserializationFeature.ADJUST_DATES_TO_CONTEXT_TIME_ZONE)
            .disable(SerializationFeature.WRITE_DATES_AS_TIMESTAMPS)
            .build();
  }
}
