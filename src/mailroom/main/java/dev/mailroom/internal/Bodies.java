package dev.mailroom.internal;

import static java.util.stream.Collectors.joining;

import com.fasterxml.jackson.core.JsonParseException;
import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.databind.JsonMappingException;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.ObjectReader;
import com.fasterxml.jackson.databind.exc.InvalidDefinitionException;
import dev.mailroom.Reject;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.Map;

/** Binds bodies to Java types. Its errors never quote the body. */
public final class Bodies {
  private Bodies() {}

  @SuppressWarnings("TypeParameterUnusedInFormals") // The reader carries the type.
  public static <T> T read(ObjectMapper mapper, ObjectReader reader, String body) {
    String type = reader.getValueType().getRawClass().getSimpleName();
    try (JsonParser parser = Json.parser(mapper, body)) {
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
          throw Json.notJson(cause, parser.currentLocation());
        }
        throw new Reject("the body does not fit " + type + where(e), e);
      } catch (NumberFormatException e) {
        throw new Reject("the body has a number with too large an exponent", e);
      } catch (IOException e) {
        throw Json.notJson(e, parser.currentLocation());
      }
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  /** The keys of a map are payload, so they show as "*", like positions in an array. */
  private static String where(JsonMappingException error) {
    return error.getPath().isEmpty()
        ? ""
        : error.getPath().stream()
            .map(
                step ->
                    step.getFieldName() == null || step.getFrom() instanceof Map
                        ? "*"
                        : step.getFieldName())
            .collect(joining(".", " at ", ""));
  }
}
