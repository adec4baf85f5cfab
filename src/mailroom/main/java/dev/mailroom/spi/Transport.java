package dev.mailroom.spi;

import dev.mailroom.Outage;
import dev.mailroom.Publisher;
import java.util.List;
import java.util.Optional;
import java.util.Set;

/**
 * What carries a topic: the way to publish to it, and a source for each of its channels. Every
 * channel gets every message, and those who read one channel share them. It asks no server until it
 * is used.
 */
public interface Transport extends AutoCloseable {
  /** Sends each message to every channel. */
  Publisher publisher();

  /**
   * A new source of one channel, whose messages report this topic. Mailroom also makes a source
   * just to ask for its {@link Source#origin}, and does not close that one. So a source must start
   * no thread and open no connection of its own until it is used.
   */
  Source source(String topic, String channel);

  /** Throws {@link IllegalArgumentException} unless each channel can get every message. */
  default void checkChannels(Set<String> channels) {}

  /** Throws an {@link Outage} that names the cause unless it answers. It changes nothing. */
  default void verify() {}

  /** Throws an {@link Outage} that names the cause unless this channel can be read. */
  default void verifyReading(String channel) {}

  /** Returns a line for each of its settings that could lose or repeat work. */
  default List<String> warnings() {
    return List.of();
  }

  /** Creates what is missing for these channels, and returns a line for each thing. */
  default List<String> create(Set<String> channels) {
    return List.of();
  }

  /** This transport, or a part of it, as the given type. A wrapper must pass the call on. */
  default <T> Optional<T> unwrap(Class<T> type) {
    return type.isInstance(this) ? Optional.of(type.cast(this)) : Optional.empty();
  }

  /** Returns a warning if a setting's limit on deliveries is under 10. */
  static Optional<String> lowDeliveryLimitWarning(String setting, int limit) {
    return limit >= 10
        ? Optional.empty()
        : Optional.of(
            "%s is %d; restarts and outages use up deliveries, so a healthy message could be dead-lettered. Raise it to 100 or more"
                .formatted(setting, limit));
  }

  /** Closes the clients that it made itself. */
  @Override
  default void close() {}
}
