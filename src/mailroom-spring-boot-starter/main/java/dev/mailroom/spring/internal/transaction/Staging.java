package dev.mailroom.spring.internal.transaction;

import dev.mailroom.store.Store;
import dev.mailroom.store.internal.Publications;
import dev.mailroom.store.spi.InboxStore;
import dev.mailroom.store.spi.Publication;
import java.util.List;
import java.util.function.Consumer;

/** One call of the publisher, which becomes publications once its transaction is known. */
@FunctionalInterface
public interface Staging {
  /** The argument runs a use of the store on that transaction's connection. */
  List<Publication> stage(Consumer<Runnable> inTransaction);

  /** Commits it in a transaction of the store's own. */
  default void commitIn(Store store) {
    Publications.commit(InboxStore.of(store), stage(Runnable::run));
  }
}
