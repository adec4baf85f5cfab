package dev.mailroom.store.spi;

import dev.mailroom.spi.Transport;
import dev.mailroom.store.Remove;

/** A topic that is a collection. If it is in the store's database, commits write to it directly. */
public interface DocumentTransport extends Transport {
  String collection();

  Remove remove();

  /** Returns whether a transaction of this store can write to the collection. */
  boolean isIn(InboxStore store);

  /** Throws {@link dev.mailroom.Outage} if it is in this store but commits cannot write to it. */
  default void verifyIn(InboxStore store) {}
}
