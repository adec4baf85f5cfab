package dev.mailroom.operations.internal;

import dev.mailroom.operations.internal.Deployment.Topic;
import dev.mailroom.outbox.internal.StoreOutbox;
import dev.mailroom.store.internal.names.NameRegistry;
import dev.mailroom.store.internal.names.Reader;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** Maps each name that a message may have for a topic with decoders to that topic's name today. */
final class EncodedTopics {
  private EncodedTopics() {}

  /** Covers the names that the deployment knows. */
  static Map<String, String> of(Deployment deployment) {
    Map<String, String> topics = new HashMap<>();
    for (Topic topic : deployment.topics()) {
      if (!topic.encodings().isEmpty()) {
        topics.put(topic.name(), topic.name());
        topic.otherNames().forEach(name -> addAlias(topics, name, topic.name()));
      }
    }
    return topics;
  }

  /** Also covers the names from before a rename, which the store remembers. */
  static Map<String, String> inStore(Deployment deployment) {
    Map<String, String> topics = of(deployment);
    if (topics.isEmpty()) {
      return topics;
    }
    StoreOutbox.of(deployment.store())
        .topics()
        .byStoredName()
        .forEach((name, topic) -> addAlias(topics, name, topic));
    List<Reader> readers = NameRegistry.of(deployment.store()).readers();
    for (Reader reader : readers) {
      readers.stream()
          .filter(other -> other.marks().equals(reader.marks()))
          .forEach(other -> addAlias(topics, other.topic(), reader.topic()));
    }
    return topics;
  }

  private static void addAlias(Map<String, String> topics, String alias, String name) {
    String topic = topics.get(name);
    if (topic != null) {
      topics.putIfAbsent(alias, topic);
    }
  }
}
