package dev.mailroom.sqs;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.mailroom.Publisher;
import dev.mailroom.Text;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import software.amazon.awssdk.core.exception.SdkException;
import software.amazon.awssdk.services.sqs.model.SendMessageBatchRequestEntry;
import software.amazon.awssdk.services.sqs.model.SendMessageBatchResponse;

/** Sends to an SQS queue, in requests that are split by count and by bytes. */
final class SqsPublisher implements Publisher {
  private static final int MOST_BYTES = 1_048_576;
  private static final int MOST_ENTRIES = 10;
  private static final Pattern FIFO_ID = Pattern.compile("[!-~]{1,128}");
  private static final Pattern FORBIDDEN =
      Pattern.compile("[^\\t\\n\\r\\x20-\\x{D7FF}\\x{E000}-\\x{FFFD}\\x{10000}-\\x{10FFFF}]");

  private final SqsQueue queue;

  SqsPublisher(SqsQueue queue) {
    this.queue = queue;
  }

  @Override
  public Optional<String> objection(Outgoing message) {
    int bytes = bytes(message);
    if (bytes == 0 || bytes > MOST_BYTES) {
      return Optional.of("it has %d bytes, and SQS takes 1 to %d".formatted(bytes, MOST_BYTES));
    }
    return FORBIDDEN
        .matcher(message.body())
        .results()
        .findFirst()
        .map(
            found ->
                "SQS cannot carry its character U+%04X".formatted(found.group().codePointAt(0)));
  }

  @Override
  public Receipt publish(List<Outgoing> messages) {
    List<Outgoing> accepted = new ArrayList<>();
    for (List<Outgoing> batch : split(messages)) {
      try {
        SendMessageBatchResponse response = send(batch);
        response
            .successful()
            .forEach(entry -> accepted.add(batch.get(Integer.parseInt(entry.id()))));
        if (!response.failed().isEmpty()) {
          return new Receipt(accepted, "SQS refused a message: " + response.failed().get(0).code());
        }
      } catch (SdkException e) {
        return new Receipt(accepted, queue.explain(e));
      }
    }
    return new Receipt(accepted, null);
  }

  private SendMessageBatchResponse send(List<Outgoing> batch) {
    List<SendMessageBatchRequestEntry> entries =
        IntStream.range(0, batch.size()).mapToObj(i -> entry(i, batch.get(i))).toList();
    return queue.client.sendMessageBatch(
        request ->
            request.queueUrl(queue.url()).entries(entries).overrideConfiguration(queue.deadline));
  }

  private SendMessageBatchRequestEntry entry(int position, Outgoing message) {
    SendMessageBatchRequestEntry.Builder entry =
        SendMessageBatchRequestEntry.builder()
            .id(String.valueOf(position))
            .messageBody(message.body());
    if (queue.config.queue.isFifo()) {
      entry
          .messageGroupId(fifoId(message.key() == null ? message.id() : message.key()))
          .messageDeduplicationId(fifoId(message.id()));
    }
    return entry.build();
  }

  private static String fifoId(String text) {
    return FIFO_ID.matcher(text).matches() ? text : Text.digest(text);
  }

  private static List<List<Outgoing>> split(List<Outgoing> messages) {
    List<List<Outgoing>> batches = new ArrayList<>();
    List<Outgoing> batch = new ArrayList<>();
    int room = 0;
    for (Outgoing message : messages) {
      int bytes = bytes(message);
      if (batches.isEmpty() || batch.size() == MOST_ENTRIES || bytes > room) {
        batch = new ArrayList<>();
        batches.add(batch);
        room = MOST_BYTES;
      }
      batch.add(message);
      room -= bytes;
    }
    return batches;
  }

  private static int bytes(Outgoing message) {
    return message.body().getBytes(UTF_8).length;
  }
}
