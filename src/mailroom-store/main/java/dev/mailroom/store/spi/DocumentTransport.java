package dev.mailroom.store.spi;

import dev.mailroom.spi.Transport;
import dev.mailroom.store.Remove;

/** A topic that is a collection. Where that is the store's own, commits reach it directly. */
public interface DocumentTransport extends Transport {
  String collection();

  Remove remove();

  /** Whether a transaction of this store can write to it. */
  boolean isIn(InboxStore store);

  /**
   * Throws an {@link dev.mailroom.Outage} if it is in this store, whose commits could not insert
   * into it.
   */
  default void verifyIn(InboxStore store) {}
}
