package dev.mailroom.chaos;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import dev.mailroom.lambda.LambdaRuntime;
import dev.mailroom.testing.TestQueue;
import dev.mailroom.testing.TestSqs;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicInteger;
import software.amazon.awssdk.core.exception.SdkException;
import software.amazon.awssdk.services.sqs.model.DeleteMessageBatchRequestEntry;
import software.amazon.awssdk.services.sqs.model.Message;

/**
 * Does what Lambda's event source does: it receives a batch, invokes the function, and deletes the
 * messages that the answer does not list.
 *
 * @param done counts the messages that the function has finished
 */
record EventSource(TestQueue queue, LambdaRuntime function, AtomicInteger done)
    implements Runnable {
  private static final ObjectMapper JSON = new ObjectMapper();

  /** Runs until it is interrupted, and then closes the function. */
  @Override
  public void run() {
    try (function) {
      while (!Thread.interrupted()) {
        List<Message> batch = receive();
        if (!batch.isEmpty()) {
          deleteFinished(batch, function.invoke(event(batch)));
        }
      }
    } catch (InterruptedException | IOException | SdkException stopped) {
      // The function's process has now ended, so the trial starts another.
    }
  }

  private List<Message> receive() {
    return TestSqs.CLIENT
        .receiveMessage(
            request ->
                request
                    .queueUrl(queue.url())
                    .maxNumberOfMessages(10)
                    .waitTimeSeconds(1)
                    .visibilityTimeout((int) Fault.LEASE.toSeconds())
                    .messageSystemAttributeNamesWithStrings("All"))
        .messages();
  }

  private String event(List<Message> batch) throws IOException {
    List<?> records =
        batch.stream()
            .map(
                message ->
                    Map.of(
                        "messageId", message.messageId(),
                        "receiptHandle", message.receiptHandle(),
                        "body", message.body(),
                        "attributes", message.attributesAsStrings(),
                        "eventSource", "aws:sqs",
                        "eventSourceARN", "arn:aws:sqs:eu-west-1:000000000000:" + queue.name()))
            .toList();
    return JSON.writeValueAsString(Map.of("Records", records));
  }

  private void deleteFinished(List<Message> batch, JsonNode answer) {
    List<String> listed = answer.findValuesAsText("itemIdentifier");
    List<DeleteMessageBatchRequestEntry> finished =
        batch.stream()
            .filter(message -> !listed.contains(message.messageId()))
            .map(
                message ->
                    DeleteMessageBatchRequestEntry.builder()
                        .id(message.messageId())
                        .receiptHandle(message.receiptHandle())
                        .build())
            .toList();
    if (!answer.has("errorType") && !finished.isEmpty()) {
      done.addAndGet(finished.size());
      TestSqs.CLIENT.deleteMessageBatch(request -> request.queueUrl(queue.url()).entries(finished));
    }
  }
}
