package dev.mailroom.lambda.internal;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.amazonaws.services.lambda.runtime.Context;
import com.amazonaws.services.lambda.runtime.events.DynamodbEvent;
import com.amazonaws.services.lambda.runtime.events.DynamodbEvent.DynamodbStreamRecord;
import com.amazonaws.services.lambda.runtime.events.SQSEvent;
import com.amazonaws.services.lambda.runtime.events.SQSEvent.MessageAttribute;
import com.amazonaws.services.lambda.runtime.events.SQSEvent.SQSMessage;
import com.amazonaws.services.lambda.runtime.events.models.dynamodb.AttributeValue;
import com.amazonaws.services.lambda.runtime.events.models.dynamodb.StreamRecord;
import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.mailroom.internal.Json;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.Base64;
import java.util.Map;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Reads what the handlers need of Lambda's events, and writes their answers. The names on the wire
 * differ from those of the event classes, and the runtime's own mapper is slow to start.
 */
public final class WireFormat {
  private WireFormat() {}

  public static JsonNode read(InputStream event) throws IOException {
    try {
      return Json.mapper().readTree(event);
    } catch (JsonProcessingException quotesTheEvent) {
      throw new IllegalArgumentException("the event is not JSON");
    }
  }

  public static SQSEvent toSqsEvent(JsonNode json) {
    SQSEvent event = new SQSEvent();
    event.setRecords(records(json, "aws:sqs").map(WireFormat::toSqsMessage).toList());
    return event;
  }

  private static SQSMessage toSqsMessage(JsonNode record) {
    SQSMessage message = new SQSMessage();
    message.setMessageId(record.path("messageId").textValue());
    message.setBody(record.path("body").textValue());
    message.setEventSourceArn(record.path("eventSourceARN").textValue());
    message.setAttributes(map(record.path("attributes"), JsonNode::asText));
    message.setMessageAttributes(map(record.path("messageAttributes"), WireFormat::toAttribute));
    return message;
  }

  private static MessageAttribute toAttribute(JsonNode value) {
    MessageAttribute attribute = new MessageAttribute();
    attribute.setDataType(value.path("dataType").asText());
    attribute.setStringValue(value.path("stringValue").textValue());
    if (value.path("binaryValue").isTextual()) {
      attribute.setBinaryValue(
          ByteBuffer.wrap(Base64.getDecoder().decode(value.path("binaryValue").asText())));
    }
    return attribute;
  }

  public static DynamodbEvent toDynamoDbEvent(JsonNode json) {
    DynamodbEvent event = new DynamodbEvent();
    event.setRecords(records(json, "aws:dynamodb").map(WireFormat::toStreamRecord).toList());
    return event;
  }

  private static DynamodbStreamRecord toStreamRecord(JsonNode json) {
    DynamodbStreamRecord record = new DynamodbStreamRecord();
    record.setEventName(json.path("eventName").asText());
    record.setDynamodb(
        new StreamRecord()
            .withSequenceNumber(json.at("/dynamodb/SequenceNumber").textValue())
            .withKeys(
                map(
                    json.at("/dynamodb/Keys"),
                    key -> new AttributeValue().withS(key.path("S").asText()))));
    return record;
  }

  /**
   * The event's records, which must all be from this source: an empty answer would mean success.
   */
  private static Stream<JsonNode> records(JsonNode event, String source) {
    JsonNode records = event.path("Records");
    if (!records.isArray()) {
      throw new IllegalArgumentException(
          "the event has no Records; this handler takes " + source + " events");
    }
    if (!records
        .valueStream()
        .allMatch(record -> record.path("eventSource").asText().equals(source))) {
      throw new IllegalArgumentException(
          "a record's eventSource is not " + source + ", which this handler takes");
    }
    return records.valueStream();
  }

  private static <T> Map<String, T> map(JsonNode object, Function<JsonNode, T> convert) {
    return object
        .propertyStream()
        .filter(field -> !field.getValue().isNull())
        .collect(Collectors.toMap(Map.Entry::getKey, field -> convert.apply(field.getValue())));
  }

  /** A part of an event that must be there. */
  public static <T> T required(@Nullable T value, String name) {
    if (value == null) {
      throw new IllegalArgumentException("the event or one of its records has no " + name);
    }
    return value;
  }

  /** Writes a partial batch response. */
  public static void answer(OutputStream out, Stream<String> unfinished) throws IOException {
    ObjectNode answer = Json.mapper().createObjectNode();
    ArrayNode failures = answer.putArray("batchItemFailures");
    unfinished.forEach(id -> failures.addObject().put("itemIdentifier", id));
    out.write(answer.toString().getBytes(UTF_8));
  }

  public static Duration timeLeft(Context context) {
    return Duration.ofMillis(Math.max(0, context.getRemainingTimeInMillis()));
  }
}
