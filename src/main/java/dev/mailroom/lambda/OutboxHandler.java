package dev.mailroom.lambda;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.amazonaws.services.lambda.runtime.Context;
import com.amazonaws.services.lambda.runtime.RequestStreamHandler;
import com.fasterxml.jackson.databind.JsonNode;
import dev.mailroom.Json;
import dev.mailroom.config.Mailroom;
import dev.mailroom.dynamodb.DynamoOutbox;
import dev.mailroom.outbox.Outbox;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.time.Duration;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Supplier;
import java.util.stream.Collectors;

/**
 * Forwards the outbox of the config file {@code MAILROOM_CONFIG}. A DynamoDB stream event has it
 * send those records, and a scheduled event has it sweep either store for whatever is left.
 */
public class OutboxHandler implements RequestStreamHandler {

  /**
   * The shard waits meanwhile, so what is slower than this is better left to a retry or the sweep.
   */
  private static final Duration STREAM_TIME = Duration.ofSeconds(8);

  private final Supplier<Outbox> outbox;

  public OutboxHandler() {
    Mailroom mailroom = Environment.load();
    this.outbox = () -> mailroom.store().outbox();
  }

  /** For a store that Java code has built, with its topics added. */
  protected OutboxHandler(Outbox outbox) {
    this.outbox = () -> outbox;
  }

  @Override
  public final void handleRequest(InputStream in, OutputStream answer, Context context)
      throws IOException {
    JsonNode event = Wire.read(in);
    if (event.has("Records")) {
      forward(Wire.records(event, "aws:dynamodb"), answer, context);
    } else {
      Duration age = outbox.get().sweep(timeToWork(context));
      reportRefused(context);
      EmbeddedMetrics.printOutboxAge(age, context.getFunctionName());
      answer.write(
          Json.mapper()
              .createObjectNode()
              .put("oldestUnsentSeconds", age.toSeconds())
              .toString()
              .getBytes(UTF_8));
    }
  }

  /** Stream records of different items have no order, so they only say which lanes to read. */
  private void forward(List<JsonNode> records, OutputStream answer, Context context)
      throws IOException {
    Map<String, DynamoOutbox.Slot> slots = new LinkedHashMap<>();
    for (JsonNode record : records) {
      JsonNode change = record.path("dynamodb");
      if (record.path("eventName").asText().equals("INSERT")) {
        DynamoOutbox.slot(name -> change.path("Keys").path(name).path("S").asText())
            .ifPresent(slot -> slots.put(Wire.text(change, "SequenceNumber"), slot));
      }
    }
    Map<String, Long> lanes =
        slots.values().stream()
            .collect(
                Collectors.toMap(DynamoOutbox.Slot::lane, DynamoOutbox.Slot::sequence, Math::max));
    Duration time = Collections.min(List.of(STREAM_TIME, timeToWork(context)));
    Map<String, Long> unsent = lanes.isEmpty() ? Map.of() : outbox.get().forward(lanes, time);
    if (!lanes.isEmpty()) {
      reportRefused(context);
    }
    Wire.answer(
        answer,
        slots.entrySet().stream()
            .filter(
                entry ->
                    entry.getValue().sequence()
                        >= unsent.getOrDefault(entry.getValue().lane(), Long.MAX_VALUE))
            .map(Map.Entry::getKey));
  }

  private void reportRefused(Context context) {
    EmbeddedMetrics.printFailed(outbox.get().takeRefusedCount(), context.getFunctionName());
  }

  private static Duration timeToWork(Context context) {
    Duration left = Wire.timeLeft(context);
    return left.minus(Collections.min(List.of(Duration.ofSeconds(1), left.dividedBy(5))));
  }
}
