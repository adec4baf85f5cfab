package dev.mailroom.postgres.internal;

import static java.util.stream.Collectors.joining;

import dev.mailroom.Outage;
import dev.mailroom.internal.Causes;
import dev.mailroom.internal.Tls;
import dev.mailroom.store.spi.Conflict;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.SQLTransientConnectionException;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CancellationException;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/**
 * Classifies the driver's errors by their SQLSTATE. The server's texts can quote rows, so
 * descriptions are built from the codes alone.
 */
final class PostgresErrors {
  static final String HOW_TO_CREATE =
      "run `mailroom init`, or the SQL that `mailroom init --sql` prints";

  static final String READ_ONLY = "25006";
  static final String ABORTED = "25P02";
  private static final String DENIED = "42501";

  /** A serialization failure, a deadlock, and a lock that was not available in time. */
  private static final Set<String> CONFLICTS = Set.of("40001", "40P01", "55P03");

  /** The connection is broken, or the server has ended it. */
  private static final Pattern DISCONNECTS = Pattern.compile("08...|57P0.|25P0[34]");

  /** The server is a standby, its disk is full or failing, or it has no connection left. */
  private static final Pattern OUTAGES = Pattern.compile("25006|53100|53300|58...");

  private PostgresErrors() {}

  /** Returns whether the error or one of its causes is a conflict with another transaction. */
  static boolean isConflict(Throwable error) {
    return states(error).anyMatch(CONFLICTS::contains);
  }

  static boolean isDenied(Throwable error) {
    return states(error).anyMatch(DENIED::equals);
  }

  static boolean isDisconnect(Throwable error) {
    return states(error).anyMatch(DISCONNECTS.asMatchPredicate());
  }

  /** Returns whether the server refuses for a reason that no statement is to blame for. */
  static boolean isOutage(SQLException error) {
    return states(error).anyMatch(OUTAGES.asMatchPredicate());
  }

  private static Stream<String> states(Throwable error) {
    return Causes.of(error)
        .flatMap(
            one ->
                one instanceof SQLException sql
                    ? Stream.ofNullable(sql.getSQLState())
                    : Stream.empty());
  }

  static RuntimeException outage(SQLException error) {
    if (Causes.find(error, InterruptedException.class).isPresent()) {
      return new CancellationException("interrupted while waiting for PostgreSQL");
    }
    return new Outage(describe(error), error);
  }

  static RuntimeException conflictOrOutage(SQLException error) {
    return isConflict(error) ? Conflict.lost(error) : outage(error);
  }

  static IllegalStateException aborted(SQLException error) {
    return new IllegalStateException(
        "the code has caught an SQL error and carried on, so PostgreSQL cannot commit; let the error through, or roll back to a savepoint",
        error);
  }

  /** Returns what an exception from the user's code stands for, unless it is an ordinary one. */
  static Optional<RuntimeException> translate(
      Exception thrown, Connection connection, boolean isLost) {
    if (isConflict(thrown)) {
      return Optional.of(Conflict.lost(thrown));
    }
    SQLException error = Causes.find(thrown, SQLException.class).orElse(null);
    if (error != null && ABORTED.equals(error.getSQLState())) {
      return Optional.of(aborted(error));
    }
    if (error != null && isOutage(error)) {
      Connections.discardIfReadOnly(connection, error);
      return Optional.of(new Outage(describe(error), thrown));
    }
    if (isLost) {
      // Slow code can lose its connection. If the server is down, the next start finds out.
      String problem =
          "the connection to PostgreSQL was lost in each run; a statement may take longer than the store's timeout, or the code may idle for too long";
      return Optional.of(
          Conflict.suspected("connection lost", new IllegalStateException(problem, thrown)));
    }
    return Optional.empty();
  }

  static String describe(SQLException error) {
    String state = states(error).findFirst().orElse("");
    if (state.isEmpty()) {
      return error instanceof SQLTransientConnectionException
          ? "no connection to PostgreSQL came free in time; check the server, and that the pool is as large as the concurrency"
          : "the connection pool failed with "
              + error.getClass().getSimpleName()
              + "; it may be closed";
    }
    return switch (state) {
      case "28000", "28P01" -> "PostgreSQL refused the credentials";
      case "08004" -> "PostgreSQL refused the connection; check the password and sslmode";
      case "3D000" -> "PostgreSQL has no such database";
      case "3F000" -> "PostgreSQL has no schema on the search path; create it";
      case "42P01" -> "PostgreSQL lacks one of Mailroom's tables; " + HOW_TO_CREATE;
      case DENIED ->
          "PostgreSQL denies the user a privilege that Mailroom needs for its tables; code that switches the role inside a function must switch back";
      case "26000", "42P05" ->
          "the pooler in front of PostgreSQL does not keep prepared statements; add prepareThreshold=0 to the JDBC URL";
      case READ_ONLY -> "PostgreSQL is read-only; connect to the primary";
      case "53100" -> "PostgreSQL's disk is full";
      case "53300" -> "PostgreSQL has no connection left";
      default ->
          isDisconnect(error)
              ? Tls.problemIn(
                      Causes.of(error).map(String::valueOf).collect(joining(" ")), "PostgreSQL")
                  .orElse("PostgreSQL cannot be reached, or does not answer in time")
              : "PostgreSQL answered with SQLSTATE " + state;
    };
  }
}
