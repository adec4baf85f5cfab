package dev.mailroom.spring.internal.transaction;

import dev.mailroom.Outage;
import dev.mailroom.internal.Causes;
import dev.mailroom.internal.LogContext;
import dev.mailroom.store.Transaction;
import dev.mailroom.store.spi.Conflict;
import dev.mailroom.store.spi.ForwardingTransaction;
import dev.mailroom.store.spi.JoinedTransaction;
import dev.mailroom.store.spi.Mark;
import dev.mailroom.store.spi.OpenTransaction;
import dev.mailroom.store.spi.Publication;
import dev.mailroom.store.spi.Removal;
import java.util.List;
import java.util.Optional;
import java.util.UUID;
import org.jspecify.annotations.Nullable;
import org.springframework.dao.DataAccessException;
import org.springframework.dao.OptimisticLockingFailureException;
import org.springframework.transaction.PlatformTransactionManager;
import org.springframework.transaction.TransactionDefinition;
import org.springframework.transaction.TransactionException;
import org.springframework.transaction.TransactionStatus;

/**
 * The transaction of Spring's in which a listener handles one message, with that message's mark.
 */
final class ListenerTransaction extends ForwardingTransaction
    implements OpenTransaction<ListenerTransaction> {
  private final PlatformTransactionManager manager;
  private final TransactionStatus status;
  private final ManagedTransaction managed;
  private final JoinedTransaction joined;

  private ListenerTransaction(
      SpringTransactions transactions, TransactionStatus status, Transaction outbox) {
    super(outbox);
    this.manager = transactions.manager;
    this.status = status;
    this.managed = transactions.current();
    this.joined = managed.joined();
  }

  static Optional<OpenTransaction<ListenerTransaction>> begin(
      SpringTransactions transactions,
      TransactionDefinition definition,
      @Nullable Mark mark,
      Transaction outbox) {
    TransactionStatus status;
    try {
      status = transactions.manager.getTransaction(definition);
    } catch (TransactionException | DataAccessException e) {
      throw new Outage(
          "cannot begin a transaction; the database may be down, or its connection pool used up",
          e);
    }
    boolean isNew = false;
    try {
      if (!status.isNewTransaction()) {
        throw new IllegalStateException(
            "an interceptor has opened a transaction around the listener's own");
      }
      ListenerTransaction transaction = new ListenerTransaction(transactions, status, outbox);
      isNew = mark == null || transaction.joined.mark(mark);
      return isNew ? Optional.of(transaction) : Optional.empty();
    } finally {
      if (!isNew) {
        rollBack(transactions.manager, status);
      }
    }
  }

  @Override
  public ListenerTransaction forUser() {
    return this;
  }

  /** Sends JPA's pending writes, which count as the listener's own time and errors. */
  void flush() {
    if (status.isRollbackOnly()) {
      throw new IllegalStateException(
          "the listener returned, but its transaction is marked for rollback; if it has caught the exception of a @Transactional method, let that through");
    }
    status.flush();
  }

  @Override
  public boolean commit(List<Publication> publications, @Nullable Removal removal) {
    managed.stage(same -> publications);
    try {
      manager.commit(status);
    } catch (RuntimeException e) {
      if (!managed.isCommitted()) {
        throw translate(e).orElse(e);
      }
      LogContext.LOG.error(
          "a callback threw {} after the message had committed", e.getClass().getName());
    }
    if (!managed.isCommitted()) {
      throw new IllegalStateException("the listener's transaction was marked for rollback");
    }
    return true;
  }

  @Override
  public Optional<RuntimeException> translate(Exception thrown) {
    Optional<RuntimeException> ofTheStore = joined.translate(thrown);
    if (ofTheStore.isEmpty() && Causes.of(thrown).anyMatch(ListenerTransaction::isStaleVersion)) {
      // Another writer has usually won. But code that saves a stale copy would lose in every run.
      return Optional.of(Conflict.suspected(UUID.randomUUID().toString(), thrown));
    }
    return ofTheStore;
  }

  /** JPA's own exception comes from an EntityManager that is used directly. JPA may be absent. */
  private static boolean isStaleVersion(Throwable error) {
    return error instanceof OptimisticLockingFailureException
        || error.getClass().getName().equals("jakarta.persistence.OptimisticLockException");
  }

  @Override
  public void abort() {
    joined.abort();
  }

  @Override
  public void close() {
    rollBack(manager, status);
  }

  /** Drivers send nothing from an interrupted thread, and the locks would stay. */
  private static void rollBack(PlatformTransactionManager manager, TransactionStatus status) {
    if (status.isCompleted()) {
      return;
    }
    boolean interrupted = Thread.interrupted();
    try {
      manager.rollback(status);
    } catch (RuntimeException connectionIsLost) {
      // The database rolls back when it notices.
    } finally {
      if (interrupted) {
        Thread.currentThread().interrupt();
      }
    }
  }
}
