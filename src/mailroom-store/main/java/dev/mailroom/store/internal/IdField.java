package dev.mailroom.store.internal;

import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonToken;
import dev.mailroom.Message;
import dev.mailroom.Reject;
import dev.mailroom.internal.Json;
import dev.mailroom.store.internal.bson.FieldPaths;
import dev.mailroom.store.internal.bson.Storable;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.List;
import java.util.regex.Pattern;
import org.bson.BsonString;

/** Reads a message's id from its body, and parses no more of the body than it must. */
public record IdField(List<String> paths) {
  /** As the last path, this falls back on the id that the message arrived with. */
  public static final String MESSAGE_ID = "$messageId";

  /** Matches text that has only spaces, of any script, and invisible characters. */
  private static final Pattern BLANK = Pattern.compile("[\\p{Z}\\p{Cc}\\p{Cf}]*");

  public IdField {
    paths = List.copyOf(check(paths));
  }

  /** Throws {@link IllegalArgumentException} unless these paths are a valid idField. */
  public static List<String> check(List<String> paths) {
    int own = paths.indexOf(MESSAGE_ID);
    if (paths.isEmpty() || (own >= 0 && own < paths.size() - 1)) {
      throw new IllegalArgumentException(
          "idField takes one path or more, and " + MESSAGE_ID + " only as the last");
    }
    paths.stream()
        .filter(path -> !path.equals(MESSAGE_ID))
        .forEach(path -> FieldPaths.check("idField", path));
    return paths;
  }

  /** Returns the message with the first id found in its body, or throws {@link Reject}. */
  Message identify(Message message) {
    for (String path : paths) {
      if (path.equals(MESSAGE_ID)) {
        return message;
      }
      String id = read(message.body(), path);
      if (!BLANK.matcher(id).matches()) {
        Storable.check(new BsonString(id));
        return message.toBuilder().id(id).build();
      }
    }
    throw new Reject(
        "there is no value at idField \"%s\"; if some messages have none, end the list of idField with %s"
            .formatted(String.join("\" or \"", paths), MESSAGE_ID));
  }

  private static String read(String body, String path) {
    try (JsonParser parser = Json.parser(Json.mapper(), body)) {
      try {
        parser.nextToken();
        for (String step : FieldPaths.steps(path)) {
          if (!enter(parser, step)) {
            return "";
          }
        }
        JsonToken token = parser.currentToken();
        if (token.isStructStart() || token.isBoolean()) {
          throw new Reject(
              "the value at idField \"" + path + "\" is neither a string nor a number");
        }
        return token == JsonToken.VALUE_NULL ? "" : parser.getText();
      } catch (IOException e) {
        throw Json.notJson(e, parser.currentLocation());
      }
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  /** Advances from the start of an object or array to the named value, if it has one. */
  private static boolean enter(JsonParser parser, String name) throws IOException {
    if (parser.isExpectedStartArrayToken()) {
      for (int left = FieldPaths.index(name);
          left >= 0 && parser.nextToken() != JsonToken.END_ARRAY;
          left--) {
        if (left == 0) {
          return true;
        }
        parser.skipChildren();
      }
      return false;
    }
    if (!parser.isExpectedStartObjectToken()) {
      return false;
    }
    for (String field = parser.nextFieldName(); field != null; field = parser.nextFieldName()) {
      parser.nextToken();
      if (field.equals(name)) {
        return true;
      }
      parser.skipChildren();
    }
    return false;
  }
}
