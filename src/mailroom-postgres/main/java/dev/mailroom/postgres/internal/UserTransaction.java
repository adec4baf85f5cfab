package dev.mailroom.postgres.internal;

import dev.mailroom.Outage;
import dev.mailroom.postgres.PostgresTransaction;
import dev.mailroom.store.Transaction;
import dev.mailroom.store.spi.ForwardingTransaction;
import dev.mailroom.store.spi.Mark;
import dev.mailroom.store.spi.OpenTransaction;
import dev.mailroom.store.spi.Publication;
import dev.mailroom.store.spi.Removal;
import dev.mailroom.store.spi.TransactionStarter;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import org.postgresql.core.QueryExecutor;
import org.postgresql.util.PSQLException;

/**
 * A PostgreSQL transaction for the user's own code. It inserts the mark first, so that a copy of
 * the message that runs at the same time waits for the outcome before its code runs.
 */
public final class UserTransaction extends ForwardingTransaction
    implements OpenTransaction<PostgresTransaction>, PostgresTransaction {

  /** Deferred triggers run under the code's role, and the pool gets the connection without it. */
  private static final String END_ROLE =
      "SET CONSTRAINTS ALL IMMEDIATE; SELECT set_config('role', ?, false)";

  private final Database database;
  private final PostgresOutbox records;
  private final BorrowedConnection borrowed;
  private final boolean hasMark;
  private final ConnectionGuard guard;
  private final @Nullable QueryExecutor driver;
  private volatile boolean committing;
  private boolean closed;

  private UserTransaction(
      Database database,
      PostgresOutbox records,
      BorrowedConnection borrowed,
      boolean hasMark,
      Transaction publisher)
      throws SQLException {
    super(publisher);
    this.database = database;
    this.records = records;
    this.borrowed = borrowed;
    this.hasMark = hasMark;
    this.guard = new ConnectionGuard(borrowed.connection);
    this.driver = Connections.executorOf(borrowed.connection);
  }

  /** Implements {@link TransactionStarter#begin}. */
  public static Optional<OpenTransaction<PostgresTransaction>> begin(
      Database database, PostgresOutbox records, @Nullable Mark mark, Transaction publisher) {
    BorrowedConnection borrowed;
    try {
      borrowed = database.borrow(false);
    } catch (SQLException e) {
      throw PostgresErrors.outage(e);
    }
    try {
      if (mark == null || database.insertMark(borrowed.connection, mark)) {
        return Optional.of(
            new UserTransaction(database, records, borrowed, mark != null, publisher));
      }
      borrowed.close();
      return Optional.empty();
    } catch (SQLException e) {
      Connections.discardIfReadOnly(borrowed.connection, e);
      borrowed.close();
      throw PostgresErrors.conflictOrOutage(e);
    }
  }

  @Override
  public PostgresTransaction forUser() {
    return this;
  }

  @Override
  public Connection connection() {
    return guard.connection();
  }

  @Override
  protected void stage(Runnable call) {
    database.runInTransaction(borrowed.connection, call);
  }

  @Override
  public boolean commit(List<Publication> publications, @Nullable Removal removal) {
    guard.expire();
    committing = true;
    try {
      if (guard.mayHaveChangedRole()) {
        database.update(borrowed.connection, END_ROLE, List.of(database.server().role()));
      }
      records.commit(borrowed.connection, publications);
      return true;
    } catch (SQLException e) {
      if (PostgresErrors.isDisconnect(e) && !hasMark) {
        // Without a mark, a second run could not tell whether this one has committed.
        throw new Outage(
            "the connection to PostgreSQL was lost, so the transaction may or may not have committed",
            e);
      }
      throw translate(e).orElseGet(() -> refusal(e));
    }
  }

  /**
   * An error in the commit comes from Mailroom's tables, or from a deferred check of the user's.
   */
  private static RuntimeException refusal(SQLException error) {
    String state = String.valueOf(error.getSQLState());
    boolean isInTrigger =
        error instanceof PSQLException own
            && own.getServerErrorMessage() != null
            && own.getServerErrorMessage().getWhere() != null;
    return (state.startsWith("42") && !isInTrigger) || state.equals("26000")
        ? PostgresErrors.outage(error)
        : new IllegalStateException("PostgreSQL refused the commit with SQLSTATE " + state, error);
  }

  @Override
  public Optional<RuntimeException> translate(Exception thrown) {
    return PostgresErrors.translate(thrown, borrowed.connection, isLost());
  }

  private boolean isLost() {
    return Connections.isLost(borrowed.connection, driver);
  }

  @Override
  public void abort() {
    database.executor.execute(this::discardUnlessClosed);
  }

  /** The thread of the user's code may never return, so this also frees the pool's slot. */
  private synchronized void discardUnlessClosed() {
    if (!closed) {
      Connections.discard(borrowed.connection);
      close();
    }
  }

  @Override
  public synchronized void close() {
    if (closed) {
      return;
    }
    closed = true;
    guard.expire();
    // Cancelling a commit that waits for a standby would show its mark before the standby has it.
    if (driver != null && !committing && isLost()) {
      database.executor.execute(() -> Connections.cancelStatement(driver));
    }
    borrowed.close();
  }
}
