package dev.mailroom.postgres.internal;

import dev.mailroom.store.spi.JoinedTransaction;
import dev.mailroom.store.spi.Mark;
import dev.mailroom.store.spi.Publication;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.List;
import java.util.Optional;

/** The store's part in a transaction on a connection that a framework owns. */
public final class JoinedConnection implements JoinedTransaction {
  private static final int UNCHANGED = -1;

  private final Database database;
  private final PostgresOutbox records;
  private final Connection connection;
  private int ownersTimeout = UNCHANGED;
  private boolean ended;

  public JoinedConnection(Database database, PostgresOutbox records, Connection connection) {
    this.database = database;
    this.records = records;
    this.connection = connection;
  }

  @Override
  public boolean mark(Mark mark) {
    try {
      limitWaits();
      boolean isNew = database.insertMark(connection, mark);
      restoreTimeout();
      return isNew;
    } catch (SQLException e) {
      Borrowed.discardIfReadOnly(connection, e);
      throw PostgresErrors.conflictOrOutage(e);
    }
  }

  @Override
  public void stage(Runnable call) {
    database.inTransaction(
        connection,
        () -> {
          call.run();
          return true;
        });
  }

  /** The store's time-out stays on the connection, so that it also limits the commit. */
  @Override
  public void write(List<Publication> publications) {
    try {
      limitWaits();
      records.write(connection, publications);
    } catch (SQLException e) {
      Borrowed.discardIfReadOnly(connection, e);
      throw PostgresErrors.ABORTED.equals(e.getSQLState())
          ? PostgresErrors.aborted(e)
          : PostgresErrors.outage(e);
    }
  }

  @Override
  public Optional<RuntimeException> translate(Exception thrown) {
    return PostgresErrors.translate(
        thrown, connection, PostgresErrors.isDisconnect(thrown) && isLost());
  }

  /** The code may have lost a connection to some other database. */
  private synchronized boolean isLost() {
    try {
      return ended || connection.isClosed();
    } catch (SQLException e) {
      return true;
    }
  }

  @Override
  public void abort() {
    database.executor.execute(this::discardUnlessEnded);
  }

  private synchronized void discardUnlessEnded() {
    if (!ended) {
      Borrowed.discard(connection);
    }
  }

  @Override
  public synchronized void ended(List<Publication> committed) {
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
