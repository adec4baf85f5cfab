package dev.mailroom.sqs;

import static dev.mailroom.testing.Eventually.eventually;
import static dev.mailroom.testing.Eventually.steadily;
import static java.time.Duration.ofHours;
import static java.time.Duration.ofMinutes;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;

import dev.mailroom.Message;
import dev.mailroom.testing.HttpProxy;
import dev.mailroom.testing.HttpProxy.Fault;
import dev.mailroom.testing.TestQueue;
import dev.mailroom.testing.TestSqs;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicBoolean;
import org.junit.jupiter.api.Test;
import software.amazon.awssdk.services.sqs.SqsClient;
import software.amazon.awssdk.services.sqs.model.BatchResultErrorEntry;
import software.amazon.awssdk.services.sqs.model.ChangeMessageVisibilityBatchRequest;
import software.amazon.awssdk.services.sqs.model.ChangeMessageVisibilityBatchResponse;
import software.amazon.awssdk.services.sqs.model.DeleteMessageBatchRequest;
import software.amazon.awssdk.services.sqs.model.DeleteMessageBatchResponse;
import software.amazon.awssdk.services.sqs.model.ReceiveMessageRequest;
import software.amazon.awssdk.services.sqs.model.ReceiveMessageResponse;

class LeaseTest extends ProcessorFixture {
  @Test
  void keepsRunningAndWaitingMessagesHiddenPastTheirVisibility() {
    queue = TestQueue.fifo();
    FaultyClient client = new FaultyClient();
    queue.send("A1", "A2", "A3");
    start(config().client(client).visibilityTimeout(ofSeconds(2)), this::block);

    eventually(() -> assertThat(client.changes).hasSizeGreaterThanOrEqualTo(3));
    letAllGo();

    eventually(() -> assertThat(queue.size()).isZero());
    assertThat(started).extracting(Message::receiveCount).containsExactly(1, 1, 1);
    assertThat(client.changes.get(0).entries()).hasSize(3);
  }

  @Test
  void letsTheLeaseEndWithoutAHeartbeat() {
    FaultyClient client = new FaultyClient();
    queue.send("a");

    start(
        config().client(client).heartbeat(false).concurrency(1).visibilityTimeout(ofSeconds(1)),
        this::block);

    eventually(() -> assertThat(List.of(started.size(), queue.visible())).containsExactly(1, 1));
    assertThat(client.changes).isEmpty();
  }

  @Test
  void neverShortensALeaseAndDrainsALongBacklogOfSlowMessages() {
    FaultyClient client = new FaultyClient();
    List<String> bodies = queue.sendNumbered(300);
    start(
        config().client(client).visibilityTimeout(ofMinutes(5)).batchTimeout(Duration.ZERO),
        this::block);
    eventually(() -> assertThat(started).hasSize(10));

    for (int beat = 1; beat <= 3; beat++) {
      clock.advance(ofSeconds(160));
      int beats = beat;
      steadily(() -> assertThat(client.changes).hasSize(beats));
      assertThat(queue.hidden()).isEqualTo(10);
    }
    letAllGo();

    eventually(() -> assertThat(queue.size()).isZero());
    assertThat(done).containsExactlyInAnyOrderElementsOf(bodies);
    assertThat(client.changes)
        .flatExtracting(ChangeMessageVisibilityBatchRequest::entries)
        .allSatisfy(entry -> assertThat(entry.visibilityTimeout()).isEqualTo(300));
  }

  @Test
  void asksForNoMoreThanTwelveHoursAfterTheReceive() {
    FaultyClient client = new FaultyClient();
    queue.send("a");
    start(
        config().client(client).visibilityTimeout(ofHours(10)).messageTimeout(Duration.ZERO),
        this::block);
    eventually(() -> assertThat(started).hasSize(1));

    clock.advance(ofHours(6));
    steadily(() -> assertThat(client.changes).hasSize(1));
    clock.advance(ofHours(5));

    steadily(() -> assertThat(client.changes).hasSize(1));
    assertThat(client.changes.get(0).entries().get(0).visibilityTimeout())
        .isBetween(21_000, 21_600);
  }

  @Test
  void deletesInBatches() {
    FaultyClient client = new FaultyClient();
    queue.sendNumbered(10);
    start(config().client(client), this::block);
    eventually(() -> assertThat(started).hasSize(10));

    letAllGo();

    eventually(() -> assertThat(queue.size()).isZero());
    assertThat(client.deletes).hasSizeLessThanOrEqualTo(2);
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
    eventually(() -> assertThat(client.receives).hasSizeGreaterThan(2));

    letAllGo();

    eventually(() -> assertThat(queue.size()).isZero());
    assertThat(handles).hasSize(2);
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
            if (request.entries().size() < 2 || !first.getAndSet(false)) {
              return super.deleteMessageBatch(request);
            }
            var rest = request.entries().subList(1, request.entries().size());
            return super.deleteMessageBatch(request.toBuilder().entries(rest).build()).toBuilder()
                .failed(internalError(request.entries().get(0).id()))
                .build();
          }
        };
    queue.sendNumbered(10);

    start(config().client(client), message -> {});

    eventually(() -> assertThat(queue.size()).isZero());
    assertThat(first).isFalse();
    assertThat(client.deletes).flatExtracting(DeleteMessageBatchRequest::entries).hasSize(10);
    assertThat(started).hasSize(10);
  }

  @Test
  void retriesOnlyTheExtensionsThatFailed() {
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
    start(config().client(client), this::block);
    eventually(() -> assertThat(started).hasSize(3));

    clock.advance(ofSeconds(16));

    steadily(() -> assertThat(client.changes).hasSize(2));
    assertThat(client.changes.get(1).entries())
        .singleElement()
        .satisfies(
            entry ->
                assertThat(entry.receiptHandle())
                    .isEqualTo(client.changes.get(0).entries().get(1).receiptHandle()));
  }

  @Test
  void retriesDeletesThroughTenSecondsOfOutageWithFewLogLines() throws Exception {
    try (HttpProxy proxy = new HttpProxy(TestSqs.ENDPOINT, Duration.ZERO);
        SqsClient client = TestSqs.client(proxy.endpoint())) {
      queue.sendNumbered(50);
      SqsProcessor processor = start(config().client(client).concurrency(50), this::block);
      eventually(() -> assertThat(started).hasSize(50));

      proxy.inject(action -> Fault.CUT);
      letAllGo();
      for (int step = 0; step < 5; step++) {
        int before = proxy.requests("DeleteMessageBatch");
        clock.advance(ofSeconds(2));
        eventually(
            () -> assertThat(proxy.requests("DeleteMessageBatch")).isGreaterThan(before + 10));
      }
      proxy.inject(action -> Fault.NONE);

      eventually(() -> assertThat(queue.size()).isZero());
      assertThat(started).hasSize(50);
      eventually(() -> assertThat(log.entries()).hasSizeBetween(1, 4));
      processor.close();
    }
  }

  @Test
  void startsNoWaitingMessageWhoseLeaseHasEnded() {
    queue = TestQueue.fifo();
    queue.send("A1", "A2");
    start(config().batchTimeout(Duration.ZERO), this::block);
    eventually(() -> assertThat(started).hasSize(1));

    // As if the process had been frozen: another replica may have A2 by now.
    clock.advance(ofSeconds(31));
    letAllGo();

    steadily(() -> assertThat(done).containsExactly("A1"));
  }

  private static BatchResultErrorEntry internalError(String id) {
    return BatchResultErrorEntry.builder().id(id).code("InternalError").senderFault(false).build();
  }
}
