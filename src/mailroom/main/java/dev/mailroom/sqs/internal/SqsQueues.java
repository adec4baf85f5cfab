package dev.mailroom.sqs.internal;

import dev.mailroom.Queues;
import java.util.List;
import java.util.Optional;

/** The queues of a transport on SQS. The commands get this from {@code Transport.unwrap}. */
public record SqsQueues(Queues<QueueClient> queues) {
  /** Returns each queue as a subscriber of this SNS topic. */
  public List<FedQueue> fedBy(String topicArn) {
    return queues.all().stream().map(queue -> new FedQueue(queue, topicArn)).toList();
  }

  /** The dead-letter queue of a channel's queue, if it has one. */
  public Optional<SqsDeadLetters> deadLetters(String channel) {
    return new QueueAdmin(queues.of(channel)).deadLetters();
  }
}
