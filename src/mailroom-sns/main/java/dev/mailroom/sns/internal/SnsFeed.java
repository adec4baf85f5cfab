package dev.mailroom.sns.internal;

import dev.mailroom.Outage;
import dev.mailroom.sns.SnsTopic;
import dev.mailroom.spi.Transport;
import dev.mailroom.sqs.internal.FedQueue;
import dev.mailroom.sqs.internal.SqsQueues;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;

/** An SNS topic of a config file, with the queues that should receive its messages. */
record SnsFeed(String arn, List<FedQueue> queues) {
  SnsFeed(String arn, Transport transport) {
    this(arn, transport.unwrap(SqsQueues.class).map(queues -> queues.fedBy(arn)).orElse(List.of()));
  }

  /** Allows the topic to send to each queue, and returns a line for each policy that it changed. */
  List<String> connect() {
    List<String> lines = new ArrayList<>();
    for (FedQueue queue : queues) {
      if (queue.allowTopic()) {
        lines.add("let the SNS topic send to the queue " + queue.name());
      }
    }
    return lines;
  }

  /** Returns warnings. Throws an {@link Outage} unless a published message reaches every queue. */
  List<String> verify() {
    List<SnsTopic.Subscriber> subscribers;
    try (SnsTopic topic = new SnsTopic(arn)) {
      subscribers = topic.subscribers();
    }
    for (FedQueue queue : queues) {
      Optional<String> problem =
          queue.problem().or(() -> subscriptionProblem(queue.arn(), subscribers));
      if (problem.isPresent()) {
        throw new Outage(
            "SNS would discard the messages for the queue " + queue.name() + ": " + problem.get());
      }
    }
    return subscribers.stream().anyMatch(SnsTopic.Subscriber::isConfirmed)
        ? List.of()
        : List.of("nothing subscribes to the SNS topic, so it drops every message");
  }

  private Optional<String> subscriptionProblem(String queueArn, List<SnsTopic.Subscriber> all) {
    if (all.contains(new SnsTopic.Subscriber(queueArn, true))) {
      return Optional.empty();
    }
    String subscribe =
        "aws sns subscribe --topic-arn %s --protocol sqs --notification-endpoint %s"
            .formatted(arn, queueArn);
    return Optional.of(
        all.contains(new SnsTopic.Subscriber(queueArn, false))
            ? "its subscription is not confirmed; as the queue's owner, run " + subscribe
            : "it does not subscribe to the topic; run " + subscribe);
  }
}
