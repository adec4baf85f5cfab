package dev.mailroom.postgres.internal;

import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.Optional;
import org.postgresql.core.BaseConnection;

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
  Optional<BaseConnection> driver() throws SQLException {
    return connection.isWrapperFor(BaseConnection.class)
        ? Optional.of(connection.unwrap(BaseConnection.class))
        : Optional.empty();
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
