package dev.mailroom.postgres;

import static dev.mailroom.testing.Eventually.eventually;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;

import com.zaxxer.hikari.HikariDataSource;
import dev.mailroom.Message;
import dev.mailroom.Outage;
import dev.mailroom.internal.Causes;
import dev.mailroom.outbox.Relay;
import dev.mailroom.outbox.internal.StoreOutbox;
import dev.mailroom.outbox.spi.OutboxLog;
import dev.mailroom.sqs.SqsQueue;
import dev.mailroom.store.Inbox;
import dev.mailroom.store.internal.StagedPublications;
import dev.mailroom.testing.Destination;
import dev.mailroom.testing.Processes;
import dev.mailroom.testing.TestPostgres;
import dev.mailroom.testing.TestQueue;
import dev.mailroom.testing.Threads;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

/** Pools, poolers, restarts and housekeeping. */
class PostgresServerIT {
  private final String url = Counts.newDatabase(TestPostgres.shared());

  private static Message message(String id) {
    return Message.builder("t", id, "{}").build();
  }

  private static HikariDataSource pool(String url, int size) {
    HikariDataSource pool = new HikariDataSource();
    pool.setJdbcUrl(url);
    pool.setMaximumPoolSize(size);
    pool.setAutoCommit(false);
    return pool;
  }

  @Test
  void callsItAnOutageWhenTheUsersOwnCallMeetsACrashAndLosesNothing() throws Exception {
    try (TestPostgres server = new TestPostgres()) {
      String own = Counts.newDatabase(server);
      try (PostgresStore store =
          PostgresStore.connect(own, PostgresOptions.DEFAULTS.withTimeout(Duration.ofSeconds(2)))) {
        Inbox inbox = store.inbox("w", (message, tx) -> Counts.add(tx, "a"));
        inbox.handle(message("1"));
        Inbox crashing =
            store.inbox(
                "w",
                (message, tx) -> {
                  server.takeDown();
                  Counts.add(tx, "a");
                });

        assertThatThrownBy(() -> crashing.handle(message("2")))
            .isInstanceOf(Outage.class)
            .hasMessageContaining("cannot be reached");
        server.bringBack();
        eventually(() -> assertThat(catchThrowable(() -> inbox.handle(message("2")))).isNull());
        inbox.handle(message("1"));
      }
      assertThat(Counts.of(own, "a")).isEqualTo(2);
    }
  }

  @Test
  void keepsEachKeysOrderBehindATransactionPooler() throws Exception {
    TestQueue queue = TestQueue.fifo();
    try (var pooler = TestPostgres.shared().behindPooler(url, 2);
        PostgresStore store = PostgresStore.connect(pooler.url());
        Relay relay =
            store
                .outbox()
                .addTopic("out", new SqsQueue(queue.config().build()).publisher())
                .startRelay()) {
      TestPostgres.execute(url, "CREATE TABLE counter AS SELECT 0 AS n");
      Inbox inbox =
          store.inbox(
              "w",
              (message, tx) -> {
                try (PreparedStatement next =
                        tx.connection()
                            .prepareStatement("UPDATE counter SET n = n + 1 RETURNING n");
                    ResultSet row = next.executeQuery()) {
                  row.next();
                  tx.publish("out", "k", row.getInt(1));
                }
              });

      Threads.run(80, i -> inbox.handle(message("" + i / 2)));
      eventually(() -> assertThat(store.outbox().isEmpty()).isTrue());
    }

    assertThat(queue.takeBodies())
        .containsExactlyElementsOf(IntStream.rangeClosed(1, 40).mapToObj(String::valueOf).toList());
  }

  @Test
  void publishesForTheFirstTimeWhileEveryConnectionIsInATransaction() {
    TestQueue queue = TestQueue.standard();
    CountDownLatch allOpen = new CountDownLatch(3);
    try (HikariDataSource pool = pool(url, 3);
        PostgresStore store = PostgresStore.of(pool)) {
      store.outbox().addTopic("out", new SqsQueue(queue.config().build()).publisher());

      Threads.run(
          3,
          i -> {
            try (Connection connection = pool.getConnection()) {
              allOpen.countDown();
              allOpen.await();
              store.addToOutbox(connection, "out", "k", i);
              connection.commit();
            }
          });
      store.outbox().flush();
    }

    assertThat(queue.takeBodies()).containsExactlyInAnyOrder("0", "1", "2");
  }

  @Test
  void tellsAnotherProcessOfACommitAndGivesWayToWork() throws Exception {
    List<String> woken = new CopyOnWriteArrayList<>();
    try (HikariDataSource pool = pool(url, 1);
        PostgresStore relaying = PostgresStore.of(pool);
        PostgresStore other = PostgresStore.connect(url);
        Connection caller = DriverManager.getConnection(url)) {
      OutboxLog log = StoreOutbox.of(relaying).log();
      Runnable stop = log.watch(woken::add);
      other.outbox().addTopic("own", new Destination()).addTopic("joined", new Destination());
      caller.setAutoCommit(false);

      eventually(
          () -> {
            other.transact(tx -> tx.publish("own", 1));
            other.addToOutbox(caller, "joined", null, 1);
            caller.commit();
            assertThat(woken).contains("own", "joined");
          });
      relaying.transact(tx -> Counts.add(tx, "a"));
      stop.run();
    }

    assertThat(Counts.of(url, "a")).isOne();
  }

  @Test
  void freesThePoolsSlotOfARunThatNeverReturns() throws Exception {
    try (PostgresStore store =
        PostgresStore.connect(url, PostgresOptions.DEFAULTS.withPoolSize(1))) {
      store.begin(null, new StagedPublications(StoreOutbox.of(store))).orElseThrow().abort();

      store.transact(tx -> Counts.add(tx, "a"));
    }

    assertThat(Counts.of(url, "a")).isOne();
  }

  @Test
  void acknowledgesNothingThatItsSynchronousStandbyLacks() throws Exception {
    try (TestPostgres server = new TestPostgres()) {
      String own = Counts.newDatabase(server);
      try (PostgresStore store =
          PostgresStore.connect(own, PostgresOptions.DEFAULTS.withTimeout(Duration.ofSeconds(1)))) {
        TestPostgres.execute(own, "ALTER SYSTEM SET synchronous_standby_names = 'gone'");
        TestPostgres.execute(own, "SELECT pg_reload_conf()");
        Inbox inbox = store.inbox("w", (message, tx) -> Counts.add(tx, message.id()));
        AtomicInteger sent = new AtomicInteger();

        // The server takes a moment to start waiting for standbys.
        eventually(
            () ->
                assertThatThrownBy(() -> inbox.handle(message("" + sent.incrementAndGet())))
                    .isInstanceOf(Outage.class));

        assertThat(Counts.of(own, "" + sent.get())).isZero();
      }
    }
  }

  @Test
  void deletesExpiredMarksAndKeepsTheOthers() throws Exception {
    TestPostgres.execute(url, PostgresStore.schemaSql());
    TestPostgres.execute(
        url,
        "INSERT INTO mailroom_marks SELECT gen_random_uuid(), now() - interval '1 minute' FROM generate_series(1, 2500)");

    try (PostgresStore store = PostgresStore.connect(url)) {
      store.inbox("w", (message, tx) -> {}).handle(message("1"));

      eventually(
          () ->
              assertThat(
                      TestPostgres.execute(
                          url,
                          "SELECT expires_at > now() + interval '29 days' FROM mailroom_marks"))
                  .containsExactly("t"));
    }
  }

  @Test
  void createsItsTablesFromManyProcessesAtOnce() {
    Threads.run(6, i -> PostgresStore.connect(url).close());

    assertThat(TestPostgres.execute(url, "SELECT count(*) FROM mailroom_notes"))
        .containsExactly("0");
  }

  @Test
  void needsNoRightToCreateTablesThatExistAndCommitsDurably() throws Exception {
    String role = "r" + UUID.randomUUID().toString().replace("-", "");
    TestPostgres.execute(
        url,
        "CREATE ROLE %s LOGIN; ALTER ROLE %<s SET synchronous_commit = off; REVOKE CREATE ON SCHEMA public FROM public"
            .formatted(role));
    String limited = url.replace("user=postgres", "user=" + role);
    assertThatThrownBy(() -> PostgresStore.connect(limited))
        .isInstanceOf(Outage.class)
        .hasMessageContaining("init --sql");

    TestPostgres.execute(
        url,
        PostgresStore.schemaSql()
            + "GRANT SELECT, INSERT, UPDATE, DELETE ON ALL TABLES IN SCHEMA public TO "
            + role);
    TestPostgres.execute(
        url,
        """
        CREATE FUNCTION note() RETURNS trigger LANGUAGE plpgsql AS
          $$ BEGIN INSERT INTO counts VALUES (current_setting('synchronous_commit')); RETURN NULL; END $$;
        CREATE CONSTRAINT TRIGGER at_commit AFTER INSERT ON mailroom_marks INITIALLY DEFERRED FOR EACH ROW EXECUTE FUNCTION note();
        CREATE CONSTRAINT TRIGGER at_commit AFTER INSERT ON mailroom_notes INITIALLY DEFERRED FOR EACH ROW EXECUTE FUNCTION note()
        """);
    try (PostgresStore store = PostgresStore.connect(limited)) {
      store.inbox("w", (message, tx) -> {}).handle(message("1"));
      store.notes().replace("key", null, "text", null);
    }

    assertThat(TestPostgres.execute(url, "SELECT name FROM counts")).containsExactly("on", "on");
  }

  @Test
  void namesTheCauseAndNeverThePasswordOfAUrlThatDoesNotWork() {
    Map<String, String> causes =
        Map.of(
            "postgres://shop:hunter2@127.0.0.1/shop",
            "has the form jdbc:postgresql://",
            "jdbc:postgresql://shop:hunter2@127.0.0.1/shop",
            "has the form jdbc:postgresql://",
            "jdbc:postgresql://127.0.0.1:" + Processes.freePort() + "/shop?password=hunter2",
            "cannot be reached",
            url.replace("?", "x?password=hunter2&"),
            "no such database",
            url.replace("user=postgres", "user=nobody&password=hunter2"),
            "refused the credentials");

    causes.forEach(
        (bad, cause) ->
            assertThatThrownBy(() -> PostgresStore.connect(bad))
                .hasMessageContaining(cause)
                .satisfies(
                    error ->
                        assertThat(Causes.of(error))
                            .noneMatch(one -> one.toString().contains("hunter2"))));
  }
}
