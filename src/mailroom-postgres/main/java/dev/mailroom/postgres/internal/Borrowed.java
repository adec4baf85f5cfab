package dev.mailroom.postgres.internal;

import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import org.postgresql.core.BaseConnection;
import org.postgresql.core.QueryExecutor;

/** A connection from the pool, set up for the store. Closing it restores its settings. */
final class Borrowed implements AutoCloseable {
  final Connection connection;
  private final boolean hadAutoCommit;
  private final int hadTimeout;

  Borrowed(Connection connection, Duration timeout, boolean autoCommit) throws SQLException {
    this.connection = connection;
    try {
      hadAutoCommit = connection.getAutoCommit();
      hadTimeout = connection.getNetworkTimeout();
      connection.setNetworkTimeout(Runnable::run, (int) timeout.toMillis());
      connection.setAutoCommit(autoCommit);
    } catch (SQLException e) {
      connection.close();
      throw e;
    }
  }

  /** Returns the driver's own connection, unless the pool hides it. */
  static Optional<BaseConnection> driverOf(Connection connection) throws SQLException {
    return connection.isWrapperFor(BaseConnection.class)
        ? Optional.of(connection.unwrap(BaseConnection.class))
        : Optional.empty();
  }

  /** Returns the part of the driver's connection that still works once that is closed. */
  static @Nullable QueryExecutor executorOf(Connection connection) throws SQLException {
    return driverOf(connection).map(BaseConnection::getQueryExecutor).orElse(null);
  }

  /**
   * The server notices a lost connection only when its statement ends, and holds locks until then.
   */
  static void cancelStatement(QueryExecutor driver) {
    try {
      driver.sendQueryCancel();
    } catch (SQLException serverIsDown) {
      // Then it holds no locks.
    }
  }

  /** After a failover the pool would keep its connections to the server that is now a standby. */
  static void discardIfReadOnly(Connection connection, SQLException error) {
    if (PostgresErrors.READ_ONLY.equals(error.getSQLState())) {
      discard(connection);
    }
  }

  /** Cuts the connection, which rolls back its transaction. Any thread may call this. */
  static void discard(Connection connection) {
    try {
      connection.abort(Runnable::run);
    } catch (SQLException closedAlready) {
      // That is what was wanted.
    }
  }

  /** Rolls back what is not committed, and returns the connection to the pool. */
  @Override
  public void close() {
    try (connection) {
      if (!connection.getAutoCommit()) {
        connection.rollback();
      }
      connection.setAutoCommit(hadAutoCommit);
      connection.setNetworkTimeout(Runnable::run, hadTimeout);
    } catch (SQLException broken) {
      // The server rolls back when it notices, and the pool replaces the connection.
    }
  }
}
