package dev.mailroom.postgres.internal;

import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;

/** A connection from the pool, set up for the store. Closing it restores its settings. */
final class BorrowedConnection implements AutoCloseable {
  final Connection connection;
  private final boolean hadAutoCommit;
  private final int hadTimeout;

  BorrowedConnection(Connection connection, Duration timeout, boolean autoCommit)
      throws SQLException {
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
