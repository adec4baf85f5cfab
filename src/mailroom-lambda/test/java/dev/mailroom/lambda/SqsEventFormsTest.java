package dev.mailroom.lambda;

import static dev.mailroom.lambda.TestEvents.answer;
import static dev.mailroom.lambda.TestEvents.reported;
import static dev.mailroom.lambda.TestEvents.sqsEvent;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.amazonaws.services.lambda.runtime.events.SQSEvent;
import com.amazonaws.services.lambda.runtime.events.SQSEvent.MessageAttribute;
import com.amazonaws.services.lambda.runtime.events.SQSEvent.SQSMessage;
import dev.mailroom.Message;
import dev.mailroom.Outage;
import java.io.IOException;
import java.math.BigInteger;
import java.nio.ByteBuffer;
import java.time.Instant;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CopyOnWriteArrayList;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** How the typed form and the stream form turn an event into messages. */
class SqsEventFormsTest {
  private static final byte[] BYTES = {0, -1, -2};

  private final List<Message> seen = new CopyOnWriteArrayList<>();
  private final SqsEventHandler handler = new SqsEventHandler(seen::add);
  private final SQSEvent event = sqsEvent("orders.fifo", List.of("A"));
  private final SQSMessage record = event.getRecords().get(0);

  @Test
  void givesTheIteratorTheSameMessageInBothForms() throws IOException {
    record.setAttributes(
        Map.of(
            "MessageGroupId", "g",
            "SequenceNumber", "18849496460467696128",
            "SentTimestamp", "1000",
            "ApproximateReceiveCount", "2"));
    record.setMessageAttributes(
        Map.of(
            "text", attribute("String", "tea", null),
            "number", attribute("Number.int", "7", null),
            "bytes", attribute("Binary.gzip", null, BYTES),
            "both", attribute("String", "text", BYTES)));

    assertThat(reported(handler, event)).isEmpty();
    assertThat(
            answer(
                handler,
                """
                {"Records": [{"messageId": "id-0", "body": "A", "eventSource": "aws:sqs",
                  "eventSourceARN": "arn:aws:sqs:eu-west-1:123456789012:orders.fifo",
                  "attributes": {"MessageGroupId": "g", "SequenceNumber": "18849496460467696128",
                    "SentTimestamp": "1000", "ApproximateReceiveCount": 2, "AWSTraceHeader": null},
                  "messageAttributes": {
                    "text": {"dataType": "String", "stringValue": "tea", "binaryValue": null},
                    "number": {"dataType": "Number.int", "stringValue": "7"},
                    "bytes": {"dataType": "Binary.gzip", "stringValue": null, "binaryValue": "AP/+"},
                    "both": {"dataType": "String", "stringValue": "text", "binaryValue": "?"}}}]}
                """))
        .isEqualTo("{\"batchItemFailures\":[]}");

    assertThat(seen)
        .hasSize(2)
        .allSatisfy(
            message -> {
              assertThat(List.of(message.topic(), message.id(), message.body()))
                  .containsExactly("orders.fifo", "id-0", "A");
              assertThat(message.attributes())
                  .isEqualTo(Map.of("text", "tea", "number", "7", "bytes", "AP/+", "both", "text"));
              assertThat(message.attributeTypes())
                  .containsEntry("number", "Number.int")
                  .containsEntry("bytes", "Binary.gzip");
              assertThat(message.systemAttributes()).isEqualTo(record.getAttributes());
              assertThat(message.receiveCount()).isEqualTo(2);
              assertThat(message.sentAt()).isEqualTo(Instant.ofEpochSecond(1));
              assertThat(message.position())
                  .contains(new Message.Position("g", new BigInteger("18849496460467696128")));
            });
  }

  @Test
  void leavesABinaryAttributeUnreadForTheCaller() {
    MessageAttribute binary = attribute("Binary", null, BYTES);
    record.setMessageAttributes(Map.of("bytes", binary));

    reported(handler, event);

    assertThat(binary.getBinaryValue().remaining()).isEqualTo(BYTES.length);
  }

  @Test
  void needsNoAttributesAndNoContext() {
    record.setAttributes(null);
    record.setMessageAttributes(null);

    assertThat(handler.handleRequest(event, null).getBatchItemFailures()).isEmpty();

    assertThat(seen).singleElement().extracting(Message::receiveCount).isEqualTo(1);
  }

  @Test
  void infersTheTypeOfAnAttributeThatHasNone() {
    record.setMessageAttributes(
        Map.of(
            "text", attribute(null, "tea", null),
            "bytes", attribute(null, null, BYTES),
            "empty", new MessageAttribute()));

    reported(handler, event);

    assertThat(seen.get(0).attributes())
        .isEqualTo(Map.of("text", "tea", "bytes", "AP/+", "empty", ""));
    assertThat(seen.get(0).attributeTypes())
        .isEqualTo(Map.of("text", "String", "bytes", "Binary", "empty", "String"));
  }

  @Test
  void leavesOutAttributesThatAreNull() {
    record.setAttributes(Collections.singletonMap("SentTimestamp", null));
    record.setMessageAttributes(Collections.singletonMap("text", null));

    reported(handler, event);

    assertThat(seen.get(0).systemAttributes()).isEmpty();
    assertThat(seen.get(0).attributes()).isEmpty();
  }

  @Test
  void answersAnEmptyBatchWithNoFailures() {
    assertThat(reported(handler, sqsEvent("orders", List.of()))).isEmpty();
  }

  @Test
  void reportsAnIdOnceThoughItCameTwice() throws IOException {
    String json =
        """
        {"messageId": "1", "body": "a", "eventSource": "aws:sqs",
         "eventSourceARN": "arn:aws:sqs:eu-west-1:123456789012:orders"}
        """;
    SqsEventHandler down =
        new SqsEventHandler(
            message -> {
              throw new Outage("down");
            });

    assertThat(answer(down, "{\"Records\": [" + json + "," + json + "]}"))
        .isEqualTo("{\"batchItemFailures\":[{\"itemIdentifier\":\"1\"}]}");
  }

  @ParameterizedTest
  @ValueSource(strings = {"messageId", "body", "eventSourceARN"})
  void namesAMissingFieldAndRunsNoMessage(String field) {
    SQSEvent two = sqsEvent("orders", List.of("whole", "broken"));
    SQSMessage broken = two.getRecords().get(1);
    switch (field) {
      case "messageId" -> broken.setMessageId(null);
      case "body" -> broken.setBody(null);
      default -> broken.setEventSourceArn(null);
    }

    assertThatThrownBy(() -> reported(handler, two))
        .isInstanceOf(IllegalArgumentException.class)
        .hasMessage("a record has no " + field);
    assertThat(seen).isEmpty();
  }

  @Test
  void refusesATypedEventWithoutRecords() {
    assertThatThrownBy(() -> reported(handler, new SQSEvent()))
        .hasMessage("the event has no Records");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
      {}                                             | the event has no Records
      {"Records": null}                              | the event has no Records
      {"records": []}                                | the event has no Records
      {"Records": [{"eventSource": "aws:dynamodb"}]} | eventSource is not aws:sqs
      {"Records": [{"eventSource": "aws:sqs"}]}      | a record has no
      secret                                         | the event is not JSON
      """)
  void answersAnEventOfAnotherKindWithAnError(String json, String error) {
    assertThatThrownBy(() -> answer(handler, json)).hasMessageContaining(error).hasNoCause();
  }

  private static MessageAttribute attribute(String type, String text, byte[] bytes) {
    MessageAttribute attribute = new MessageAttribute();
    attribute.setDataType(type);
    attribute.setStringValue(text);
    attribute.setBinaryValue(bytes == null ? null : ByteBuffer.wrap(bytes));
    return attribute;
  }
}
