package dev.mailroom.lambda;

import static dev.mailroom.lambda.internal.Invocations.required;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNullElse;

import com.amazonaws.services.lambda.runtime.Context;
import com.amazonaws.services.lambda.runtime.RequestStreamHandler;
import com.amazonaws.services.lambda.runtime.events.DynamodbEvent;
import com.amazonaws.services.lambda.runtime.events.DynamodbEvent.DynamodbStreamRecord;
import com.amazonaws.services.lambda.runtime.events.StreamsEventResponse;
import com.amazonaws.services.lambda.runtime.events.StreamsEventResponse.BatchItemFailure;
import com.amazonaws.services.lambda.runtime.events.models.dynamodb.AttributeValue;
import com.amazonaws.services.lambda.runtime.events.models.dynamodb.StreamRecord;
import com.fasterxml.jackson.databind.JsonNode;
import dev.mailroom.config.internal.Wiring;
import dev.mailroom.lambda.internal.EmbeddedMetrics;
import dev.mailroom.lambda.internal.Environment;
import dev.mailroom.lambda.internal.Invocations;
import dev.mailroom.lambda.internal.WireFormat;
import dev.mailroom.outbox.Outbox;
import dev.mailroom.outbox.internal.StoreOutbox;
import dev.mailroom.outbox.spi.OutboxLog.Slot;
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
import java.util.function.UnaryOperator;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * The outbox's relay on Lambda: it sends what messages have published to the destinations.
 *
 * <p>Give Lambda the handler {@code dev.mailroom.lambda.OutboxHandler::handleRequest}, and trigger
 * it on a schedule. With DynamoDB, also trigger it from the table's stream, with {@code
 * ReportBatchItemFailures}, so that records leave as soon as they are committed. If you already
 * have a handler, keep an instance in a field and call {@link #handleRequest(DynamodbEvent,
 * Context)} or {@link #sweep}.
 */
public class OutboxHandler implements RequestStreamHandler {
  /** The stream's shard waits for the answer, so a slower send is left to a retry or the sweep. */
  private static final Duration STREAM_TIME = Duration.ofSeconds(8);

  private final Supplier<StoreOutbox> outbox;

  /**
   * Takes the store and the topics from the config file that the variable {@code MAILROOM_CONFIG}
   * names. The default is {@code config/mailroom.yaml} in the function's jar.
   */
  public OutboxHandler() {
    Wiring wiring = Environment.load();
    this.outbox = () -> StoreOutbox.of(wiring.store());
  }

  /** Relays for a store that your code has built. Pass {@code store.outbox()}, with its topics. */
  public OutboxHandler(Outbox outbox) {
    StoreOutbox own = (StoreOutbox) outbox;
    this.outbox = () -> own;
  }

  /**
   * Sends the outbox records whose inserts the event reports, for up to 8 seconds, and ignores the
   * table's other changes. The stream does not order different items, so the event only tells which
   * keys to look at. The records of each key are read from the table and sent in commit order.
   *
   * @param context a test may pass null, which allows one minute
   * @return the sequence numbers of the inserts whose records are unsent. Return this to Lambda.
   * @throws IllegalArgumentException if the event is not from a DynamoDB stream
   */
  public final StreamsEventResponse handleRequest(DynamodbEvent event, @Nullable Context context) {
    Map<String, Slot> slots = new LinkedHashMap<>();
    for (DynamodbStreamRecord record : Invocations.records(event.getRecords())) {
      StreamRecord change = required(record.getDynamodb(), "dynamodb");
      if ("INSERT".equals(record.getEventName())) {
        slotOf(change)
            .ifPresent(
                slot -> slots.put(required(change.getSequenceNumber(), "SequenceNumber"), slot));
      }
    }
    if (!slots.isEmpty()) {
      Map<String, Long> lanes =
          slots.values().stream().collect(Collectors.toMap(Slot::lane, Slot::sequence, Math::max));
      Duration time = Collections.min(List.of(STREAM_TIME, timeToWork(context)));
      Map<String, Long> unsent = outbox.get().relays().forward(lanes, time);
      slots.values().removeIf(at -> at.sequence() < unsent.getOrDefault(at.lane(), Long.MAX_VALUE));
      reportRefused(context);
    }
    return new StreamsEventResponse(slots.keySet().stream().map(BatchItemFailure::new).toList());
  }

  /**
   * Sends whatever waits in the outbox, on any store, and returns before the invocation's time is
   * up.
   *
   * @param context a test may pass null, which allows one minute
   * @return the age of the oldest record that is left, or zero. It is also written as the metric
   *     {@code OutboxAgeSeconds}.
   */
  public final Duration sweep(@Nullable Context context) {
    Duration age = outbox.get().sweep(timeToWork(context));
    reportRefused(context);
    EmbeddedMetrics.printOutboxAge(age, Invocations.functionName(context));
    return age;
  }

  /**
   * Takes the event as JSON, and is the form that Lambda calls. An event with {@code Records} must
   * be from a DynamoDB stream. Any other event, such as a schedule's, starts a {@link #sweep}.
   */
  @Override
  public final void handleRequest(InputStream in, OutputStream answer, Context context)
      throws IOException {
    JsonNode event = WireFormat.read(in);
    if (event.has("Records")) {
      var failed = handleRequest(WireFormat.toDynamoDbEvent(event), context).getBatchItemFailures();
      WireFormat.answer(answer, failed.stream().map(BatchItemFailure::getItemIdentifier));
    } else {
      answer.write(
          ("{\"oldestUnsentSeconds\":" + sweep(context).toSeconds() + "}").getBytes(UTF_8));
    }
  }

  private Optional<Slot> slotOf(StreamRecord change) {
    Map<String, AttributeValue> keys = requireNonNullElse(change.getKeys(), Map.of());
    UnaryOperator<String> key =
        name -> Optional.ofNullable(keys.get(name)).map(AttributeValue::getS).orElse("");
    return outbox.get().log().slotOf(key);
  }

  private void reportRefused(@Nullable Context context) {
    EmbeddedMetrics.printFailed(
        outbox.get().relays().takeRefusedCount(), Invocations.functionName(context));
  }

  private static Duration timeToWork(@Nullable Context context) {
    Duration left = Invocations.timeLeft(context);
    return left.minus(Collections.min(List.of(Duration.ofSeconds(1), left.dividedBy(5))));
  }
}
