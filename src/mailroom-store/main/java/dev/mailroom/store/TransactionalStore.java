package dev.mailroom.store;

import dev.mailroom.store.internal.TransactionRunner;
import dev.mailroom.store.spi.TransactionStarter;
import org.jspecify.annotations.Nullable;

/**
 * A store that runs your own database code inside its transactions. Every store that comes with
 * Mailroom is one.
 *
 * <pre>{@code
 * Inbox inbox = store.inbox("orders", (message, tx) -> {
 *   Order order = message.json(Order.class);
 *   insert(tx.connection(), order);
 *   tx.publish("shipments", order.id(), order);
 * });
 * }</pre>
 *
 * @param <T> what your code is given to write with
 */
public interface TransactionalStore<T extends Transaction> extends Store, TransactionStarter<T> {
  /** The code of {@link #transact}. */
  @FunctionalInterface
  interface Action<T, E extends Exception> {
    void run(T tx) throws E;
  }

  /** The code of {@link #transactAndGet}. */
  @FunctionalInterface
  interface Query<T, R extends @Nullable Object, E extends Exception> {
    R run(T tx) throws E;
  }

  /**
   * Creates an inbox that commits each message's mark, the iterator's writes and what it publishes
   * together. A repeat does not run the iterator. After a conflict with another transaction the
   * iterator runs again, which does not count as a retry.
   *
   * @param worker the name that appears in {@code failed}, as for {@link Inbox#of}
   */
  default Inbox inbox(String worker, TransactionIterator<? super T> iterator) {
    return Inbox.of(this, worker, this, iterator);
  }

  /**
   * Runs code in a transaction that belongs to no message, and commits its writes together with
   * what it publishes. After a conflict the code runs again, for up to two minutes. If the code
   * throws, the transaction rolls back and this method throws the same exception.
   *
   * @throws dev.mailroom.Outage if the store is down, in which case the transaction may have
   *     committed
   */
  default <E extends Exception> void transact(Action<? super T, E> action) throws E {
    transactAndGet(
        tx -> {
          action.run(tx);
          return true;
        });
  }

  /** Does what {@link #transact} does, and returns the result of the run that committed. */
  default <R extends @Nullable Object, E extends Exception> R transactAndGet(
      Query<? super T, R, E> query) throws E {
    return new TransactionRunner<>(this).transact(query);
  }

  /** Returns the class of {@code T}, so that a worker's class can be checked against it. */
  Class<T> transactionType();
}
