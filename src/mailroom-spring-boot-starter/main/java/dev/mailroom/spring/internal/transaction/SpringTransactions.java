package dev.mailroom.spring.internal.transaction;

import dev.mailroom.MessageIterator;
import dev.mailroom.spring.internal.StartRefused;
import dev.mailroom.store.Inbox;
import dev.mailroom.store.Store;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.factory.BeanFactory;
import org.springframework.transaction.ConfigurableTransactionManager;
import org.springframework.transaction.PlatformTransactionManager;
import org.springframework.transaction.TransactionDefinition;
import org.springframework.transaction.TransactionExecution;
import org.springframework.transaction.TransactionExecutionListener;
import org.springframework.transaction.TransactionStatus;
import org.springframework.transaction.interceptor.DefaultTransactionAttribute;
import org.springframework.transaction.support.TransactionSynchronizationManager;
import org.springframework.transaction.support.TransactionTemplate;

/** Lets the store take part in every transaction of the application's transaction manager. */
public final class SpringTransactions implements TransactionExecutionListener {
  final PlatformTransactionManager manager;
  final Store store;
  final SharedDatabase database;

  private SpringTransactions(
      PlatformTransactionManager manager, Store store, SharedDatabase database) {
    this.manager = manager;
    this.store = store;
    this.database = database;
  }

  /** Attaches to the application's default transaction manager, and tries one transaction of it. */
  public static SpringTransactions attach(BeanFactory beans, Store store, SharedDatabase database) {
    PlatformTransactionManager manager =
        beans.getBeanProvider(PlatformTransactionManager.class).getIfUnique();
    if (!(manager instanceof ConfigurableTransactionManager configurable)) {
      throw new StartRefused(
          "the store needs one of Spring's own transaction managers for its database; if the application has several, make that one @Primary");
    }
    SpringTransactions transactions = new SpringTransactions(manager, store, database);
    configurable.addListener(transactions);
    StartRefused.check(
        "the transaction manager " + manager.getClass().getSimpleName(),
        () ->
            new TransactionTemplate(manager)
                .executeWithoutResult(status -> transactions.current().joined()));
    return transactions;
  }

  public boolean isOf(Object transactionManager) {
    return manager.equals(transactionManager);
  }

  /** Returns an inbox whose iterator runs in a transaction with this isolation and time-out. */
  public Inbox inbox(String worker, TransactionDefinition settings, MessageIterator iterator) {
    DefaultTransactionAttribute definition = new DefaultTransactionAttribute();
    definition.setName("mailroom " + worker);
    definition.setIsolationLevel(settings.getIsolationLevel());
    definition.setTimeout(settings.getTimeout());
    definition.setLabels(database.labels());
    return Inbox.<ListenerTransaction>of(
        store,
        worker,
        (mark, outbox) -> ListenerTransaction.begin(this, definition, mark, outbox),
        (message, tx) -> {
          iterator.handle(message);
          tx.flush();
        });
  }

  ManagedTransaction current() {
    return ManagedTransaction.current(this)
        .orElseThrow(
            () -> new IllegalStateException("its transaction synchronization is turned off"));
  }

  @Override
  public void afterBegin(TransactionExecution transaction, @Nullable Throwable failure) {
    if (failure == null && isOutermost(transaction)) {
      TransactionSynchronizationManager.registerSynchronization(
          new ManagedTransaction(this, (TransactionStatus) transaction));
    }
  }

  /** This comes after every synchronization's {@code beforeCommit}, any of which may publish. */
  @Override
  public void beforeCommit(TransactionExecution transaction) {
    if (isOutermost(transaction)) {
      ManagedTransaction.find(this).ifPresent(ManagedTransaction::write);
    }
  }

  private static boolean isOutermost(TransactionExecution transaction) {
    return transaction.isNewTransaction()
        && TransactionSynchronizationManager.isSynchronizationActive();
  }
}
