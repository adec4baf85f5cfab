package dev.mailroom.sqs;

import dev.mailroom.Outage;
import dev.mailroom.Publisher;
import dev.mailroom.spi.Source;
import dev.mailroom.sqs.internal.QueueClient;

/** One SQS queue, for an outbox to publish to or a loop to read. It connects at first use. */
public final class SqsQueue implements AutoCloseable {
  private final QueueClient queue;

  public SqsQueue(SqsConfig config) {
    this.queue = new QueueClient(config);
  }

  /** Returns a source for a {@code ConsumerLoop}. {@link SqsProcessor} builds both for you. */
  public Source source() {
    return queue.source();
  }

  /** Returns the publisher to pass to {@code outbox.addTopic}. */
  public Publisher publisher() {
    return queue.publisher();
  }

  /** Throws an {@link Outage} that names the cause unless the queue exists and answers. */
  public void verify() {
    queue.verify();
  }

  /** Closes the client, unless it is the caller's. */
  @Override
  public void close() {
    queue.close();
  }
}
