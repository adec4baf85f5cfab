package dev.mailroom.store;

import dev.mailroom.Text;
import java.time.Duration;

/** Proof that a worker has applied the message with this id from this topic. */
public record Mark(String worker, String topic, String id) {
  /**
   * Twice SQS's longest retention and a little more, so it covers a stay in a dead-letter queue.
   */
  public static final Duration LIFETIME = Duration.ofDays(30);

  /** What a store files it under: short and plain, whatever the id holds. */
  public String key() {
    return Text.digest(worker, topic, id);
  }
}
