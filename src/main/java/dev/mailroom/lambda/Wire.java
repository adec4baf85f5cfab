package dev.mailroom.lambda;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.amazonaws.services.lambda.runtime.Context;
import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.mailroom.Json;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.time.Duration;
import java.util.List;
import java.util.stream.Stream;

/** Lambda's events and answers as JSON, under their names on the wire. */
final class Wire {
  private Wire() {}

  static JsonNode read(InputStream event) throws IOException {
    try {
      return Json.mapper().readTree(event);
    } catch (JsonProcessingException quotesTheEvent) {
      throw new IllegalArgumentException("the event is not JSON");
    }
  }

  /**
   * The event's records, which must all be from this source: an empty answer would mean success.
   */
  static List<JsonNode> records(JsonNode event, String source) {
    if (!event.path("Records").isArray()) {
      throw new IllegalArgumentException(
          "the event has no Records; this handler takes " + source + " events");
    }
    List<JsonNode> records = event.path("Records").valueStream().toList();
    if (!records.stream().allMatch(record -> record.path("eventSource").asText().equals(source))) {
      throw new IllegalArgumentException(
          "a record's eventSource is not " + source + ", which this handler takes");
    }
    return records;
  }

  static String text(JsonNode record, String field) {
    if (!record.path(field).isTextual()) {
      throw new IllegalArgumentException("a record has no " + field);
    }
    return record.path(field).asText();
  }

  /** A partial batch response. */
  static void answer(OutputStream out, Stream<String> unfinished) throws IOException {
    ObjectNode answer = Json.mapper().createObjectNode();
    ArrayNode failures = answer.putArray("batchItemFailures");
    unfinished.distinct().forEach(id -> failures.addObject().put("itemIdentifier", id));
    out.write(answer.toString().getBytes(UTF_8));
  }

  static Duration timeLeft(Context context) {
    return Duration.ofMillis(Math.max(0, context.getRemainingTimeInMillis()));
  }
}
