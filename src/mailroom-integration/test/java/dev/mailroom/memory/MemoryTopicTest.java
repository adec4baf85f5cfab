package dev.mailroom.memory;

import dev.mailroom.spi.Source;
import dev.mailroom.test.SourceConformance;
import java.time.Duration;
import java.time.InstantSource;

class MemoryTopicTest extends SourceConformance {
  private MemoryTopic topic;

  @Override
  protected Source open(Duration lease) {
    topic = new MemoryTopic(InstantSource.system(), lease);
    return topic.source("topic", "channel");
  }

  @Override
  protected void add(String... bodies) {
    topic.send(bodies);
  }
}
