package dev.mailroom.lambda;

import static dev.mailroom.lambda.internal.WireFormat.required;
import static java.nio.charset.StandardCharsets.UTF_8;

import com.amazonaws.services.lambda.runtime.Context;
import com.amazonaws.services.lambda.runtime.RequestStreamHandler;
import com.amazonaws.services.lambda.runtime.events.DynamodbEvent;
import com.amazonaws.services.lambda.runtime.events.DynamodbEvent.DynamodbStreamRecord;
import com.amazonaws.services.lambda.runtime.events.StreamsEventResponse;
import com.amazonaws.services.lambda.runtime.events.StreamsEventResponse.BatchItemFailure;
import com.amazonaws.services.lambda.runtime.events.models.dynamodb.AttributeValue;
import com.fasterxml.jackson.databind.JsonNode;
import dev.mailroom.config.internal.Wiring;
import dev.mailroom.lambda.internal.EmbeddedMetrics;
import dev.mailroom.lambda.internal.Environment;
import dev.mailroom.lambda.internal.WireFormat;
import dev.mailroom.outbox.Outbox;
import dev.mailroom.outbox.spi.OutboxLog.Slot;
import dev.mailroom.outbox.spi.StoreOutbox;
import dev.mailroom.store.spi.InboxStore;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.time.Duration;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Supplier;
import java.util.stream.Collectors;

/**
 * The outbox's relay on Lambda. A DynamoDB stream event has it send those records, and any other
 * event, such as a schedule's, has it sweep the store for whatever is left.
 */
public class OutboxHandler implements RequestStreamHandler {
  /**
   * The shard waits meanwhile, so what is slower than this is better left to a retry or the sweep.
   */
  private static final Duration STREAM_TIME = Duration.ofSeconds(8);

  private final Supplier<StoreOutbox> outbox;

  /** For the store and the topics of the config file {@code MAILROOM_CONFIG}. */
  public OutboxHandler() {
    Wiring mailroom = Environment.load();
    this.outbox = () -> InboxStore.of(mailroom.store()).outbox();
  }

  /** For a store that Java code has built, with its topics added: pass {@code store.outbox()}. */
  public OutboxHandler(Outbox outbox) {
    StoreOutbox own = (StoreOutbox) outbox;
    this.outbox = () -> own;
  }

  /**
   * Sends the outbox records that a stream event tells of, and lists those that it could not send.
   * Stream records of different items have no order, so they only say which keys to read.
   */
  public final StreamsEventResponse handleRequest(DynamodbEvent event, Context context) {
    Map<String, Slot> slots = new LinkedHashMap<>();
    for (DynamodbStreamRecord record : required(event.getRecords(), "Records")) {
      if ("INSERT".equals(record.getEventName())) {
        Map<String, AttributeValue> key = record.getDynamodb().getKeys();
        outbox
            .get()
            .log()
            .slotOf(name -> Optional.ofNullable(key.get(name)).map(AttributeValue::getS).orElse(""))
            .ifPresent(
                slot ->
                    slots.put(
                        required(record.getDynamodb().getSequenceNumber(), "SequenceNumber"),
                        slot));
      }
    }
    if (!slots.isEmpty()) {
      Map<String, Long> lanes =
          slots.values().stream().collect(Collectors.toMap(Slot::lane, Slot::sequence, Math::max));
      Map<String, Long> unsent =
          outbox
              .get()
              .relays()
              .forward(lanes, Collections.min(List.of(STREAM_TIME, timeToWork(context))));
      slots
          .values()
          .removeIf(slot -> slot.sequence() < unsent.getOrDefault(slot.lane(), Long.MAX_VALUE));
      reportRefused(context);
    }
    return new StreamsEventResponse(slots.keySet().stream().map(BatchItemFailure::new).toList());
  }

  /**
   * Sends whatever waits, and gives the age of the oldest record that is left, which is also a
   * metric.
   */
  public final Duration sweep(Context context) {
    Duration age = outbox.get().sweep(timeToWork(context));
    reportRefused(context);
    EmbeddedMetrics.printOutboxAge(age, context.getFunctionName());
    return age;
  }

  /** The form that Lambda calls, which takes both kinds of event. */
  @Override
  public final void handleRequest(InputStream in, OutputStream answer, Context context)
      throws IOException {
    JsonNode event = WireFormat.read(in);
    if (event.has("Records")) {
      StreamsEventResponse response = handleRequest(WireFormat.toDynamoDbEvent(event), context);
      WireFormat.answer(
          answer,
          response.getBatchItemFailures().stream().map(BatchItemFailure::getItemIdentifier));
    } else {
      answer.write(
          ("{\"oldestUnsentSeconds\":" + sweep(context).toSeconds() + "}").getBytes(UTF_8));
    }
  }

  private void reportRefused(Context context) {
    EmbeddedMetrics.printFailed(
        outbox.get().relays().takeRefusedCount(), context.getFunctionName());
  }

  private static Duration timeToWork(Context context) {
    Duration left = WireFormat.timeLeft(context);
    return left.minus(Collections.min(List.of(Duration.ofSeconds(1), left.dividedBy(5))));
  }
}
