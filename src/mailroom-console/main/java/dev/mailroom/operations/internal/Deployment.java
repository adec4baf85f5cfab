package dev.mailroom.operations.internal;

import dev.mailroom.Decoder;
import dev.mailroom.Outage;
import dev.mailroom.internal.Suggestions;
import dev.mailroom.spi.Transport;
import dev.mailroom.store.spi.InboxStore;
import dev.mailroom.store.spi.Target;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/**
 * The store, topics and workers that the operations act on. A config file describes one, and so do
 * an application's listeners. It must be thread-safe, and need not have the workers' classes.
 */
public interface Deployment {
  /** Returns the store, whose outbox has the topics. It may throw {@link Outage}. */
  InboxStore store();

  List<Topic> topics();

  List<Worker> workers();

  /** Returns what carries one of the {@link #topics}, or throws {@link Refusal}. */
  Transport transport(String topic);

  /**
   * Returns what a topic's bodies pass through before a worker reads them.
   *
   * @throws Refusal if a decoder's class is not available
   */
  default List<Decoder> decoders(String topic) {
    return List.of();
  }

  /** Returns the targets in which a search looks for a document. */
  default List<Target> targets() {
    return workers().stream().flatMap(worker -> worker.writes().stream()).distinct().toList();
  }

  /** Returns the topic of this name, or throws {@link Refusal}. */
  default Topic topic(String name) {
    List<String> names = topics().stream().map(Topic::name).toList();
    if (!names.contains(name)) {
      throw new Refusal(Suggestions.unknown("topic", name, names));
    }
    return topics().get(names.indexOf(name));
  }

  /** Returns the topic of the messages that report this name, which may be that of its queue. */
  default Optional<Topic> topicReadAs(String name) {
    return Stream.concat(
            topics().stream().filter(topic -> topic.name().equals(name)),
            topics().stream().filter(topic -> topic.otherNames().contains(name)))
        .findFirst();
  }

  default List<String> workersOn(String topic, String channel) {
    Subscription wanted = new Subscription(topic, channel);
    return workers().stream()
        .filter(one -> one.reads().contains(wanted))
        .map(Worker::name)
        .toList();
  }

  /**
   * A topic.
   *
   * @param description its kind and address, without credentials
   * @param channels those that have a worker or a queue. A single queue without workers has "".
   * @param takesAnyChannel whether a channel that is not listed can be read, as a Redis stream's
   *     can
   * @param otherNames what its messages report as their topic when they are read without a config
   * @param encodings the names of its decoders in their order, such as {@code base64}, or "s3" for
   *     large payloads
   */
  record Topic(
      String name,
      String description,
      List<String> channels,
      boolean takesAnyChannel,
      List<String> otherNames,
      List<String> encodings) {
    /** Creates a topic that has only these channels, one name and no decoders. */
    public Topic(String name, String description, List<String> channels) {
      this(name, description, channels, false, List.of(), List.of());
    }
  }

  /** A worker, with the topics and the targets that it is known to use. */
  record Worker(
      String name, List<Subscription> reads, List<String> publishes, List<Target> writes) {}

  /** A topic, and a channel on which it is read. */
  record Subscription(String topic, String channel) {}
}
