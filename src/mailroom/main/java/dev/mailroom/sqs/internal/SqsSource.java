package dev.mailroom.sqs.internal;

import static software.amazon.awssdk.services.sqs.model.QueueAttributeName.APPROXIMATE_NUMBER_OF_MESSAGES;
import static software.amazon.awssdk.services.sqs.model.QueueAttributeName.APPROXIMATE_NUMBER_OF_MESSAGES_DELAYED;
import static software.amazon.awssdk.services.sqs.model.QueueAttributeName.APPROXIMATE_NUMBER_OF_MESSAGES_NOT_VISIBLE;

import dev.mailroom.Publisher;
import dev.mailroom.internal.Trace;
import dev.mailroom.internal.aws.Aws;
import dev.mailroom.spi.Origin;
import dev.mailroom.spi.Source;
import dev.mailroom.sqs.SqsConfig;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Base64;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;
import software.amazon.awssdk.awscore.AwsRequestOverrideConfiguration;
import software.amazon.awssdk.core.SdkBytes;
import software.amazon.awssdk.services.sqs.model.BatchResultErrorEntry;
import software.amazon.awssdk.services.sqs.model.ChangeMessageVisibilityBatchRequest;
import software.amazon.awssdk.services.sqs.model.ChangeMessageVisibilityBatchRequestEntry;
import software.amazon.awssdk.services.sqs.model.DeleteMessageBatchRequest;
import software.amazon.awssdk.services.sqs.model.DeleteMessageBatchRequestEntry;
import software.amazon.awssdk.services.sqs.model.Message;
import software.amazon.awssdk.services.sqs.model.MessageAttributeValue;

/** An SQS queue as a source. A batch entry's id is its index, as a message can appear twice. */
public final class SqsSource implements Source {
  /** SQS refuses to hide a message past 12 hours, by its own clock. */
  private static final Duration LONGEST_LEASE = Duration.ofHours(12).minusSeconds(30);

  private static final Base64.Encoder BASE64 = Base64.getEncoder();
  private static final List<String> NEEDED_ATTRIBUTES =
      List.of(
          "ApproximateReceiveCount",
          "SentTimestamp",
          "MessageGroupId",
          "SequenceNumber",
          Trace.SQS_X_RAY);
  private static final Set<String> STALE_CODES =
      Set.of("ReceiptHandleIsInvalid", "MessageNotInflight", "InvalidParameterValue");

  private final QueueClient queue;
  private final String topic;
  private final SqsConfig config;
  private final List<String> attributeNames;
  private final AwsRequestOverrideConfiguration pollDeadline;

  public SqsSource(QueueClient queue, String topic) {
    this.topic = topic;
    this.queue = queue;
    this.config = queue.config;
    this.attributeNames =
        config.attributeNames().contains("All")
            ? List.of("All")
            : Stream.concat(config.attributeNames().stream(), NEEDED_ATTRIBUTES.stream())
                .distinct()
                .toList();
    this.pollDeadline = Aws.deadline(config.waitTime().plus(config.requestTimeout()));
  }

  @Override
  public String name() {
    return topic;
  }

  @Override
  public void verify() {
    queue.verify();
  }

  @Override
  public SourceLimits limits() {
    return new SourceLimits(
        config.maxMessages(), 10, 32, 2, config.visibilityTimeout(), LONGEST_LEASE, false);
  }

  @Override
  public Optional<Origin> origin() {
    return Optional.of(new Origin(queue.address(), null));
  }

  @Override
  public List<Delivery> receive(int max) {
    return queue.receive(max, attributeNames, pollDeadline).stream().map(this::toDelivery).toList();
  }

  private Delivery toDelivery(Message received) {
    var message = toRecord(received).toMessage(topic, queue.name.isFifo());
    return new Delivery(received.messageId(), received.receiptHandle(), message);
  }

  static SqsRecord toRecord(Message received) {
    Map<String, String> attributes = new HashMap<>();
    Map<String, String> types = new HashMap<>();
    for (var attribute : received.messageAttributes().entrySet()) {
      attributes.put(attribute.getKey(), text(attribute.getValue()));
      types.put(attribute.getKey(), attribute.getValue().dataType());
    }
    return new SqsRecord(
        received.messageId(), received.body(), attributes, types, received.attributesAsStrings());
  }

  private static String text(MessageAttributeValue value) {
    SdkBytes bytes = value.binaryValue();
    return bytes == null ? value.stringValue() : BASE64.encodeToString(bytes.asByteArrayUnsafe());
  }

  @Override
  public List<Result> acknowledge(List<String> handles) {
    var entries = new ArrayList<DeleteMessageBatchRequestEntry>();
    for (String handle : handles) {
      var entry = DeleteMessageBatchRequestEntry.builder().id(String.valueOf(entries.size()));
      entries.add(entry.receiptHandle(handle).build());
    }
    var request = DeleteMessageBatchRequest.builder().queueUrl(queue.url()).entries(entries);
    request.overrideConfiguration(queue.deadline);
    var response = queue.call(() -> queue.client.deleteMessageBatch(request.build()));
    return results(handles.size(), response.failed());
  }

  @Override
  public List<Result> extend(List<Hold> holds) {
    var entries = new ArrayList<ChangeMessageVisibilityBatchRequestEntry>();
    for (Hold hold : holds) {
      var entry = ChangeMessageVisibilityBatchRequestEntry.builder().receiptHandle(hold.handle());
      int secondsRoundedUp = (int) hold.duration().plusMillis(999).toSeconds();
      entries.add(entry.id("" + entries.size()).visibilityTimeout(secondsRoundedUp).build());
    }
    var request = ChangeMessageVisibilityBatchRequest.builder().queueUrl(queue.url());
    request.entries(entries).overrideConfiguration(queue.deadline);
    var response = queue.call(() -> queue.client.changeMessageVisibilityBatch(request.build()));
    return results(holds.size(), response.failed());
  }

  @Override
  public List<Result> release(List<Hold> holds) {
    return extend(holds);
  }

  @Override
  public Depth depth() {
    var counts =
        queue.attributes(
            APPROXIMATE_NUMBER_OF_MESSAGES,
            APPROXIMATE_NUMBER_OF_MESSAGES_NOT_VISIBLE,
            APPROXIMATE_NUMBER_OF_MESSAGES_DELAYED);
    long all = counts.values().stream().mapToLong(Long::parseLong).sum();
    long inFlight =
        Long.parseLong(counts.getOrDefault(APPROXIMATE_NUMBER_OF_MESSAGES_NOT_VISIBLE, "0"));
    return new Depth(all - inFlight, inFlight);
  }

  @Override
  public void redrive(List<Publisher.Outgoing> tickets) {
    queue.publisher().publish(tickets).orThrow();
  }

  private static List<Result> results(int entries, List<BatchResultErrorEntry> failed) {
    List<Result> results = new ArrayList<>(Collections.nCopies(entries, Result.DONE));
    for (BatchResultErrorEntry entry : failed) {
      String code = String.valueOf(entry.code()).replace("AWS.SimpleQueueService.", "");
      Result result = STALE_CODES.contains(code) ? Result.STALE : Result.TRY_AGAIN;
      results.set(Integer.parseInt(entry.id()), result);
    }
    return results;
  }
}
