package dev.mailroom.sqs.internal;

import dev.mailroom.Message;
import dev.mailroom.Outage;
import dev.mailroom.Publisher.Outgoing;
import dev.mailroom.internal.Lists;
import dev.mailroom.internal.Trace;
import dev.mailroom.internal.aws.SendRules;
import dev.mailroom.spi.Source;
import dev.mailroom.spi.Source.Hold;
import dev.mailroom.sqs.SqsConfig;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.UUID;
import software.amazon.awssdk.services.sqs.model.MessageAttributeValue;
import software.amazon.awssdk.services.sqs.model.SendMessageRequest;

/**
 * Reads a queue's SQS dead-letter queue. Reading hides a message, so {@link #close} releases what
 * was read. After a kill, the messages reappear by themselves. Not thread-safe.
 */
public final class SqsDeadLetters implements AutoCloseable {
  private static final Duration HIDDEN = Duration.ofMinutes(15);
  private static final Duration WAIT = Duration.ofSeconds(1);
  private static final int MAX_ATTRIBUTES = 10;
  private static final int EMPTY_POLLS = 2;

  private final QueueClient origin;
  private final String originArn;
  private final QueueClient queue;
  private final Source source;
  private final Set<String> seen = new HashSet<>();
  private final Map<String, String> held = new LinkedHashMap<>();

  /** A dead letter, as an iterator would get it and as it was sent. */
  public record Letter(Message message, SqsRecord record) {}

  SqsDeadLetters(QueueClient origin, String originArn, String deadLetterArn) {
    var config = SqsConfig.forQueue(deadLetterArn).visibilityTimeout(HIDDEN).waitTime(WAIT);
    this.origin = origin;
    this.originArn = originArn;
    this.queue = new QueueClient(config.topic(origin.config.topic()).client(origin.client).build());
    this.source = queue.source();
  }

  public String name() {
    return queue.config.queueName();
  }

  /** Counts all messages, including those of other queues that share the dead-letter queue. */
  public long size() {
    Source.Depth depth = source.depth();
    return depth.waiting() + depth.inFlight();
  }

  /** Returns the next letters, or an empty list at the end. It skips those of other queues. */
  public List<Letter> next() {
    for (int empty = 0; empty < EMPTY_POLLS; ) {
      List<Letter> letters = new ArrayList<>();
      empty++;
      for (var one : queue.receive(10, List.of("All"), queue.deadline)) {
        held.put(one.messageId(), one.receiptHandle());
        if (seen.add(one.messageId())) {
          empty = 0;
          SqsRecord record = SqsSource.toRecord(one);
          String from = record.systemAttributes().get("DeadLetterQueueSourceArn");
          if (from == null || from.equals(originArn)) {
            letters.add(new Letter(record.toMessage(source.name(), origin.name.isFifo()), record));
          }
        }
      }
      if (!letters.isEmpty()) {
        return letters;
      }
    }
    return List.of();
  }

  /**
   * Sends the letter back to its queue with more attributes, and then deletes it here.
   *
   * @return false if the attributes do not fit, in which case the letter stays
   */
  public boolean redrive(Letter letter, Map<String, String> more) {
    SqsRecord record = letter.record;
    Map<String, String> texts = new HashMap<>(record.attributes());
    texts.putAll(more);
    String group = record.systemAttributes().get("MessageGroupId");
    Outgoing sized = new Outgoing(UUID.randomUUID().toString(), group, record.body(), texts);
    if (texts.size() > MAX_ATTRIBUTES || SendRules.SQS.objection(sized).isPresent()) {
      return false;
    }
    Map<String, MessageAttributeValue> attributes = new HashMap<>();
    Map<String, String> types = new HashMap<>(record.attributeTypes());
    types.keySet().removeAll(more.keySet());
    texts.forEach(
        (name, text) -> attributes.put(name, SqsPublisher.attribute(types.get(name), text)));
    var request =
        SendMessageRequest.builder()
            .queueUrl(origin.call(origin::url))
            .messageBody(record.body())
            .messageAttributes(attributes)
            .messageSystemAttributesWithStrings(SqsPublisher.xRay(Trace.of(letter.message)))
            .messageGroupId(group)
            .messageDeduplicationId(origin.name.isFifo() ? sized.id() : null)
            .overrideConfiguration(origin.deadline);
    origin.call(() -> origin.client.sendMessage(request.build()));
    delete(letter);
    return true;
  }

  public void delete(Letter letter) {
    String id = letter.record.messageId();
    String handle = Objects.requireNonNull(held.remove(id));
    if (!source.acknowledge(List.of(handle)).equals(List.of(Source.Result.DONE))) {
      throw new Outage("SQS did not delete message " + id + " from " + name());
    }
  }

  /** Releases the letters that were read, so that {@link #next} starts from the beginning. */
  @Override
  public void close() {
    List<Hold> holds =
        held.values().stream().map(handle -> new Hold(handle, Duration.ZERO)).toList();
    held.clear();
    seen.clear();
    Lists.partition(holds, source.limits().maxSettle()).forEach(source::release);
  }
}
