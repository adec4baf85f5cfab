package dev.mailroom.outbox;

import dev.mailroom.Metrics;
import dev.mailroom.Publisher;
import java.time.Duration;

/**
 * A store's outbox. What a commit publishes waits here until a relay has sent it. Add the topics
 * that can be published to, and start a relay. It is safe across threads.
 */
public interface Outbox {
  /** Adds a topic that a relay sends to, also one that is running already. */
  Outbox addTopic(String name, Publisher publisher);

  /**
   * Adds a topic whose documents go straight into a collection of the store, in the commit itself.
   */
  Outbox addCollectionTopic(String name, String collection);

  /** Has relays report how long records wait, and those that move to {@code failed}. */
  Outbox reportTo(Metrics metrics);

  /** Starts sending in the background, until the relay is closed. Any number of replicas may. */
  Relay startRelay();

  /**
   * Sends what waits now for any topic, trying each key once, and returns within the time.
   *
   * @return the age of the oldest record that it saw and left, or zero
   */
  Duration sweep(Duration time);

  /** Whether no record waits for any of the topics. This asks the store. */
  boolean isEmpty();
}
