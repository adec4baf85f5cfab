package dev.mailroom.postgres.internal;

import com.zaxxer.hikari.HikariConfig;
import com.zaxxer.hikari.HikariDataSource;
import dev.mailroom.Outage;
import dev.mailroom.internal.Backoff;
import dev.mailroom.internal.Daemons;
import dev.mailroom.postgres.PostgresOptions;
import dev.mailroom.store.spi.Mark;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.time.Duration;
import java.time.Instant;
import java.time.OffsetDateTime;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collection;
import java.util.List;
import java.util.concurrent.Executor;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Supplier;
import javax.sql.DataSource;
import org.jspecify.annotations.Nullable;
import org.postgresql.PGConnection;
import org.postgresql.ds.PGSimpleDataSource;

/**
 * The store's connections, and the way to run its own statements on them. Nothing here sets state
 * on a session, so it all works behind a transaction pooler.
 */
public final class Database implements AutoCloseable {
  /**
   * Row-level security often switches to a role that has no right to Mailroom's tables. In the
   * user's transaction, these two statements go around the store's own.
   */
  static final String TAKE_ROLE =
      "SELECT set_config('mailroom.role', current_setting('role'), true), set_config('role', ?, true)";

  static final String RETURN_ROLE =
      "SELECT set_config('role', current_setting('mailroom.role'), true)";

  private static final int OLDEST_VERSION = 13;
  private static final int MAX_TRIES = 10;
  private static final Backoff BACKOFF = new Backoff(2, 100);
  private static final String INSERT_MARK =
      "INSERT INTO mailroom_marks VALUES (?::uuid, now() + interval '%s days') ON CONFLICT DO NOTHING"
          .formatted(Mark.LIFETIME.toDays());

  /** A use of JDBC. */
  public interface Call<I, O> {
    O apply(I input) throws SQLException;
  }

  final Executor executor = Daemons.named("postgres");

  private final DataSource source;
  private final Runnable closer;
  final Duration timeout;
  private final Server server;

  @SuppressWarnings("ThreadLocalUsage") // Each store has its own, and it is removed after each use.
  private final ThreadLocal<Connection> transaction = new ThreadLocal<>();

  private final AtomicInteger borrowing = new AtomicInteger();

  /**
   * What one connection shows about the server.
   *
   * @param schema where Mailroom's tables are or will be, quoted, or null if there is no schema yet
   * @param isPooled whether a pooler such as PgBouncer is in front of the server. The driver then
   *     has another backend process id than the server reports.
   * @param commitsLazily whether {@code synchronous_commit} is off
   */
  record Server(@Nullable String schema, boolean isPooled, boolean commitsLazily, String role) {
    static Server of(DataSource source, Duration timeout) {
      String sql =
          "SELECT coalesce((SELECT relnamespace::regnamespace::text FROM pg_class WHERE oid = to_regclass('mailroom_marks')), quote_ident(current_schema())), pg_backend_pid(), current_setting('synchronous_commit'), current_setting('role')";
      try (BorrowedConnection borrowed =
              new BorrowedConnection(source.getConnection(), timeout, true);
          Statement statement = borrowed.connection.createStatement();
          ResultSet row = statement.executeQuery(sql)) {
        if (borrowed.connection.getMetaData().getDatabaseMajorVersion() < OLDEST_VERSION) {
          throw new Outage(
              "this PostgreSQL is older than "
                  + OLDEST_VERSION
                  + ", the oldest that Mailroom supports; upgrade it");
        }
        row.next();
        PGConnection driver = Connections.driverOf(borrowed.connection).orElse(null);
        boolean isDirect = driver != null && driver.getBackendPID() == row.getInt(2);
        return new Server(
            row.getString(1), !isDirect, row.getString(3).equals("off"), row.getString(4));
      } catch (SQLException e) {
        throw PostgresErrors.outage(e);
      }
    }
  }

  private Database(DataSource source, Runnable closer, Duration timeout, Server server) {
    this.source = source;
    this.closer = closer;
    this.timeout = timeout;
    this.server = server;
  }

  public static Database of(DataSource source, Duration timeout) {
    return new Database(source, () -> {}, timeout, Server.of(source, timeout));
  }

  public static Database connect(JdbcUrl url, PostgresOptions options) {
    PGSimpleDataSource driver = new PGSimpleDataSource();
    driver.setApplicationName("mailroom");
    driver.setLoginTimeout((int) options.timeout().toSeconds());
    driver.setUrl(url.text());
    Server server;
    try {
      server = Server.of(driver, options.timeout());
    } catch (Outage e) {
      throw new Outage(url.hosts() + ": " + e.getMessage(), e);
    }
    if (server.isPooled && !url.text().contains("prepareThreshold=")) {
      // A pooler may give each transaction another session, which lacks the prepared statements.
      driver.setPrepareThreshold(0);
    }
    HikariConfig config = new HikariConfig();
    config.setPoolName("mailroom");
    config.setDataSource(driver);
    config.setMaximumPoolSize(options.poolSize());
    config.setMinimumIdle(1);
    config.setConnectionTimeout(options.timeout().toMillis());
    config.setInitializationFailTimeout(-1);
    HikariDataSource pool = new HikariDataSource(config);
    return new Database(pool, pool::close, options.timeout(), server);
  }

  Server server() {
    return server;
  }

  BorrowedConnection borrow(boolean autoCommit) throws SQLException {
    borrowing.incrementAndGet();
    try {
      return new BorrowedConnection(source.getConnection(), timeout, autoCommit);
    } finally {
      borrowing.decrementAndGet();
    }
  }

  /** Returns whether one of the store's threads is waiting for a connection. */
  boolean isShortOfConnections() {
    return borrowing.get() > 0;
  }

  /**
   * Makes this thread's statements use a transaction's connection while some work runs. If they
   * waited for a second one, a pool whose connections are all in transactions would deadlock.
   */
  public <T> T inTransaction(Connection connection, Supplier<T> work) {
    transaction.set(connection);
    try {
      return work.get();
    } finally {
      transaction.remove();
    }
  }

  /** As {@link #inTransaction}, without a result. */
  void runInTransaction(Connection connection, Runnable work) {
    inTransaction(
        connection,
        () -> {
          work.run();
          return true;
        });
  }

  boolean isInTransaction() {
    return transaction.get() != null;
  }

  /** Runs work on a connection, in auto-commit mode. Any error is an {@link Outage}. */
  <T> T call(Call<Connection, T> work) {
    Connection joined = transaction.get();
    for (int tries = 1; ; tries++) {
      try {
        return joined == null ? callAlone(work) : callAsStore(joined, work);
      } catch (SQLException e) {
        if (joined != null || tries == MAX_TRIES || !PostgresErrors.isConflict(e)) {
          throw PostgresErrors.outage(e);
        }
      }
      BACKOFF.sleepAfter(tries);
    }
  }

  private <T> T callAsStore(Connection joined, Call<Connection, T> work) throws SQLException {
    update(joined, TAKE_ROLE, List.of(server.role));
    T result = work.apply(joined);
    update(joined, RETURN_ROLE, List.of());
    return result;
  }

  private <T> T callAlone(Call<Connection, T> work) throws SQLException {
    try (BorrowedConnection borrowed = borrow(true)) {
      try {
        return work.apply(borrowed.connection);
      } catch (SQLException e) {
        Connections.discardIfReadOnly(borrowed.connection, e);
        throw e;
      }
    }
  }

  public <T> List<T> query(String sql, Call<ResultSet, T> reader, @Nullable Object... values) {
    return call(
        connection -> {
          try (PreparedStatement statement = prepare(connection, sql, Arrays.asList(values));
              ResultSet row = statement.executeQuery()) {
            List<T> rows = new ArrayList<>();
            while (row.next()) {
              rows.add(reader.apply(row));
            }
            return rows;
          }
        });
  }

  static Instant instant(ResultSet row, int column) throws SQLException {
    return row.getObject(column, OffsetDateTime.class).toInstant();
  }

  /** Runs a statement that is durable once this returns, and returns how many rows it changed. */
  int update(String sql, @Nullable Object... values) {
    return call(connection -> update(connection, sql + durably(), Arrays.asList(values)));
  }

  /** Runs one or more statements in one request, and returns how many rows the first changed. */
  int update(Connection connection, String sql, List<@Nullable Object> values) throws SQLException {
    try (PreparedStatement statement = prepare(connection, sql, values)) {
      statement.execute();
      return statement.getUpdateCount();
    }
  }

  /** Returns false if the mark exists. It first waits for any transaction that is inserting it. */
  boolean insertMark(Connection connection, Mark mark) throws SQLException {
    return update(connection, INSERT_MARK, List.of(mark.key())) == 1;
  }

  /**
   * Returns what to append to a transaction's statements, so that its commit waits for the disk.
   */
  String durably() {
    return server.commitsLazily ? "; SET LOCAL synchronous_commit = on" : "";
  }

  /** Tables are named with their schema, because the user's code may change the search path. */
  private PreparedStatement prepare(
      Connection connection, String sql, List<@Nullable Object> values) throws SQLException {
    String schema = server.schema;
    PreparedStatement statement =
        connection.prepareStatement(
            schema == null ? sql : sql.replace(" mailroom_", " " + schema + ".mailroom_"));
    for (int i = 0; i < values.size(); i++) {
      Object value = values.get(i);
      statement.setObject(
          i + 1,
          value instanceof Collection<?> many
              ? many.stream().map(String::valueOf).toArray(String[]::new)
              : value);
    }
    return statement;
  }

  @Override
  public void close() {
    closer.run();
  }
}
