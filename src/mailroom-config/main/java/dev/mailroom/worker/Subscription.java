package dev.mailroom.worker;

/**
 * A topic and the channel on which a worker reads it. Every channel gets every message of the
 * topic, and the workers on one channel divide its messages among themselves.
 */
public record Subscription(String topic, String channel) {
  public Subscription {
    if (channel.isBlank()) {
      throw new IllegalArgumentException("a channel's name must not be empty");
    }
  }
}
