package dev.mailroom.lambda.internal;

import static java.nio.charset.StandardCharsets.UTF_8;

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
import java.util.ArrayList;
import java.util.Base64;
import java.util.HashMap;
import java.util.Map;
import java.util.stream.Stream;

/**
 * Turns Lambda's JSON into typed events, and writes the answers. It copies by hand only the fields
 * that the handlers read, because a mapper that inspects the event classes slows the cold start.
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
    event.setRecords(new ArrayList<>());
    for (JsonNode record : records(json, "aws:sqs")) {
      SQSMessage message = new SQSMessage();
      message.setMessageId(record.path("messageId").textValue());
      message.setBody(record.path("body").textValue());
      message.setEventSourceArn(record.path("eventSourceARN").textValue());
      message.setAttributes(new HashMap<>());
      for (Map.Entry<String, JsonNode> field : record.path("attributes").properties()) {
        message.getAttributes().put(field.getKey(), field.getValue().asText(null));
      }
      message.setMessageAttributes(new HashMap<>());
      for (Map.Entry<String, JsonNode> field : record.path("messageAttributes").properties()) {
        message.getMessageAttributes().put(field.getKey(), toAttribute(field.getValue()));
      }
      event.getRecords().add(message);
    }
    return event;
  }

  private static MessageAttribute toAttribute(JsonNode json) {
    MessageAttribute attribute = new MessageAttribute();
    attribute.setDataType(json.path("dataType").textValue());
    attribute.setStringValue(json.path("stringValue").asText(null));
    if (json.path("dataType").asText().startsWith("Binary")) {
      attribute.setBinaryValue(
          ByteBuffer.wrap(Base64.getDecoder().decode(json.path("binaryValue").asText(""))));
    }
    return attribute;
  }

  public static DynamodbEvent toDynamoDbEvent(JsonNode json) {
    DynamodbEvent event = new DynamodbEvent();
    event.setRecords(new ArrayList<>());
    for (JsonNode record : records(json, "aws:dynamodb")) {
      StreamRecord change = new StreamRecord();
      change.setSequenceNumber(record.at("/dynamodb/SequenceNumber").textValue());
      for (Map.Entry<String, JsonNode> key : record.at("/dynamodb/Keys").properties()) {
        change.addKeysEntry(key.getKey(), new AttributeValue(key.getValue().path("S").asText()));
      }
      DynamodbStreamRecord typed = new DynamodbStreamRecord();
      typed.setEventName(record.path("eventName").asText());
      typed.setDynamodb(change);
      event.getRecords().add(typed);
    }
    return event;
  }

  /** Refuses an event of another kind, because an empty answer would tell Lambda to delete it. */
  private static JsonNode records(JsonNode event, String source) {
    if (!event.path("Records").isArray()) {
      throw new IllegalArgumentException(
          "the event has no Records; this handler takes " + source + " events");
    }
    for (JsonNode record : event.path("Records")) {
      if (!record.path("eventSource").asText().equals(source)) {
        throw new IllegalArgumentException(
            "a record's eventSource is not " + source + ", which this handler takes");
      }
    }
    return event.path("Records");
  }

  /** Writes a partial batch response. */
  public static void answer(OutputStream out, Stream<String> unfinished) throws IOException {
    ObjectNode answer = Json.mapper().createObjectNode();
    ArrayNode failures = answer.putArray("batchItemFailures");
    unfinished.forEach(id -> failures.addObject().put("itemIdentifier", id));
    out.write(answer.toString().getBytes(UTF_8));
  }
}
