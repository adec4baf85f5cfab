package dev.mailroom.spring.internal;

import dev.mailroom.MessageIterator;
import dev.mailroom.spring.internal.transaction.SpringTransactions;
import dev.mailroom.store.Inbox;
import dev.mailroom.store.TransactionalStore;
import org.jspecify.annotations.Nullable;
import org.springframework.transaction.TransactionDefinition;

/**
 * The store that the starter has opened.
 *
 * @param transactions the transactions that it joins, or null if it has only its own
 * @param poolSize the size of the connection pool that listeners share with the application, if
 *     known
 * @param description where it is and what commits with the marks, for the log
 */
public record ApplicationStore(
    TransactionalStore<?> store,
    @Nullable SpringTransactions transactions,
    @Nullable Integer poolSize,
    String description) {

  /** Returns an inbox that runs the iterator in a transaction with these settings. */
  public Inbox inbox(String worker, TransactionDefinition definition, MessageIterator iterator) {
    return transactions == null
        ? store.inbox(worker, (message, tx) -> iterator.handle(message))
        : transactions.inbox(worker, definition, iterator);
  }
}
