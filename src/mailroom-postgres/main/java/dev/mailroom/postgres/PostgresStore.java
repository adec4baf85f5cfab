package dev.mailroom.postgres;

import dev.mailroom.Outage;
import dev.mailroom.Reject;
import dev.mailroom.internal.Causes;
import dev.mailroom.internal.CurrentAttempt;
import dev.mailroom.outbox.Outbox;
import dev.mailroom.outbox.internal.StoreOutbox;
import dev.mailroom.postgres.internal.Database;
import dev.mailroom.postgres.internal.Expiry;
import dev.mailroom.postgres.internal.JdbcUrl;
import dev.mailroom.postgres.internal.JoinedConnection;
import dev.mailroom.postgres.internal.PostgresFailed;
import dev.mailroom.postgres.internal.PostgresNotes;
import dev.mailroom.postgres.internal.PostgresOutbox;
import dev.mailroom.postgres.internal.Schema;
import dev.mailroom.postgres.internal.UserTransaction;
import dev.mailroom.spi.Notes;
import dev.mailroom.store.FailedMessage;
import dev.mailroom.store.Names;
import dev.mailroom.store.Transaction;
import dev.mailroom.store.TransactionalStore;
import dev.mailroom.store.internal.Publications;
import dev.mailroom.store.internal.StagedPublications;
import dev.mailroom.store.internal.names.NameRegistry;
import dev.mailroom.store.spi.Commit;
import dev.mailroom.store.spi.Conflict;
import dev.mailroom.store.spi.FailedLog;
import dev.mailroom.store.spi.InboxStore;
import dev.mailroom.store.spi.InboxStore.Outcome;
import dev.mailroom.store.spi.JoinedTransaction;
import dev.mailroom.store.spi.Mark;
import dev.mailroom.store.spi.OpenTransaction;
import dev.mailroom.store.spi.Publication;
import dev.mailroom.store.spi.Target;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.List;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.function.Supplier;
import javax.sql.DataSource;
import org.jspecify.annotations.Nullable;

/**
 * A store in a PostgreSQL database, version 13 or later. It holds no documents: your code writes
 * your own tables through {@link #inbox} and {@link #transact}. It is thread-safe.
 *
 * <pre>{@code
 * PostgresStore store = PostgresStore.of(dataSource);
 * Inbox inbox = store.inbox("orders", (message, tx) -> insert(tx.connection(), message));
 * }</pre>
 */
public final class PostgresStore implements InboxStore, TransactionalStore<PostgresTransaction> {
  private final Database database;
  private final PostgresOptions options;
  private final Expiry expiry;
  private final PostgresFailed failed;
  private final Notes notes;
  private final Names names;
  private final PostgresOutbox records;
  private final StoreOutbox outbox;

  private PostgresStore(Database database, PostgresOptions options) {
    this.database = database;
    this.options = options;
    this.expiry = new Expiry(database);
    this.failed = new PostgresFailed(database);
    this.notes = new PostgresNotes(database);
    NameRegistry registry = new NameRegistry(notes, address -> false);
    this.names = registry;
    this.records = new PostgresOutbox(database, expiry);
    this.outbox = new StoreOutbox(records, registry, this);
  }

  /** As {@link #connect(String, PostgresOptions)}, with the default options. */
  public static PostgresStore connect(String jdbcUrl) {
    return connect(jdbcUrl, PostgresOptions.DEFAULTS);
  }

  /**
   * Opens a database with a connection pool of its own.
   *
   * @param jdbcUrl such as {@code jdbc:postgresql://localhost/shop?user=shop&password=secret}
   * @throws Outage if PostgreSQL cannot be reached, or missing tables cannot be created
   */
  public static PostgresStore connect(String jdbcUrl, PostgresOptions options) {
    return open(Database.connect(JdbcUrl.parse(jdbcUrl), options), options);
  }

  /** As {@link #of(DataSource, PostgresOptions)}, with the default options. */
  public static PostgresStore of(DataSource dataSource) {
    return of(dataSource, PostgresOptions.DEFAULTS);
  }

  /** Opens a database on the caller's connection pool, which {@link #close} leaves open. */
  public static PostgresStore of(DataSource dataSource, PostgresOptions options) {
    return open(Database.of(dataSource, options.timeout()), options);
  }

  private static PostgresStore open(Database database, PostgresOptions options) {
    try {
      if (options.createTables()) {
        Schema.create(database);
      }
      return new PostgresStore(database, options);
    } catch (Outage e) {
      database.close();
      throw e;
    }
  }

  /** Returns the SQL that creates Mailroom's tables, for a tool such as Flyway or Liquibase. */
  public static String schemaSql() {
    return Schema.SQL;
  }

  @Override
  public Class<PostgresTransaction> transactionType() {
    return PostgresTransaction.class;
  }

  @Override
  public Optional<OpenTransaction<PostgresTransaction>> begin(
      @Nullable Mark mark, Transaction publisher) {
    expiry.startIfDue();
    return UserTransaction.begin(database, records, mark, publisher);
  }

  @Override
  public boolean isMarked(Mark mark) {
    return !database
        .query("SELECT 1 FROM mailroom_marks WHERE key = ?::uuid", row -> true, mark.key())
        .isEmpty();
  }

  @Override
  public Outcome commit(Commit commit) {
    if (!commit.keys().isEmpty()) {
      throw new Reject("PostgreSQL holds no documents, so changes can only publish");
    }
    try (var transaction = begin(commit.mark(), new StagedPublications(outbox)).orElse(null)) {
      return transaction != null && transaction.commit(commit.publications(), null)
          ? Outcome.APPLIED
          : Outcome.REPEAT;
    } catch (Conflict conflict) {
      if (conflict.symptom().isPresent()) {
        throw new Outage("the connection to PostgreSQL was lost", conflict.failure());
      }
      return Outcome.CONFLICT;
    }
  }

  /**
   * Does {@link #addToOutbox(String, Object, Object)} inside the transaction that is open on the
   * caller's connection. Others that publish under the same key wait until that transaction ends.
   *
   * @throws SQLException as the driver throws it, such as for a deadlock
   * @throws IllegalStateException if the connection is in auto-commit mode
   */
  public void addToOutbox(
      Connection connection, String topic, @Nullable Object key, Object documents)
      throws SQLException {
    join(connection, () -> Publications.of(outbox, topic, key, documents));
  }

  /**
   * Lets code publish to several topics, set timers or cancel them inside the caller's transaction.
   * It throws as {@link #addToOutbox(Connection, String, Object, Object)} does.
   */
  public void join(Connection connection, Consumer<Transaction> code) throws SQLException {
    join(connection, () -> Publications.of(outbox, code));
  }

  /** Joins a connection's open transaction, for the adapter of a framework that owns it. */
  public JoinedTransaction joined(Connection connection) {
    expiry.startIfDue();
    return new JoinedConnection(database, records, connection);
  }

  private void join(Connection connection, Supplier<List<Publication>> staging)
      throws SQLException {
    if (connection.getAutoCommit()) {
      throw new IllegalStateException(
          "the connection has no transaction to join; call setAutoCommit(false), or use addToOutbox without a connection");
    }
    List<Publication> publications;
    try {
      publications = database.inTransaction(connection, staging);
    } catch (Outage e) {
      throw Causes.find(e, SQLException.class).orElseThrow(() -> e);
    }
    records.join(connection, publications);
    outbox.committed(Publication.records(publications), CurrentAttempt.get());
  }

  @Override
  public Outbox outbox() {
    return outbox;
  }

  @Override
  public void addFailed(FailedMessage message) {
    failed.add(message);
  }

  @Override
  public FailedLog failedLog() {
    return failed;
  }

  @Override
  public List<String> create(List<Target> targets) {
    return List.of(
        Schema.create(database) ? "made the store's tables" : "the store's tables exist");
  }

  @Override
  public void verify() {
    Schema.verify(database);
  }

  @Override
  public List<String> warnings() {
    return Schema.warnings(database);
  }

  @Override
  public Notes notes() {
    return notes;
  }

  @Override
  public Names names() {
    return names;
  }

  @Override
  public int usefulConcurrency() {
    return options.poolSize();
  }

  @Override
  public void close() {
    database.close();
  }
}
