package dev.mailroom.console.internal.pages;

import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.JsonGenerator;
import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonToken;
import com.fasterxml.jackson.core.util.DefaultIndenter;
import com.fasterxml.jackson.core.util.DefaultPrettyPrinter;
import com.fasterxml.jackson.core.util.Separators;
import dev.mailroom.internal.Json;
import java.io.IOException;
import java.io.StringWriter;

/** Indents JSON, and keeps its numbers as they were written. Other text stays as it is. */
final class JsonIndenter {
  /** Indenting a body that is nested more deeply would multiply the size of the page. */
  private static final int MAX_DEPTH = 20;

  private JsonIndenter() {}

  static String indent(String body) {
    JsonFactory json = Json.mapper().getFactory();
    StringWriter text = new StringWriter();
    try (JsonParser in = json.createParser(body);
        JsonGenerator out = json.createGenerator(text)) {
      out.setPrettyPrinter(
          new DefaultPrettyPrinter(
                  Separators.createDefaultInstance()
                      .withObjectFieldValueSpacing(Separators.Spacing.AFTER))
              .withArrayIndenter(DefaultIndenter.SYSTEM_LINEFEED_INSTANCE));
      for (JsonToken token = in.nextToken(); token != null; token = in.nextToken()) {
        if (token.isNumeric()) {
          out.writeNumber(in.getText());
        } else {
          out.copyCurrentEvent(in);
        }
        if (in.getParsingContext().getNestingDepth() > MAX_DEPTH) {
          return body;
        }
      }
    } catch (IOException notJson) {
      return body;
    }
    return text.toString();
  }
}
