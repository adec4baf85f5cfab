package dev.mailroom.postgres.internal;

import dev.mailroom.store.spi.JoinedTransaction;
import dev.mailroom.store.spi.Mark;
import dev.mailroom.store.spi.Publication;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import org.postgresql.core.QueryExecutor;

/** The store's part in a transaction on a connection that a framework owns. */
public final class JoinedConnection implements JoinedTransaction {
  private static final int UNCHANGED = -1;

  private final Database database;
  private final PostgresOutbox records;
  private final Connection connection;
  private int ownersTimeout = UNCHANGED;
  private volatile @Nullable QueryExecutor driver;
  private volatile boolean committing;
  private boolean ended;
  private boolean lost;

  public JoinedConnection(Database database, PostgresOutbox records, Connection connection) {
    this.database = database;
    this.records = records;
    this.connection = connection;
  }

  @Override
  public boolean mark(Mark mark) {
    try {
      driver = Connections.executorOf(connection);
      limitWaits();
      boolean isNew = database.insertMark(connection, mark);
      restoreTimeout();
      return isNew;
    } catch (SQLException e) {
      Connections.discardIfReadOnly(connection, e);
      throw PostgresErrors.conflictOrOutage(e);
    }
  }

  @Override
  public void stage(Runnable call) {
    database.runInTransaction(connection, call);
  }

  /** The store's time-out stays on the connection, so that it also limits the commit. */
  @Override
  public void write(List<Publication> publications) {
    try {
      limitWaits();
      records.write(connection, publications);
      committing = true;
    } catch (SQLException e) {
      Connections.discardIfReadOnly(connection, e);
      throw PostgresErrors.ABORTED.equals(e.getSQLState())
          ? PostgresErrors.aborted(e)
          : PostgresErrors.outage(e);
    }
  }

  @Override
  public Optional<RuntimeException> translate(Exception thrown) {
    return PostgresErrors.translate(thrown, connection, isLost());
  }

  private synchronized boolean isLost() {
    return ended ? lost : Connections.isLost(connection, driver);
  }

  @Override
  public void rollBack() {
    try {
      if (!connection.getAutoCommit()) {
        connection.rollback();
      }
    } catch (SQLException e) {
      Connections.discard(connection);
    }
  }

  @Override
  public void abort() {
    database.executor.execute(this::discardUnlessEnded);
  }

  /** The thread of the user's code may never return, so this also frees the pool's slot. */
  private synchronized void discardUnlessEnded() {
    if (!ended) {
      Connections.discard(connection);
      ended(List.of());
      try {
        connection.close();
      } catch (SQLException broken) {
        // The pool replaces the connection.
      }
    }
  }

  @Override
  public synchronized void ended(List<Publication> committed) {
    lost = isLost();
    QueryExecutor own = driver;
    // Cancelling a commit that waits for a standby would show its mark before the standby has it.
    if (lost && !ended && own != null && !committing) {
      database.executor.execute(() -> Connections.cancelStatement(own));
    }
    ended = true;
    records.announce(committed);
    try {
      restoreTimeout();
    } catch (SQLException broken) {
      // The pool replaces the connection.
    }
  }

  private void limitWaits() throws SQLException {
    if (ownersTimeout == UNCHANGED) {
      ownersTimeout = connection.getNetworkTimeout();
      connection.setNetworkTimeout(Runnable::run, (int) database.timeout.toMillis());
    }
  }

  private void restoreTimeout() throws SQLException {
    if (ownersTimeout != UNCHANGED) {
      connection.setNetworkTimeout(Runnable::run, ownersTimeout);
      ownersTimeout = UNCHANGED;
    }
  }
}
