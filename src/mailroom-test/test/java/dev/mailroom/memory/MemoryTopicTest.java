package dev.mailroom.memory;

import dev.mailroom.spi.Source;
import dev.mailroom.test.SourceConformance;
import java.time.Duration;
import java.time.InstantSource;

class MemoryTopicTest implements SourceConformance {
  private MemoryTopic topic;

  @Override
  public Source open(Duration lease) {
    topic = new MemoryTopic(InstantSource.system(), lease);
    return topic.source("topic", "channel");
  }

  @Override
  public void add(String... bodies) {
    topic.send(bodies);
  }
}
