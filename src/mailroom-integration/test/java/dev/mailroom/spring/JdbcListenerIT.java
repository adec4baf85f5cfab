package dev.mailroom.spring;

import static dev.mailroom.testing.Eventually.eventually;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.mailroom.Reject;
import dev.mailroom.postgres.PostgresStore;
import dev.mailroom.spring.internal.listener.Listeners;
import dev.mailroom.store.FailedMessage;
import dev.mailroom.store.PublishOptions;
import dev.mailroom.store.Store;
import dev.mailroom.testing.Program;
import dev.mailroom.testing.TestPostgres;
import dev.mailroom.testing.TestQueue;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.Connection;
import java.time.Duration;
import java.time.Instant;
import java.util.HashMap;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Supplier;
import javax.sql.DataSource;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.beans.factory.annotation.Value;
import org.springframework.boot.autoconfigure.ImportAutoConfiguration;
import org.springframework.boot.jdbc.autoconfigure.DataSourceAutoConfiguration;
import org.springframework.boot.jdbc.autoconfigure.DataSourceTransactionManagerAutoConfiguration;
import org.springframework.boot.jdbc.autoconfigure.JdbcTemplateAutoConfiguration;
import org.springframework.context.annotation.Bean;
import org.springframework.dao.DataAccessException;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.jdbc.datasource.DriverManagerDataSource;
import org.springframework.jdbc.datasource.lookup.AbstractRoutingDataSource;
import org.springframework.jdbc.support.JdbcTransactionManager;
import org.springframework.transaction.PlatformTransactionManager;
import org.springframework.transaction.TransactionDefinition;
import org.springframework.transaction.TransactionStatus;
import org.springframework.transaction.TransactionTimedOutException;
import org.springframework.transaction.annotation.Isolation;
import org.springframework.transaction.annotation.Propagation;
import org.springframework.transaction.annotation.Transactional;
import org.springframework.transaction.support.TransactionSynchronization;
import org.springframework.transaction.support.TransactionSynchronizationManager;
import org.springframework.transaction.support.TransactionTemplate;

class JdbcListenerIT extends BankFixture {
  @ImportAutoConfiguration({
    DataSourceAutoConfiguration.class,
    DataSourceTransactionManagerAutoConfiguration.class,
    JdbcTemplateAutoConfiguration.class
  })
  static class JdbcAccounts implements Bank.Accounts {
    @Autowired JdbcTemplate jdbc;

    @Override
    public void add(String id, int amount) {
      if (id.equals("swallows")) {
        assertThatThrownBy(() -> jdbc.execute("SELECT 1 / 0"))
            .isInstanceOf(DataAccessException.class);
        return;
      }
      jdbc.update(
          "INSERT INTO account VALUES (?, ?) ON CONFLICT (id) DO UPDATE SET balance = account.balance + excluded.balance",
          id,
          amount);
    }

    @Override
    public int balance(String id) {
      return jdbc.queryForObject(
          "SELECT coalesce(sum(balance), 0) FROM account WHERE id = ?", Integer.class, id);
    }
  }

  static class Careless {
    @Autowired Bank.Accounts accounts;
    @Autowired TransactionTemplate transactions;

    @MailroomListener("${careless}")
    @Transactional(isolation = Isolation.SERIALIZABLE)
    void on(String how) {
      switch (how) {
        case "swallows" -> accounts.add(how, 1);
        case "rolls back" -> transactions.executeWithoutResult(TransactionStatus::setRollbackOnly);
        default ->
            throw new Reject(
                "isolation "
                    + TransactionSynchronizationManager.getCurrentTransactionIsolationLevel());
      }
    }
  }

  /** Its first run for each body goes wrong in the way that the body names. */
  static class Unlucky {
    final Set<String> tried = ConcurrentHashMap.newKeySet();
    @Autowired Bank.Accounts accounts;
    @Autowired JdbcTemplate jdbc;
    @Autowired MailroomPublisher outbox;

    @Value("${receipts}")
    String receipts;

    @MailroomListener(value = "${payments}", messageTimeout = "1s")
    void on(String how) {
      accounts.add(how, 1);
      outbox.publish(receipts, how);
      if (!tried.add(how)) {
        return;
      }
      switch (how) {
        case "hangs" -> jdbc.execute("SELECT pg_sleep(600)");
        case "is cut off" ->
            TestPostgres.execute(
                jdbc.execute((Connection own) -> own.getMetaData().getURL()),
                "SELECT pg_terminate_backend(%d, 5000)"
                    .formatted(jdbc.queryForObject("SELECT pg_backend_pid()", Integer.class)));
        default ->
            TransactionSynchronizationManager.registerSynchronization(
                new TransactionSynchronization() {
                  @Override
                  public void beforeCommit(boolean readOnly) {
                    throw new TransactionTimedOutException("too late");
                  }
                });
      }
    }
  }

  static class Tenants {
    static final ThreadLocal<String> TENANT = new ThreadLocal<>();

    @Bean
    DataSource dataSource() {
      AbstractRoutingDataSource routing =
          new AbstractRoutingDataSource() {
            @Override
            protected Object determineCurrentLookupKey() {
              return TENANT.get();
            }
          };
      routing.setDefaultTargetDataSource(new DriverManagerDataSource(newDatabase()));
      routing.setTargetDataSources(Map.of("other", new DriverManagerDataSource(newDatabase())));
      return routing;
    }
  }

  static class Leaving {
    @MailroomListener("${payments}")
    @Transactional(propagation = Propagation.REQUIRES_NEW)
    void on(String body) {}
  }

  static class ForeignManager {
    @Bean
    PlatformTransactionManager transactionManager() {
      return new JdbcTransactionManager(
          new DriverManagerDataSource(TestPostgres.shared().newDatabase()));
    }
  }

  @Override
  Class<?> prepare() {
    properties.put("mailroom.store", "postgres");
    properties.put("spring.datasource.url", newDatabase());
    return JdbcAccounts.class;
  }

  private static String newDatabase() {
    String url = TestPostgres.shared().newDatabase();
    TestPostgres.execute(url, "CREATE TABLE account (id text PRIMARY KEY, balance int)");
    return url;
  }

  /** The properties of another application, with a database of its own. */
  private Map<String, Object> other(Map<String, ?> changes) {
    Map<String, Object> all = new HashMap<>(properties);
    all.putAll(
        Map.of("spring.datasource.url", newDatabase(), "payments", TestQueue.standard().name()));
    all.putAll(changes);
    return all;
  }

  @Test
  void aRollbackToASavepointTakesBackWhatWasPublishedSince() {
    transactions.executeWithoutResult(
        outer -> {
          publish("before");
          with(TransactionDefinition.PROPAGATION_NESTED)
              .executeWithoutResult(
                  nested -> {
                    publish("nested");
                    nested.setRollbackOnly();
                  });
          publish("after");
        });

    assertThat(sent()).containsExactlyInAnyOrder("\"before\"", "\"after\"");
  }

  @Test
  void refusesToPublishInATransactionThatItCannotJoin() {
    TransactionTemplate readOnly = with(TransactionDefinition.PROPAGATION_REQUIRED);
    readOnly.setReadOnly(true);
    TransactionTemplate foreign =
        new TransactionTemplate(new ForeignManager().transactionManager());

    assertThatThrownBy(() -> readOnly.executeWithoutResult(status -> publish("a")))
        .hasMessageContaining("read-only");
    assertThatThrownBy(() -> foreign.executeWithoutResult(status -> publish("b")))
        .hasMessageContaining("not on the store's database");
    assertThat(sent()).isEmpty();
  }

  @Test
  void joinsATransactionOfTheStoreItself() {
    PostgresStore postgres = application.getBean(PostgresStore.class);

    assertThatThrownBy(
            () ->
                postgres.transact(
                    tx -> {
                      publish("lost");
                      throw new IOException();
                    }))
        .isInstanceOf(IOException.class);
    postgres.transact(tx -> publish("kept"));

    assertThat(sent()).containsExactly("\"kept\"");
  }

  @Test
  void refusesATopicWithoutAQueue() {
    assertThatThrownBy(() -> outbox.publish("reciepts", 1))
        .isInstanceOf(Reject.class)
        .hasMessageContaining("the SQS queue \"reciepts\" does not exist");
  }

  @Test
  void aListenerWhoseTransactionCannotCommitFailsItsMessage() {
    TestQueue queue = TestQueue.standard();
    queue.send("swallows", "rolls back", "asks");

    try (var careless =
        TestApplication.start(
            other(Map.of("careless", queue.name(), "mailroom.listener.retry-delays", "")),
            Careless.class,
            JdbcAccounts.class)) {
      eventually(() -> assertThat(queue.size()).isZero());

      assertThat(careless.getBean(Store.class).failed(10))
          .extracting(FailedMessage::reason)
          .satisfiesExactlyInAnyOrder(
              reason -> assertThat(reason).contains("has caught an SQL error"),
              reason -> assertThat(reason).contains("marked for rollback"),
              reason ->
                  assertThat(reason).isEqualTo("isolation " + Connection.TRANSACTION_SERIALIZABLE));
    }
  }

  @ParameterizedTest
  @CsvSource({"hangs, 10ms", "is cut off, ''", "times out in a callback, 10ms"})
  void aRunThatEndsBadlyLeavesNothingBehindForTheNext(String how, String retryDelays) {
    Map<String, Object> settings = other(Map.of("mailroom.listener.retry-delays", retryDelays));
    TestQueue.named((String) settings.get("payments")).send(how);

    try (var unlucky = TestApplication.start(settings, Unlucky.class, JdbcAccounts.class)) {
      eventually(() -> assertThat(receipts.takeBodies()).containsExactly("\"" + how + "\""));

      assertThat(unlucky.getBean(Bank.Accounts.class).balance(how)).isOne();
    }
  }

  @Test
  void publishesUnderARoleThatHasNoRightsToTheOutbox() {
    JdbcTemplate jdbc = application.getBean(JdbcTemplate.class);
    TransactionSynchronization keepsItsRole =
        new TransactionSynchronization() {
          @Override
          public void beforeCommit(boolean readOnly) {
            assertThat(jdbc.queryForObject("SELECT current_user", String.class))
                .isEqualTo("pg_monitor");
          }
        };

    transactions.executeWithoutResult(
        status -> {
          jdbc.execute("SET LOCAL ROLE pg_monitor");
          publish("as another");
          TransactionSynchronizationManager.registerSynchronization(keepsItsRole);
        });

    assertThat(sent()).containsExactly("\"as another\"");
  }

  @Test
  void refusesToPublishInAnotherTenantsDatabase() {
    try (var tenants = TestApplication.start(other(Map.of()), Tenants.class, JdbcAccounts.class)) {
      Tenants.TENANT.set("other");

      assertThatThrownBy(() -> tenants.getBean(MailroomPublisher.class).publish(receipts.name(), 1))
          .hasMessageContaining("routed to another database");
    } finally {
      Tenants.TENANT.remove();
    }
  }

  @Test
  void aLaterProcessSendsWhatAnEarlierOnePublishedToAnUndeclaredTopic() {
    TestQueue queue = TestQueue.standard();
    // The only connection is the transaction's, so the store must note the topic in there.
    Map<String, Object> settings =
        other(Map.of("mailroom.relay", false, "spring.datasource.hikari.maximum-pool-size", 1));
    try (var earlier = TestApplication.start(settings, JdbcAccounts.class)) {
      earlier
          .getBean(TransactionTemplate.class)
          .executeWithoutResult(
              status ->
                  earlier
                      .getBean(MailroomPublisher.class)
                      .publish(queue.name(), null, 1, PublishOptions.after(Duration.ofMillis(1))));
    }
    settings.put("mailroom.relay", true);

    try (var unused = TestApplication.start(settings, JdbcAccounts.class)) {
      eventually(() -> assertThat(queue.takeBodies()).containsExactly("1"));
    }
  }

  @Test
  void listenersLeaveHalfOfThePoolToTheApplication() {
    assertThat(application.getBean(Listeners.class).all())
        .singleElement()
        .returns(5, one -> one.config().loop().concurrency());
  }

  @Test
  void refusesAStartAtWhichEffectsCouldCommitApartFromTheMark() {
    assertThatThrownBy(
            () -> TestApplication.start(other(Map.of()), Leaving.class, JdbcAccounts.class))
        .hasStackTraceContaining("Leaving.on(String): its @Transactional leaves the transaction");
    assertThatThrownBy(
            () -> TestApplication.start(other(Map.of()), ForeignManager.class, JdbcAccounts.class))
        .hasStackTraceContaining("its transactions are not on the application's DataSource");
  }

  @Test
  void theCommandLineShowsAndRedrivesTheApplicationsFailures(@TempDir Path folder)
      throws Exception {
    payments.send(payment("cli", "cli", 1, "reject"));
    assertThat(sent()).isEmpty();
    Files.writeString(
        folder.resolve("mailroom.yaml"),
        "store: {postgres: '%s'}\ntopics:\n  %s: {sqs: %2$s}\n"
            .formatted(properties.get("spring.datasource.url"), payments.name()));
    Supplier<Instant> failedAt =
        () ->
            store.failed(10).stream()
                .filter(one -> one.id().equals("cli"))
                .findFirst()
                .orElseThrow()
                .failedAt();
    Instant first = failedAt.get();

    assertThat(Program.mailroom(folder, Map.of(), "status").exitsWith(0).out())
        .containsPattern(payments.name() + " +[1-9]\\d* +0");
    Program.mailroom(folder, Map.of(), "failed", "redrive", "--id", "cli").exitsWith(0);

    eventually(() -> assertThat(failedAt.get()).isAfter(first));
  }
}
