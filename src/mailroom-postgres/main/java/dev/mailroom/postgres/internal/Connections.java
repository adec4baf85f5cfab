package dev.mailroom.postgres.internal;

import java.sql.Connection;
import java.sql.SQLException;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import org.postgresql.core.BaseConnection;
import org.postgresql.core.QueryExecutor;

/** Inspects and cuts a pooled connection, whether the store or a framework has borrowed it. */
final class Connections {
  private Connections() {}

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
   * Cancels the statement of a lost connection. The server would otherwise hold its locks until the
   * statement ends.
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
      // A closed connection has no transaction left.
    }
  }

  /**
   * Asks the driver where it can, because a pool notices a lost connection only once a call has
   * failed.
   */
  static boolean isLost(Connection connection, @Nullable QueryExecutor driver) {
    try {
      return driver == null ? connection.isClosed() : driver.isClosed();
    } catch (SQLException e) {
      return true;
    }
  }
}
