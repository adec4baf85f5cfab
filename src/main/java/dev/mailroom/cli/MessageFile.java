package dev.mailroom.cli;

import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.JsonGenerator;
import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.core.JsonToken;
import com.fasterxml.jackson.core.io.JsonEOFException;
import dev.mailroom.Json;
import dev.mailroom.Text;
import java.io.IOException;
import java.io.InputStream;
import java.io.StringWriter;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;

/** Reads messages from JSON: one value, one on each line, or the elements of an array. */
final class MessageFile {
  /** A message's body as compact JSON, and the file and line where it starts. */
  record Entry(String place, String body) {}

  private static final JsonFactory JSON = new JsonFactory();

  private MessageFile() {}

  /** Reads a whole file, or standard input for "-", so that a broken one sends nothing. */
  static List<Entry> read(Path file) {
    boolean standardInput = file.toString().equals("-");
    String name = standardInput ? "standard input" : file.toString();
    try (InputStream in = standardInput ? System.in : Files.newInputStream(file)) {
      return read(name, in);
    } catch (NoSuchFileException e) {
      throw new CommandFailed(name + ": there is no such file");
    } catch (IOException e) {
      throw new CommandFailed(name + ": cannot read it: " + Text.firstLine(e));
    }
  }

  private static List<Entry> read(String name, InputStream in) throws IOException {
    List<Entry> entries = new ArrayList<>();
    int line = 1;
    try (JsonParser parser = JSON.createParser(in)) {
      try {
        for (JsonToken token = parser.nextToken(); token != null; token = parser.nextToken()) {
          boolean outerBracket =
              token == JsonToken.END_ARRAY
                  || (token == JsonToken.START_ARRAY
                      && parser.getParsingContext().getParent().inRoot());
          if (!outerBracket) {
            line = parser.currentTokenLocation().getLineNr();
            entries.add(new Entry(name + ":" + line, copy(parser)));
          }
        }
      } catch (JsonEOFException e) {
        throw new CommandFailed(
            "%s:%d: the JSON that starts here is cut off; nothing was sent".formatted(name, line));
      } catch (JsonProcessingException e) {
        throw new CommandFailed(
            "%s:%d: not valid JSON: %s; nothing was sent"
                .formatted(
                    name,
                    parser.currentLocation().getLineNr(),
                    Text.oneLine(e.getOriginalMessage())));
      }
    }
    return entries;
  }

  private static String copy(JsonParser parser) throws IOException {
    StringWriter text = new StringWriter();
    try (JsonGenerator out = JSON.createGenerator(text)) {
      int depth = 0;
      do {
        JsonToken token = parser.currentToken();
        if (token.isNumeric()) {
          // As written, since a trip through a double could change it.
          out.writeNumber(parser.getText());
        } else {
          out.copyCurrentEvent(parser);
        }
        depth += (token.isStructStart() ? 1 : 0) - (token.isStructEnd() ? 1 : 0);
      } while (depth > 0 && parser.nextToken() != null);
    }
    return Json.escapeForTransport(text.toString());
  }
}
