package dev.mailroom.store.spi;

import dev.mailroom.internal.Digest;
import java.time.Duration;

/** Proof that a channel has applied the message with this id from this topic. */
public record Mark(String channel, String topic, String id) {
  /**
   * Twice SQS's longest retention and a little more, so it covers a stay in a dead-letter queue.
   */
  public static final Duration LIFETIME = Duration.ofDays(30);

  /** What a store files it under: short and plain, whatever the id holds. */
  public String key() {
    return Digest.of(channel, topic, id);
  }
}
