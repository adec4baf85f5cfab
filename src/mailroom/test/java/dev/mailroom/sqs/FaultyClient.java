package dev.mailroom.sqs;

import static dev.mailroom.testing.TestSqs.CLIENT;

import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import software.amazon.awssdk.services.sqs.SqsClient;
import software.amazon.awssdk.services.sqs.model.ChangeMessageVisibilityBatchRequest;
import software.amazon.awssdk.services.sqs.model.ChangeMessageVisibilityBatchResponse;
import software.amazon.awssdk.services.sqs.model.DeleteMessageBatchRequest;
import software.amazon.awssdk.services.sqs.model.DeleteMessageBatchResponse;
import software.amazon.awssdk.services.sqs.model.GetQueueUrlRequest;
import software.amazon.awssdk.services.sqs.model.GetQueueUrlResponse;
import software.amazon.awssdk.services.sqs.model.ReceiveMessageRequest;
import software.amazon.awssdk.services.sqs.model.ReceiveMessageResponse;
import software.amazon.awssdk.services.sqs.model.SendMessageBatchRequest;
import software.amazon.awssdk.services.sqs.model.SendMessageBatchResponse;

/**
 * Records requests and passes them to the real server. A test overrides the one it wants to break.
 */
class FaultyClient implements SqsClient {
  final List<ReceiveMessageRequest> receives = new CopyOnWriteArrayList<>();
  final List<DeleteMessageBatchRequest> deletes = new CopyOnWriteArrayList<>();
  final List<ChangeMessageVisibilityBatchRequest> changes = new CopyOnWriteArrayList<>();
  final List<SendMessageBatchRequest> sends = new CopyOnWriteArrayList<>();

  @Override
  public GetQueueUrlResponse getQueueUrl(GetQueueUrlRequest request) {
    return CLIENT.getQueueUrl(request);
  }

  @Override
  public ReceiveMessageResponse receiveMessage(ReceiveMessageRequest request) {
    receives.add(request);
    return CLIENT.receiveMessage(request);
  }

  @Override
  public DeleteMessageBatchResponse deleteMessageBatch(DeleteMessageBatchRequest request) {
    deletes.add(request);
    return CLIENT.deleteMessageBatch(request);
  }

  @Override
  public ChangeMessageVisibilityBatchResponse changeMessageVisibilityBatch(
      ChangeMessageVisibilityBatchRequest request) {
    changes.add(request);
    return CLIENT.changeMessageVisibilityBatch(request);
  }

  @Override
  public SendMessageBatchResponse sendMessageBatch(SendMessageBatchRequest request) {
    sends.add(request);
    return CLIENT.sendMessageBatch(request);
  }

  @Override
  public String serviceName() {
    return SERVICE_NAME;
  }

  @Override
  public void close() {
    throw new AssertionError("a caller's client must stay open");
  }
}
