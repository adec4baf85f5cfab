package dev.mailroom.sqs;

import dev.mailroom.spi.Source;
import dev.mailroom.test.SourceConformance;
import dev.mailroom.testing.TestQueue;
import java.time.Duration;

class SqsSourceTest implements SourceConformance {
  private TestQueue queue;

  @Override
  public Source open(Duration lease) {
    queue = TestQueue.standard();
    return new SqsQueue(queue.config().visibilityTimeout(lease).waitTime(Duration.ZERO).build())
        .source();
  }

  @Override
  public void add(String... bodies) {
    queue.send(bodies);
  }
}
