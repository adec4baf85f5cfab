package dev.mailroom.outbox;

import dev.mailroom.JsonCodec;
import dev.mailroom.Metrics;
import dev.mailroom.Publisher;
import dev.mailroom.spi.Tracer;
import java.time.Duration;
import java.time.InstantSource;

/**
 * A store's outbox. A message that a commit publishes is stored here as a record, in the same
 * transaction, until a relay has sent it at least once. An outbox is thread-safe.
 *
 * <pre>{@code
 * Relay relay = store.outbox().addTopic("invoices", publisher).startRelay();
 * }</pre>
 */
public interface Outbox {
  /** Adds a topic that commits can publish to. A relay that is already running picks it up. */
  Outbox addTopic(String name, Publisher publisher);

  /** Adds a topic whose messages the commit itself inserts into a collection of the store. */
  Outbox addCollectionTopic(String name, String collection);

  /** Makes relays report how long records wait, and how many move to {@code failed}. */
  Outbox reportTo(Metrics metrics);

  /** Records a span for each message that is published, and sends its context with the message. */
  Outbox traceWith(Tracer tracer);

  /** Writes published values with this codec, unless an iterator's loop has a codec of its own. */
  Outbox useJson(JsonCodec codec);

  /** Sets the clock by which timers are set and fired, so that a test can move time. */
  Outbox useClock(InstantSource clock);

  /**
   * Fires timers and sends records in the background until the relay is closed. Every replica may
   * start one.
   */
  Relay startRelay();

  /**
   * Fires the timers that are due and sends the records that are waiting, for a host without
   * background threads. It does not retry a key whose record fails, and it returns within {@code
   * time}.
   *
   * @return the age of the oldest record that it saw and did not send, or zero
   */
  Duration sweep(Duration time);

  /**
   * Fires the timers that are due, sends every waiting record, and returns once they are accepted.
   * It is meant for tests, which then need no relay and no waiting.
   *
   * @throws dev.mailroom.Outage if a record stays unsent. One that is refused for good moves to
   *     {@code failed}.
   */
  void flush();

  /**
   * Queries the store, and returns whether no timer is due and no record waits for an added topic.
   */
  boolean isEmpty();
}
