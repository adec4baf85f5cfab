package dev.mailroom.sqs.internal;

import java.util.Map;
import java.util.Optional;
import software.amazon.awssdk.services.sqs.model.QueueAttributeName;
import software.amazon.awssdk.services.sqs.model.SetQueueAttributesRequest;

/** A queue that an SNS topic feeds. SNS silently discards what it is not allowed to deliver. */
public record FedQueue(QueueClient queue, String topicArn) {
  public String name() {
    return queue.config.queueName();
  }

  public String arn() {
    var arn = QueueAttributeName.QUEUE_ARN;
    return queue.attributes(arn).getOrDefault(arn, "");
  }

  /** Returns why SNS cannot deliver to the queue, with the fix, or empty if it can. */
  public Optional<String> problem() {
    Map<QueueAttributeName, String> settings = queue.attributes(QueueAttributeName.ALL);
    QueuePolicy policy = QueuePolicy.of(settings);
    if (policy.deniesSns()) {
      return Optional.of("its access policy denies sqs:SendMessage to SNS; remove that statement");
    }
    if (!policy.allows(topicArn)) {
      return Optional.of("its access policy does not let the topic send; run init");
    }
    if (settings.getOrDefault(QueueAttributeName.KMS_MASTER_KEY_ID, "").endsWith("alias/aws/sqs")) {
      return Optional.of(
          "SNS cannot use its key, alias/aws/sqs; choose SSE-SQS, or a key of your own whose policy admits SNS");
    }
    return Optional.empty();
  }

  /** Adds a statement for the topic to its policy, and says whether one was missing. */
  public boolean allowTopic() {
    QueuePolicy policy = QueuePolicy.of(queue.attributes(QueueAttributeName.ALL));
    if (policy.allows(topicArn)) {
      return false;
    }
    var request = SetQueueAttributesRequest.builder().queueUrl(queue.call(queue::url));
    request.attributes(Map.of(QueueAttributeName.POLICY, policy.allowing(topicArn)));
    request.overrideConfiguration(queue.deadline);
    queue.call(() -> queue.client.setQueueAttributes(request.build()));
    return true;
  }
}
