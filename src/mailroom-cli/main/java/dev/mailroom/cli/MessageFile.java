package dev.mailroom.cli;

import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.JsonGenerator;
import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.core.JsonToken;
import com.fasterxml.jackson.core.StreamReadConstraints;
import com.fasterxml.jackson.core.exc.StreamConstraintsException;
import com.fasterxml.jackson.core.io.JsonEOFException;
import dev.mailroom.internal.Json;
import dev.mailroom.internal.Text;
import java.io.IOException;
import java.io.InputStream;
import java.io.StringWriter;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;

/** Reads messages from JSON: one value, one on each line, or the elements of an array. */
final class MessageFile {
  /** A message's body as compact JSON, and the file and line where it starts. */
  record Entry(String location, String body) {}

  private static final int MAX_CHARACTERS = 16 * 1024 * 1024;
  private static final JsonFactory JSON =
      JsonFactory.builder()
          .streamReadConstraints(
              StreamReadConstraints.builder().maxStringLength(MAX_CHARACTERS).build())
          .build();

  private MessageFile() {}

  /** Reads a small file whole. */
  static List<Entry> read(Path file) {
    List<Entry> entries = new ArrayList<>();
    forEach(file, entries::add);
    return entries;
  }

  /** Reads a file, or standard input for "-", holding one message at a time. */
  static void forEach(Path file, Consumer<Entry> action) {
    forEach(file, nameOf(file), action);
  }

  static String nameOf(Path file) {
    return isStandardInput(file) ? "standard input" : file.toString();
  }

  static InputStream open(Path file) throws IOException {
    return isStandardInput(file) ? System.in : Files.newInputStream(file);
  }

  static boolean isStandardInput(Path file) {
    return file.toString().equals("-");
  }

  /** Reads a file, and calls it by this name in errors. */
  static void forEach(Path file, String name, Consumer<Entry> action) {
    try (InputStream in = open(file);
        JsonParser parser = JSON.createParser(in)) {
      forEach(name, parser, action);
    } catch (NoSuchFileException e) {
      throw new CommandFailed(name + ": there is no such file");
    } catch (IOException e) {
      throw new CommandFailed(name + ": cannot read it: " + Text.firstLine(e));
    }
  }

  private static void forEach(String name, JsonParser parser, Consumer<Entry> action)
      throws IOException {
    String location = name + ":1";
    try {
      for (JsonToken token = parser.nextToken(); token != null; token = parser.nextToken()) {
        boolean opensOuterArray =
            token == JsonToken.START_ARRAY && parser.getParsingContext().getParent().inRoot();
        if (!opensOuterArray && token != JsonToken.END_ARRAY) {
          location = name + ":" + parser.currentTokenLocation().getLineNr();
          action.accept(new Entry(location, copy(parser)));
        }
      }
    } catch (JsonEOFException e) {
      throw new CommandFailed(location + ": the JSON that starts here is cut off");
    } catch (StreamConstraintsException e) {
      throw new CommandFailed(
          location
              + ": a message has at most 16 MiB, 1,000 levels, 1,000 digits in a number and 50,000 characters in a key");
    } catch (JsonProcessingException e) {
      // This drops Jackson's advice about parser features, which a user cannot act on.
      String advice =
          "(?s)\\s*(: enable `|\\(not recognized as one|\\(for \\w+ starting at|\\(consider enabling).*";
      String cause = e.getOriginalMessage().replaceFirst(advice, "");
      int line = parser.currentLocation().getLineNr();
      throw new CommandFailed(name + ":" + line + ": not valid JSON: " + Text.oneLine(cause));
    }
  }

  private static String copy(JsonParser parser) throws IOException {
    StringWriter text = new StringWriter();
    try (JsonGenerator out = JSON.createGenerator(text)) {
      int depth = 0;
      do {
        JsonToken token = parser.currentToken();
        if (token.isNumeric()) {
          // The number is copied as text, because converting it to a double could change it.
          out.writeNumber(parser.getText());
        } else {
          out.copyCurrentEvent(parser);
        }
        if (text.getBuffer().length() > MAX_CHARACTERS) {
          throw new StreamConstraintsException("too long");
        }
        depth += (token.isStructStart() ? 1 : 0) - (token.isStructEnd() ? 1 : 0);
      } while (depth > 0 && parser.nextToken() != null);
    }
    return Json.escapeForTransport(text.toString());
  }
}
