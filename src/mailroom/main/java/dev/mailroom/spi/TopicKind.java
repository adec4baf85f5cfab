package dev.mailroom.spi;

import java.util.List;

/**
 * A kind of topic that a config file can name, such as {@code sqs}. List your class in {@code
 * META-INF/services/dev.mailroom.spi.TopicKind}, and give it a public constructor without
 * parameters.
 */
public interface TopicKind {
  /**
   * The keys that such a topic takes. The first is the one that makes a topic this kind. Every
   * topic also takes {@code schema}, {@code movedFrom}, {@code decode} and {@code largePayloads}.
   */
  List<String> keys();

  /**
   * Reads and checks one topic's keys. It must not ask any server. It runs for local runs too,
   * where the variable for a server's URL may not be set, so keep such a {@link Setting} and read
   * it in {@link TopicDefinition#open}.
   */
  TopicDefinition read(String name, Section section);
}
