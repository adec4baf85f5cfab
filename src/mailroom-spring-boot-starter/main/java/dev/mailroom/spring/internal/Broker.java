package dev.mailroom.spring.internal;

import dev.mailroom.Publisher;
import dev.mailroom.sqs.SqsConfig;
import dev.mailroom.sqs.SqsQueue;
import org.jspecify.annotations.Nullable;

/** Connects listeners and topics to their queues. The test kit replaces it with an embedded SQS. */
public interface Broker {
  /** Starts the config of the queue with this name, URL or ARN, with its client. */
  SqsConfig.Builder queue(String queue);

  /** Returns a topic's publisher: the application's own if it has one, or else the queue's. */
  default Publisher publisher(String topic, String queue, @Nullable Publisher own) {
    return own != null ? own : new SqsQueue(queue(queue).build()).publisher();
  }
}
