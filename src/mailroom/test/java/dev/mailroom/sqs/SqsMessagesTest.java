package dev.mailroom.sqs;

import static dev.mailroom.testing.Eventually.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import dev.mailroom.Message;
import dev.mailroom.Publisher.Outgoing;
import dev.mailroom.internal.Trace;
import dev.mailroom.sqs.internal.Envelopes;
import dev.mailroom.testing.TestQueue;
import dev.mailroom.testing.TestSqs;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import software.amazon.awssdk.core.SdkBytes;
import software.amazon.awssdk.services.sqs.model.MessageAttributeValue;

class SqsMessagesTest extends ProcessorFixture {
  private static final String EVENT =
      """
      {"version": "0", "id": "eb-1", "detail-type": "Shift Opened", "source": "rota",
       "time": "2026-03-01T10:00:00Z", "detail": {"shift": 7}}""";

  @Test
  void givesTheIdBodyAttributesAndReceiveCount() {
    String id =
        TestSqs.CLIENT
            .sendMessage(
                request ->
                    request
                        .queueUrl(queue.url())
                        .messageBody("hello")
                        .messageAttributes(
                            Map.of(
                                "count",
                                    MessageAttributeValue.builder()
                                        .dataType("Number")
                                        .stringValue("3")
                                        .build(),
                                "raw",
                                    MessageAttributeValue.builder()
                                        .dataType("Binary")
                                        .binaryValue(SdkBytes.fromUtf8String("hi"))
                                        .build())))
            .messageId();

    Message message = receive();

    assertThat(List.of(message.id(), message.body(), message.topic()))
        .containsExactly(id, "hello", queue.name());
    assertThat(message.attributes()).isEqualTo(Map.of("count", "3", "raw", "aGk="));
    assertThat(message.attributeTypes()).isEqualTo(Map.of("count", "Number", "raw", "Binary"));
    assertThat(message.systemAttributes())
        .containsEntry("SentTimestamp", "" + message.sentAt().toEpochMilli());
    assertThat(message.receiveCount()).isEqualTo(1);
    assertThat(message.position()).isEmpty();
  }

  @Test
  void givesTheGroupAndSequenceOfAFifoMessage() {
    queue = TestQueue.fifo();
    queue.send("A1", "A2");

    start(config(), message -> {});

    eventually(() -> assertThat(done).containsExactly("A1", "A2"));
    Message.Position first = started.get(0).position().orElseThrow();
    assertThat(first.group()).isEqualTo("A");
    assertThat(started.get(1).position().orElseThrow().sequence()).isGreaterThan(first.sequence());
  }

  @Test
  void carriesXRaysHeaderAsASystemAttributeAndOtherHeadersAsAttributes() {
    String xRay = "Root=1-5759e988-bd862e3fe1be46a994272793;Parent=53995c3f42cd8ad8;Sampled=1";
    Map<String, String> headers = Map.of("traceparent", "00-1-2-01", Trace.X_RAY, xRay);
    new SqsQueue(config().build())
        .publisher()
        .publish(List.of(new Outgoing("1", null, "a", headers)));

    Message message = receive();

    assertThat(message.attributes()).isEqualTo(Map.of("traceparent", "00-1-2-01"));
    assertThat(message.systemAttributes()).containsEntry("AWSTraceHeader", xRay);
  }

  @Test
  void unwrapsAnSnsEnvelope() {
    String envelope =
        """
        {"Type": "Notification", "MessageId": "sns-1", "TopicArn": "arn:aws:sns:eu-west-1:1:shifts",
         "Message": "{\\"shift\\": 7}", "Timestamp": "2026-03-01T10:00:00.250Z",
         "MessageAttributes": {"site": {"Type": "String", "Value": "north"}}}""";
    queue.send(envelope);

    Message message = receive();

    assertThat(List.of(message.id(), message.body())).containsExactly("sns-1", "{\"shift\": 7}");
    assertThat(message.attributes()).isEqualTo(Map.of("site", "north"));
    assertThat(message.sentAt()).isEqualTo(Instant.parse("2026-03-01T10:00:00.250Z"));
    assertThat(message.envelope()).contains(envelope);
  }

  @Test
  void keepsAnEventBridgeEventWholeUnderItsOwnId() {
    queue.send(EVENT);

    Message message = receive();

    assertThat(List.of(message.id(), message.body())).containsExactly("eb-1", EVENT);
  }

  @Test
  void datesAnEventWithGosZeroTimeByItsArrival() {
    queue.send(EVENT.replace("2026-03-01T10:00:00Z", "0001-01-01T00:00:00Z"));

    Message message = receive();

    assertThat(message.id()).isEqualTo("eb-1");
    assertThat(message.systemAttributes())
        .containsEntry("SentTimestamp", "" + message.sentAt().toEpochMilli());
  }

  @Test
  void ordersEventBridgeEventsOfOneSecondByTheirArrival() {
    assertThat(sentAtOfEventArriving("2026-03-01T10:00:00.400Z"))
        .isEqualTo("2026-03-01T10:00:00.400Z");
    assertThat(sentAtOfEventArriving("2026-03-01T11:30:00Z")).isEqualTo("2026-03-01T10:00:00.999Z");
  }

  @Test
  void leavesAloneBodiesThatOnlyLookLikeEnvelopes() {
    for (String body :
        List.of(
            "\"TopicArn\" {",
            "{\"TopicArn\": \"a\", \"Message\": \"b\"}",
            "{\"detail-type\": 1, \"id\": \"x\"}",
            "[\"TopicArn\"]",
            "{\"detail-type\": 1e99999999999}")) {
      Message message = Envelopes.open(Message.builder("t", "own", body).build());

      assertThat(List.of(message.id(), message.body())).containsExactly("own", body);
    }
  }

  @Test
  void prefersTheOutboxIdToAllOthers() {
    Message message =
        Message.builder("t", "own", EVENT).attributes(Map.of(Message.OUTBOX_ID, "outbox")).build();

    assertThat(Envelopes.open(message).id()).isEqualTo("outbox");
  }

  private static Instant sentAtOfEventArriving(String time) {
    return Envelopes.open(Message.builder("t", "1", EVENT).sentAt(Instant.parse(time)).build())
        .sentAt();
  }

  private Message receive() {
    start(config(), message -> {});
    eventually(() -> assertThat(started).hasSize(1));
    return started.get(0);
  }
}
