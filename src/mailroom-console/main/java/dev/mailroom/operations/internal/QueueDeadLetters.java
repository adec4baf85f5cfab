package dev.mailroom.operations.internal;

import dev.mailroom.Message;
import dev.mailroom.outbox.spi.OutboxRecord;
import dev.mailroom.sqs.internal.SqsDeadLetters;
import dev.mailroom.sqs.internal.SqsDeadLetters.Letter;
import dev.mailroom.sqs.internal.SqsQueues;
import dev.mailroom.store.FailedMessage;
import dev.mailroom.store.internal.merge.Version;
import dev.mailroom.store.spi.FailedHead;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** The messages in an SQS dead-letter queue. SQS keeps no reason, failure time or order. */
final class QueueDeadLetters implements DeadLetters {
  private static final String REASON = "SQS moved it after too many receives";

  private final SqsDeadLetters queue;
  private final String topic;
  private final String channel;
  private final Deployment deployment;
  private final Map<String, Letter> currentPage = new HashMap<>();

  QueueDeadLetters(Deployment deployment, String topic, @Nullable String channel) {
    this.deployment = deployment;
    SqsQueues sqs = deployment.transport(topic).unwrap(SqsQueues.class).orElse(null);
    if (sqs == null) {
      throw new Refusal("the topic \"" + topic + "\" has no SQS queue");
    }
    List<String> channels = deployment.topic(topic).channels();
    if (channel == null ? channels.size() > 1 : !channels.contains(channel)) {
      throw new Refusal("pick the queue with --channel: " + String.join(", ", channels));
    }
    this.topic = topic;
    this.channel = channel == null ? channels.get(0) : channel;
    String problem = "the queue of \"" + topic + "\" has no redrive policy";
    this.queue = sqs.deadLetters(this.channel).orElseThrow(() -> new Refusal(problem));
  }

  @Override
  public void visit(
      Selection selection, String after, Progress progress, Predicate<List<FailedHead>> visitor) {
    if (!after.isEmpty()) {
      throw new Refusal("an SQS queue has no order to go on in; raise the limit instead");
    }
    MessageSearch search =
        selection.body() == null
            ? null
            : new MessageSearch(
                deployment, EncodedTopics.of(deployment), selection.body(), progress);
    Predicate<FailedHead> isSelected =
        head ->
            selection.fits(head)
                && (search == null || read(head).filter(search::matches).isPresent());
    try (queue) {
      List<Letter> page;
      do {
        page = queue.next();
        currentPage.clear();
        page.forEach(letter -> currentPage.put(letter.record().messageId(), letter));
        progress.add(page.size(), 0);
      } while (!page.isEmpty()
          && !progress.isStopped()
          && visitor.test(page.stream().map(this::head).filter(isSelected).toList()));
    }
  }

  private FailedHead head(Letter letter) {
    Message message = letter.message();
    String id = letter.record().messageId();
    return new FailedHead(
        id,
        channel,
        topic,
        channel,
        message.id(),
        id,
        null,
        REASON,
        REASON,
        message.body().length(),
        message.receiveCount(),
        message.sentAt(),
        false,
        false);
  }

  @Override
  public Optional<FailedMessage> read(FailedHead head) {
    Message message = letter(head).message().toBuilder().topic(topic).build();
    return Optional.of(
        new FailedMessage(
            channel, head.id(), message, REASON, "", head.attempts(), head.failedAt()));
  }

  @Override
  public String destination(FailedHead head, RedriveOptions options) {
    Message message = letter(head).message();
    if (!options.asNew()
        && message.position().isPresent()
        && Collections.disjoint(
            message.attributes().keySet(), List.of(OutboxRecord.VERSION, OutboxRecord.SEQUENCE))) {
      throw new Refusal(
          "SQS resets the time of a FIFO message that it moves, so a redrive could overwrite newer data; pass --as-new if the routes have a versionField, or that does not matter");
    }
    return "the queue of " + topic + ", from " + queue.name();
  }

  /** A message that is sent again gets a new id and time, so attributes carry the old ones. */
  @Override
  public int redrive(List<FailedHead> page, RedriveOptions options) {
    int sent = 0;
    for (FailedHead head : page) {
      Message message = letter(head).message();
      String version = Version.of(message).toText();
      var identity = Map.of(Message.OUTBOX_ID, message.id(), OutboxRecord.VERSION, version);
      sent += queue.redrive(letter(head), identity) ? 1 : 0;
    }
    return sent;
  }

  @Override
  public int purge(List<FailedHead> page) {
    page.forEach(head -> queue.delete(letter(head)));
    return page.size();
  }

  private Letter letter(FailedHead head) {
    return Objects.requireNonNull(currentPage.get(head.key()));
  }
}
