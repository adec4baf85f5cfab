package dev.mailroom.sqs.internal;

import dev.mailroom.Queues;
import java.util.List;
import java.util.Optional;

/** What a transport on SQS unwraps to: its queues, for the commands that look after them. */
public record SqsQueues(Queues<QueueClient> queues) {
  /** Each as a subscriber of this SNS topic. */
  public List<FedQueue> fedBy(String topicArn) {
    return queues.all().stream().map(queue -> new FedQueue(queue, topicArn)).toList();
  }

  /** The dead-letter queue of a channel's queue, if it has one. */
  public Optional<SqsDeadLetters> deadLetters(String channel) {
    return new QueueAdmin(queues.of(channel)).deadLetters();
  }
}
