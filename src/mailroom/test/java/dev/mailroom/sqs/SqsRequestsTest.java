package dev.mailroom.sqs;

import static dev.mailroom.testing.Eventually.eventually;
import static java.time.Duration.ofHours;
import static java.time.Duration.ofMillis;
import static java.time.Duration.ofMinutes;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;

import dev.mailroom.RetryAfter;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicBoolean;
import org.junit.jupiter.api.Test;
import software.amazon.awssdk.core.exception.SdkClientException;
import software.amazon.awssdk.services.sqs.model.BatchResultErrorEntry;
import software.amazon.awssdk.services.sqs.model.ChangeMessageVisibilityBatchRequest;
import software.amazon.awssdk.services.sqs.model.ChangeMessageVisibilityBatchResponse;
import software.amazon.awssdk.services.sqs.model.DeleteMessageBatchRequest;
import software.amazon.awssdk.services.sqs.model.DeleteMessageBatchResponse;
import software.amazon.awssdk.services.sqs.model.ReceiveMessageRequest;
import software.amazon.awssdk.services.sqs.model.ReceiveMessageResponse;

/** The requests that a processor sends to SQS, and what it does when they fail. */
class SqsRequestsTest extends ProcessorFixture {
  @Test
  void asksWithItsOptions() {
    FaultyClient client = new FaultyClient();
    queue.send("a");

    start(
        configOnTheClock()
            .client(client)
            .concurrency(100)
            .maxMessages(4)
            .waitTime(ofSeconds(1))
            .visibilityTimeout(ofSeconds(45))
            .attributeNames("SenderId"),
        message -> {});

    eventually(() -> assertThat(client.receives).isNotEmpty());
    ReceiveMessageRequest request = client.receives.get(0);
    assertThat(
            List.of(
                request.maxNumberOfMessages(),
                request.waitTimeSeconds(),
                request.visibilityTimeout()))
        .containsExactly(4, 1, 45);
    assertThat(request.messageSystemAttributeNamesAsStrings())
        .containsExactlyInAnyOrder(
            "SenderId",
            "ApproximateReceiveCount",
            "SentTimestamp",
            "MessageGroupId",
            "SequenceNumber",
            "AWSTraceHeader");
  }

  @Test
  void deletesInBatches() {
    FaultyClient client = new FaultyClient();
    queue.sendNumbered(30);

    start(configOnTheClock().client(client), message -> {});

    eventually(() -> assertThat(queue.size()).isZero());
    assertThat(client.deletes)
        .extracting(request -> request.entries().size())
        .containsExactly(10, 10, 10);
  }

  @Test
  void asksForNoMoreThanTwelveHoursAfterTheReceive() {
    FaultyClient client = new FaultyClient();
    queue.send("a");
    start(
        configOnTheClock().client(client).batchTimeout(Duration.ZERO).messageTimeout(Duration.ZERO),
        this::block);
    eventually(() -> assertThat(started).hasSize(1));

    clock.advance(ofHours(6));

    // It keeps 30 s in hand, as SQS counts by its own clock.
    eventually(() -> assertThat(visibilitiesAskedOf(client)).containsExactly(6 * 3600 - 30));
  }

  @Test
  void handsBackARetryWithItsDelayInWholeSeconds() {
    FaultyClient client = new FaultyClient();
    queue.send("a");

    start(
        configOnTheClock().client(client),
        message -> {
          throw new RetryAfter(ofHours(2).plusMillis(1));
        });

    eventually(() -> assertThat(visibilitiesAskedOf(client)).containsExactly(7201));
  }

  @Test
  void deletesAMessageThatCameTwiceWithItsNewestHandle() {
    List<String> handles = new CopyOnWriteArrayList<>();
    FaultyClient client =
        new FaultyClient() {
          @Override
          public ReceiveMessageResponse receiveMessage(ReceiveMessageRequest request) {
            // The first delivery is hidden for no time, so the next receive gets it again.
            ReceiveMessageResponse response =
                super.receiveMessage(
                    handles.isEmpty() ? request.toBuilder().visibilityTimeout(0).build() : request);
            response.messages().forEach(message -> handles.add(message.receiptHandle()));
            return response;
          }
        };
    queue.send("a");
    start(config().client(client), this::block);
    eventually(() -> assertThat(handles).hasSize(2));
    // Once another receive has begun, the processor has taken in the second delivery.
    int receives = client.receives.size();
    eventually(() -> assertThat(client.receives).hasSizeGreaterThan(receives));

    letAllGo();

    eventually(() -> assertThat(queue.size()).isZero());
    assertThat(started).hasSize(1);
    assertThat(client.deletes)
        .flatExtracting(DeleteMessageBatchRequest::entries)
        .singleElement()
        .satisfies(entry -> assertThat(entry.receiptHandle()).isEqualTo(handles.get(1)));
  }

  @Test
  void retriesOnlyTheDeletesThatFailedInsideAnAcceptedRequest() {
    AtomicBoolean first = new AtomicBoolean(true);
    FaultyClient client =
        new FaultyClient() {
          @Override
          public DeleteMessageBatchResponse deleteMessageBatch(DeleteMessageBatchRequest request) {
            if (!first.getAndSet(false)) {
              return super.deleteMessageBatch(request);
            }
            var rest = request.entries().subList(1, request.entries().size());
            return super.deleteMessageBatch(request.toBuilder().entries(rest).build()).toBuilder()
                .failed(internalError(request.entries().get(0).id()))
                .build();
          }
        };
    queue.sendNumbered(10);
    start(configOnTheClock().client(client), message -> {});
    eventually(() -> assertThat(queue.size()).isOne());

    clock.advanceUntil(ofSeconds(1), () -> assertThat(queue.size()).isZero());

    assertThat(client.deletes)
        .extracting(request -> request.entries().size())
        .containsExactly(9, 1);
    assertThat(started).hasSize(10);
  }

  @Test
  void retriesOnlyTheExtensionsThatFailedInsideAnAcceptedRequest() {
    FaultyClient client =
        new FaultyClient() {
          @Override
          public ChangeMessageVisibilityBatchResponse changeMessageVisibilityBatch(
              ChangeMessageVisibilityBatchRequest request) {
            ChangeMessageVisibilityBatchResponse response =
                super.changeMessageVisibilityBatch(request);
            return changes.size() > 1
                ? response
                : response.toBuilder().failed(internalError("1")).build();
          }
        };
    queue.sendNumbered(3);
    start(
        configOnTheClock()
            .client(client)
            .visibilityTimeout(ofMinutes(5))
            .batchTimeout(Duration.ZERO),
        this::block);
    eventually(() -> assertThat(started).hasSize(3));

    clock.advance(ofSeconds(150));
    clock.advanceUntil(ofMillis(100), () -> assertThat(client.changes).hasSize(2));

    assertThat(visibilitiesAskedOf(client)).containsExactly(300, 300, 300, 300);
    assertThat(client.changes.get(1).entries().get(0).receiptHandle())
        .isEqualTo(client.changes.get(0).entries().get(1).receiptHandle());
  }

  @Test
  void goesOnAfterFailedRequestsAndLogsOnlyTheFirstLineOfTheSdksError() {
    AtomicBoolean receiveFails = new AtomicBoolean(true);
    AtomicBoolean deleteFails = new AtomicBoolean(true);
    FaultyClient client =
        new FaultyClient() {
          @Override
          public ReceiveMessageResponse receiveMessage(ReceiveMessageRequest request) {
            if (receiveFails.getAndSet(false)) {
              throw SdkClientException.create("no route to host\nx-amz-security-token:secret");
            }
            return super.receiveMessage(request);
          }

          @Override
          public DeleteMessageBatchResponse deleteMessageBatch(DeleteMessageBatchRequest request) {
            if (deleteFails.getAndSet(false)) {
              throw SdkClientException.create("connection reset\nx-amz-security-token:secret");
            }
            return super.deleteMessageBatch(request);
          }
        };
    queue.send("a");

    start(config().client(client), message -> {});

    eventually(() -> assertThat(queue.size()).isZero());
    assertThat(started).hasSize(1);
    eventually(() -> assertThat(log.text()).contains("no route to host", "connection reset"));
    assertThat(log.text()).doesNotContain("secret");
  }

  @Test
  void goesOnAfterAReceiveThatIsNeverAnswered() {
    try (StubSqs silent = new StubSqs()) {
      AtomicBoolean first = new AtomicBoolean(true);
      FaultyClient client =
          new FaultyClient() {
            @Override
            public ReceiveMessageResponse receiveMessage(ReceiveMessageRequest request) {
              return first.getAndSet(false)
                  ? silent.client().receiveMessage(request)
                  : super.receiveMessage(request);
            }
          };
      queue.send("a");

      start(config().client(client).requestTimeout(ofSeconds(2)), message -> {});

      eventually(() -> assertThat(done).containsExactly("a"));
      eventually(() -> assertThat(log.text()).contains("receiving failed", "2000 millis"));
    }
  }

  private static List<Integer> visibilitiesAskedOf(FaultyClient client) {
    return client.changes.stream()
        .flatMap(request -> request.entries().stream())
        .map(entry -> entry.visibilityTimeout())
        .toList();
  }

  private static BatchResultErrorEntry internalError(String id) {
    return BatchResultErrorEntry.builder().id(id).code("InternalError").senderFault(false).build();
  }
}
