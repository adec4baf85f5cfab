package dev.mailroom;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import dev.mailroom.internal.Json;
import dev.mailroom.internal.MemoryBudget;
import java.lang.reflect.Type;
import org.jspecify.annotations.Nullable;

/**
 * Reads message bodies and writes published values with your application's JSON library. Give it to
 * a loop's {@code json} option and to the outbox's {@code useJson}. Both of its functions must be
 * thread-safe. This example uses a mapper of Jackson 3:
 *
 * <pre>{@code
 * JsonCodec json = JsonCodec.of(
 *     (text, type) -> mapper.readValue(text, mapper.constructType(type)), mapper::writeValueAsString);
 * }</pre>
 */
public final class JsonCodec {
  /** Turns JSON into a value of the type. It throws if the JSON does not fit. */
  @FunctionalInterface
  public interface Reader {
    @Nullable Object read(String json, Type type) throws Exception;
  }

  /** Turns a value into JSON. */
  @FunctionalInterface
  public interface Writer {
    String write(Object value) throws Exception;
  }

  private final Reader reader;
  private final Writer writer;

  private JsonCodec(Reader reader, Writer writer) {
    this.reader = reader;
    this.writer = writer;
  }

  public static JsonCodec of(Reader reader, Writer writer) {
    return new JsonCodec(reader, writer);
  }

  /** Returns the codec for a mapper of Jackson 2. */
  public static JsonCodec of(ObjectMapper mapper) {
    return of((json, type) -> Json.read(mapper, type, json), mapper::writeValueAsString);
  }

  /** Reads a body. Throws a {@link Reject}, whose reason quotes none of it, if it does not fit. */
  public Object read(String body, Type type) {
    MemoryBudget.checkParsable(body);
    Object value;
    try {
      value = reader.read(Json.withoutBom(body), type);
    } catch (Reject explained) {
      throw explained;
    } catch (Exception e) {
      // This rejects a body that is no JSON at all, and says where.
      Json.tree(body);
      throw new Reject("the body does not fit " + Json.nameOf(type), e);
    }
    if (value == null) {
      throw new Reject("the body is null, which does not fit " + Json.nameOf(type));
    }
    return value;
  }

  /** Writes a value as JSON that any queue accepts, or throws {@link IllegalArgumentException}. */
  public String write(Object value) {
    try {
      // Other libraries would take the tree from message.json() for a bean.
      return value instanceof JsonNode
          ? Json.text(Json.mapper(), value)
          : Json.escapeForTransport(writer.write(value));
    } catch (Exception e) {
      throw new IllegalArgumentException(
          "the JSON codec cannot write a " + value.getClass().getName(), e);
    }
  }
}
