package dev.mailroom.worker;

/** A worker's claim on a topic. Every channel gets every message, and its readers share them. */
public record Subscription(String topic, String channel) {
  public Subscription {
    if (channel.isBlank()) {
      throw new IllegalArgumentException("a channel's name must not be empty");
    }
  }
}
