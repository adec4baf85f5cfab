package dev.mailroom.store.spi;

import dev.mailroom.store.Transaction;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * Starts the transactions that the user's code runs in. A store is one, and so is the adapter of a
 * framework that owns the application's transactions.
 *
 * @param <T> what the user's code is given to write with
 */
@FunctionalInterface
public interface TransactionStarter<T extends Transaction> {
  /**
   * Starts one transaction. Only Mailroom calls this.
   *
   * @param mark the mark to commit with it, or null if it belongs to no message
   * @param outbox what the transaction that the user's code gets must publish through
   * @return empty if a commit with this mark is durable already
   * @throws Conflict if the start should be tried again
   */
  Optional<OpenTransaction<T>> begin(@Nullable Mark mark, Transaction outbox);
}
