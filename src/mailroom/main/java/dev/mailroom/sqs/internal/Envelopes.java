package dev.mailroom.sqs.internal;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.MissingNode;
import dev.mailroom.Message;
import java.time.Duration;
import java.time.Instant;
import java.time.format.DateTimeParseException;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;

/**
 * Reads the envelopes of SNS and EventBridge. Both may deliver one event as two SQS messages, so
 * their id and time replace those of SQS. An outbox's id takes precedence over all of them.
 */
public final class Envelopes {
  private static final Duration MAX_AHEAD = Duration.ofDays(1);

  private Envelopes() {}

  public static Message open(Message message) {
    Message opened = identifyEvent(unwrapNotification(message));
    String outboxId = opened.attributes().get(Message.OUTBOX_ID);
    return outboxId == null ? opened : opened.toBuilder().id(outboxId).build();
  }

  private static Message unwrapNotification(Message message) {
    JsonNode envelope = parseIfItMentions("\"TopicArn\"", message);
    if (!envelope.path("Type").asText().equals("Notification")
        || !hasText(envelope, "MessageId", "TopicArn", "Message")) {
      return message;
    }
    Map<String, String> attributes = new HashMap<>(message.attributes());
    Map<String, String> types = new HashMap<>(message.attributeTypes());
    for (Map.Entry<String, JsonNode> attribute : envelope.path("MessageAttributes").properties()) {
      attributes.put(attribute.getKey(), attribute.getValue().path("Value").asText());
      types.put(attribute.getKey(), attribute.getValue().path("Type").asText());
    }
    return message.toBuilder()
        .id(envelope.path("MessageId").asText())
        .body(envelope.path("Message").asText())
        .envelope(message.body())
        .attributes(attributes)
        .attributeTypes(types)
        .sentAt(time(envelope.path("Timestamp"), message).orElse(message.sentAt()))
        .build();
  }

  private static Message identifyEvent(Message message) {
    JsonNode event = parseIfItMentions("\"detail-type\"", message);
    if (event.isMissingNode()
        || !hasText(event, "id", "detail-type", "source", "time")
        || !event.has("detail")) {
      return message;
    }
    Instant arrival = message.sentAt();
    Instant sentAt = time(event.path("time"), message).map(t -> within(t, arrival)).orElse(arrival);
    return message.toBuilder().id(event.path("id").asText()).sentAt(sentAt).build();
  }

  /** EventBridge gives whole seconds, so the arrival time orders the events within a second. */
  private static Instant within(Instant second, Instant arrival) {
    Instant end = second.plusMillis(999);
    if (arrival.isBefore(second)) {
      return second;
    }
    return arrival.isAfter(end) ? end : arrival;
  }

  /** Searching for the key first saves parsing ordinary bodies. */
  private static JsonNode parseIfItMentions(String key, Message message) {
    try {
      return message.body().contains(key) ? message.json() : MissingNode.getInstance();
    } catch (RuntimeException unreadable) {
      // Throwing here would fail every message of the receive. The iterator will meet the fault.
      return MissingNode.getInstance();
    }
  }

  private static boolean hasText(JsonNode node, String... fields) {
    return Stream.of(fields)
        .map(node::path)
        .allMatch(value -> value.isTextual() && !value.asText().isEmpty());
  }

  /** Ignores a time that is unset, such as Go's year 1, or that is long after the arrival. */
  private static Optional<Instant> time(JsonNode text, Message message) {
    try {
      Instant time = Instant.ofEpochMilli(Instant.parse(text.asText()).toEpochMilli());
      Instant latest = message.arrivedAt().plus(MAX_AHEAD);
      return Optional.of(time).filter(t -> t.isAfter(Instant.EPOCH) && t.isBefore(latest));
    } catch (DateTimeParseException | ArithmeticException notATime) {
      return Optional.empty();
    }
  }
}
