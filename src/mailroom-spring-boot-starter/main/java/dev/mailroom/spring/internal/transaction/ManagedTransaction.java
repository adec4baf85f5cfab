package dev.mailroom.spring.internal.transaction;

import dev.mailroom.Outage;
import dev.mailroom.internal.CurrentAttempt;
import dev.mailroom.outbox.internal.StoreOutbox;
import dev.mailroom.store.Store;
import dev.mailroom.store.spi.JoinedTransaction;
import dev.mailroom.store.spi.Publication;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import org.springframework.transaction.TransactionStatus;
import org.springframework.transaction.support.TransactionSynchronization;
import org.springframework.transaction.support.TransactionSynchronizationManager;

/**
 * What has been published in one of Spring's transactions. It is written just before the commit, so
 * that the keys' counters are locked last and briefly. Only the transaction's thread uses this.
 */
final class ManagedTransaction implements TransactionSynchronization {
  private final SpringTransactions owner;
  private final TransactionStatus status;
  private final List<Publication> publications = new ArrayList<>();

  /** How many publications there were at each savepoint. */
  private final Map<Object, Integer> savepoints = new HashMap<>();

  private @Nullable JoinedTransaction joined;
  private @Nullable Outage outage;
  private boolean written;
  private boolean committed;

  ManagedTransaction(SpringTransactions owner, TransactionStatus status) {
    this.owner = owner;
    this.status = status;
  }

  /**
   * Returns the transaction that is open on this thread.
   *
   * @param owner null if the store joins none of Spring's transactions
   * @throws IllegalStateException if one is open that the store cannot join
   */
  static Optional<ManagedTransaction> current(@Nullable SpringTransactions owner) {
    if (!TransactionSynchronizationManager.isSynchronizationActive()) {
      return Optional.empty();
    }
    Optional<ManagedTransaction> found = find(owner);
    if (found.isEmpty() && TransactionSynchronizationManager.isActualTransactionActive()) {
      throw new IllegalStateException(
          "cannot publish in this transaction, because it has already ended or is not on the store's database; publish outside it, or in a new transaction of the store's database");
    }
    return found.filter(transaction -> !transaction.committed);
  }

  static Optional<ManagedTransaction> find(@Nullable SpringTransactions owner) {
    for (TransactionSynchronization one : TransactionSynchronizationManager.getSynchronizations()) {
      if (one instanceof ManagedTransaction transaction && transaction.owner.equals(owner)) {
        return Optional.of(transaction);
      }
    }
    return Optional.empty();
  }

  JoinedTransaction joined() {
    if (joined == null) {
      joined = owner.database.join(status);
    }
    return joined;
  }

  boolean isCommitted() {
    return committed;
  }

  void stage(Staging staging) {
    if (status.isReadOnly()) {
      throw new IllegalStateException("cannot publish in a read-only transaction");
    }
    try {
      List<Publication> staged = staging.stage(joined()::stage);
      // JPA flushes inside its commit, and an entity's callback may publish then.
      if (written) {
        joined().write(staged);
      }
      publications.addAll(staged);
    } catch (Outage e) {
      outage = e;
      throw e;
    }
  }

  /** Also rethrows an outage that the application has caught, as a record is then missing. */
  void write() {
    if (joined != null) {
      status.flush();
      if (outage != null) {
        throw outage;
      }
      joined.write(publications);
    }
    written = true;
  }

  @Override
  public void savepoint(Object savepoint) {
    savepoints.put(savepoint, publications.size());
  }

  @Override
  public void savepointRollback(Object savepoint) {
    int kept = savepoints.getOrDefault(savepoint, publications.size());
    publications.subList(Math.min(kept, publications.size()), publications.size()).clear();
  }

  @Override
  public void afterCommit() {
    committed = true;
    end(STATUS_COMMITTED);
  }

  @Override
  public void afterCompletion(int outcome) {
    if (!committed) {
      end(outcome);
    }
  }

  private void end(int outcome) {
    if (joined != null) {
      // After some errors before a commit, Spring neither commits nor rolls back. Its return of the
      // connection to auto-commit mode would then commit the writes without their publications.
      if (outcome == STATUS_UNKNOWN) {
        joined.rollBack();
      }
      end(owner.store, joined, committed ? publications : List.of());
    }
    if (outcome != STATUS_UNKNOWN && !status.isReadOnly()) {
      owner.database.transactionEnded();
    }
  }

  /** Gives the connection back to its owner, and wakes the relays. */
  static void end(Store store, JoinedTransaction joined, List<Publication> committed) {
    joined.ended(committed);
    StoreOutbox.of(store).committed(Publication.records(committed), CurrentAttempt.get());
  }

  /** It comes first, so that a later callback that publishes finds the transaction over. */
  @Override
  public int getOrder() {
    return HIGHEST_PRECEDENCE;
  }
}
