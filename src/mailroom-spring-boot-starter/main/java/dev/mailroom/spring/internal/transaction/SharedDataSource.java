package dev.mailroom.spring.internal.transaction;

import dev.mailroom.Outage;
import dev.mailroom.postgres.PostgresStore;
import dev.mailroom.store.spi.JoinedTransaction;
import dev.mailroom.store.spi.Publication;
import java.lang.ref.WeakReference;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.List;
import javax.sql.DataSource;
import org.springframework.jdbc.datasource.ConnectionHolder;
import org.springframework.jdbc.datasource.DataSourceTransactionManager;
import org.springframework.jdbc.datasource.SingleConnectionDataSource;
import org.springframework.jdbc.datasource.lookup.AbstractRoutingDataSource;
import org.springframework.transaction.TransactionDefinition;
import org.springframework.transaction.TransactionStatus;
import org.springframework.transaction.support.AbstractPlatformTransactionManager;
import org.springframework.transaction.support.DefaultTransactionDefinition;
import org.springframework.transaction.support.TransactionSynchronizationManager;
import org.springframework.transaction.support.TransactionTemplate;

/** PostgreSQL behind the application's connection pool. */
public final class SharedDataSource implements SharedDatabase {
  /** The connection holder of the transaction that has last ended on this thread. */
  private static final ThreadLocal<WeakReference<Object>> ENDED = new ThreadLocal<>();

  private final PostgresStore store;
  private final DataSource pool;
  private final boolean isRouted;
  private final String database;

  public SharedDataSource(PostgresStore store, DataSource pool) throws SQLException {
    this.store = store;
    this.pool = pool;
    this.isRouted = pool.isWrapperFor(AbstractRoutingDataSource.class);
    try (Connection connection = pool.getConnection()) {
      this.database = databaseOf(connection);
    }
  }

  /**
   * Identifies a connection's database. A driver may change its URL at a failover, so the URL is
   * used only if the data source routes between databases.
   */
  private String databaseOf(Connection connection) throws SQLException {
    return isRouted ? connection.getMetaData().getURL() : connection.getCatalog();
  }

  @Override
  public JoinedTransaction join(TransactionStatus transaction) {
    if (!(TransactionSynchronizationManager.getResource(pool) instanceof ConnectionHolder holder)) {
      throw new IllegalStateException(
          "its transactions are not on the application's DataSource; make the manager of that DataSource @Primary");
    }
    return join(holder.getConnection());
  }

  private JoinedTransaction join(Connection connection) {
    try {
      if (!databaseOf(connection).equals(database)) {
        throw new IllegalStateException(
            "this transaction is routed to another database than the store's, whose outbox no relay reads; Mailroom works only in the data source's default database");
      }
    } catch (SQLException e) {
      throw new Outage("cannot use the transaction's connection; PostgreSQL may be down", e);
    }
    return store.joined(connection);
  }

  @Override
  public void transactionEnded() {
    ENDED.set(new WeakReference<>(TransactionSynchronizationManager.getResource(pool)));
  }

  /**
   * Uses the connection that the thread may still hold, in a callback or with open-in-view. If each
   * thread waited for a second one, the pool would deadlock.
   */
  @Override
  public void commitAlone(SpringTransactions transactions, Staging staging) {
    WeakReference<Object> ended = ENDED.get();
    if (TransactionSynchronizationManager.getResource(pool) instanceof ConnectionHolder holder
        && ended != null
        && holder.equals(ended.get())) {
      commitOn(holder.getConnection(), staging);
    } else {
      new TransactionTemplate(
              transactions.manager,
              new DefaultTransactionDefinition(TransactionDefinition.PROPAGATION_REQUIRES_NEW))
          .executeWithoutResult(status -> transactions.current().stage(staging));
    }
  }

  private void commitOn(Connection connection, Staging staging) {
    DataSourceTransactionManager manager =
        new DataSourceTransactionManager(new SingleConnectionDataSource(connection, true));
    manager.setTransactionSynchronization(AbstractPlatformTransactionManager.SYNCHRONIZATION_NEVER);
    JoinedTransaction joined = join(connection);
    List<Publication> committed = List.of();
    try {
      committed =
          new TransactionTemplate(manager)
              .execute(
                  status -> {
                    List<Publication> staged = staging.stage(joined::stage);
                    joined.write(staged);
                    return staged;
                  });
    } finally {
      ManagedTransaction.end(store, joined, committed);
    }
  }
}
