package dev.mailroom.store.spi;

import dev.mailroom.outbox.Outbox;
import dev.mailroom.outbox.internal.StoreOutbox;
import dev.mailroom.outbox.spi.OutboxLog;
import dev.mailroom.spi.Notes;
import dev.mailroom.store.Names;
import dev.mailroom.store.internal.names.NameRegistry;

/** Creates the parts that are the same in every store. A store creates each once, and keeps it. */
public final class StoreParts {
  private StoreParts() {}

  /** Returns what {@link InboxStore#names} must return. It keeps its records in these notes. */
  public static Names names(Notes notes) {
    return new NameRegistry(notes, address -> false);
  }

  /** Returns what {@link InboxStore#outbox} must return. It adds refused records to failed. */
  public static Outbox outbox(OutboxLog log, Names names, InboxStore store) {
    return new StoreOutbox(log, (NameRegistry) names, store);
  }
}
