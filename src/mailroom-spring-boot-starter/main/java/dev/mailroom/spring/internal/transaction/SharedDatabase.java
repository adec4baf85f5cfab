package dev.mailroom.spring.internal.transaction;

import dev.mailroom.store.spi.JoinedTransaction;
import java.util.List;
import org.springframework.transaction.TransactionStatus;

/** The database that the store shares with the application's transaction manager. */
public interface SharedDatabase {
  /** Joins a transaction, or throws {@link IllegalStateException} if it is on another database. */
  JoinedTransaction join(TransactionStatus transaction);

  /** Returns the transaction labels that make a listener's commit durable. */
  default List<String> labels() {
    return List.of();
  }

  /** Says that this thread's transaction has ended, and that its callbacks are about to run. */
  default void transactionEnded() {}

  /** Commits what is published while no transaction is open. */
  void commitAlone(SpringTransactions transactions, Staging staging);
}
