package dev.mailroom.sqs;

import dev.mailroom.spi.Source;
import dev.mailroom.test.SourceConformance;
import dev.mailroom.testing.TestQueue;
import java.time.Duration;

class SqsSourceTest extends SourceConformance {
  private TestQueue queue;

  @Override
  protected Source open(Duration lease) {
    queue = TestQueue.standard();
    return new SqsQueue(queue.config().visibilityTimeout(lease).waitTime(Duration.ZERO).build())
        .source();
  }

  @Override
  protected void add(String... bodies) {
    queue.send(bodies);
  }
}
