package dev.mailroom.config;

import dev.mailroom.Outage;
import dev.mailroom.Transport;
import java.util.List;
import java.util.Set;

/** The keys of a topic that say what carries it. */
sealed interface TransportConfig
    permits AwsTopicConfig, CollectionTopicConfig, QueueTopicConfig, StreamTopicConfig {
  /** Its kind and address. It needs no variable that holds a URL. */
  String describe();

  /**
   * What a channel reads, as text that is equal only where two readers would split the messages.
   *
   * @throws IllegalArgumentException if the channel has nothing to read
   */
  String queueOf(String channel);

  /** The names that its messages report as their topic, when they are read without a config. */
  List<String> bareNames();

  /** The channels that have a queue, whether or not the file has a worker for them. */
  default Set<String> queueChannels() {
    return Set.of();
  }

  /** Checks what depends on the store or on a URL, without asking any server. */
  default void check(StoreConfig store, boolean isRead) {}

  /** Throws an {@link Outage} or gives warnings, where that takes more than the transport knows. */
  default List<String> verify(Transport transport) {
    return List.of();
  }

  /** Makes what the transport cannot, and tells of each thing in a line. */
  default List<String> create(Transport transport) {
    return List.of();
  }

  /** Makes the transport, for these channels of the file. */
  Transport open(Clients clients, Set<String> channels);
}
