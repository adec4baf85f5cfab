package dev.mailroom.spring;

import static dev.mailroom.testing.Eventually.eventually;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.zaxxer.hikari.HikariDataSource;
import dev.mailroom.testing.TestPostgres;
import dev.mailroom.testing.TestQueue;
import jakarta.persistence.Entity;
import jakarta.persistence.EntityListeners;
import jakarta.persistence.EntityManager;
import jakarta.persistence.EntityManagerFactory;
import jakarta.persistence.Id;
import jakarta.persistence.PostPersist;
import jakarta.persistence.Version;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.HashMap;
import java.util.Map;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.beans.factory.annotation.Value;
import org.springframework.boot.autoconfigure.ImportAutoConfiguration;
import org.springframework.boot.hibernate.autoconfigure.HibernateJpaAutoConfiguration;
import org.springframework.boot.jdbc.autoconfigure.DataSourceAutoConfiguration;
import org.springframework.boot.persistence.autoconfigure.EntityScan;
import org.springframework.context.annotation.Bean;
import org.springframework.dao.DataIntegrityViolationException;
import org.springframework.data.jpa.repository.JpaRepository;
import org.springframework.data.jpa.repository.config.EnableJpaRepositories;
import org.springframework.orm.jpa.EntityManagerHolder;
import org.springframework.transaction.annotation.Transactional;
import org.springframework.transaction.support.TransactionSynchronization;
import org.springframework.transaction.support.TransactionSynchronizationManager;

class JpaListenerIT extends BankFixture {
  @Entity(name = "account")
  @EntityListeners(Announcer.class)
  static class Account {
    @Id String id;
    @Version Long version;
    int balance;
  }

  static class Announcer {
    @Autowired MailroomPublisher outbox;

    @Value("${receipts}")
    String receipts;

    @PostPersist
    void inserted(Account account) {
      if (account.id.equals("new")) {
        outbox.publish(receipts, "inserted");
      }
    }
  }

  interface AccountRepository extends JpaRepository<Account, String> {}

  @ImportAutoConfiguration({DataSourceAutoConfiguration.class, HibernateJpaAutoConfiguration.class})
  @EnableJpaRepositories(considerNestedRepositories = true)
  @EntityScan
  static class JpaAccounts implements Bank.Accounts {
    /** How many connections each thread has taken from the pool. */
    static final ThreadLocal<Integer> BORROWED = ThreadLocal.withInitial(() -> 0);

    @Autowired AccountRepository repository;

    @Bean
    static HikariDataSource dataSource(@Value("${spring.datasource.url}") String url) {
      HikariDataSource pool =
          new HikariDataSource() {
            @Override
            public Connection getConnection() throws SQLException {
              BORROWED.set(BORROWED.get() + 1);
              return super.getConnection();
            }
          };
      pool.setJdbcUrl(url);
      return pool;
    }

    @Override
    @Transactional
    public void add(String id, int amount) {
      Account account = repository.findById(id).orElseGet(Account::new);
      account.id = id;
      account.balance += amount;
      repository.save(account);
    }

    @Override
    public int balance(String id) {
      return repository.findById(id).map(account -> account.balance).orElse(0);
    }
  }

  @Override
  Class<?> prepare() {
    properties.put("mailroom.store", "postgres");
    properties.put("spring.datasource.url", TestPostgres.shared().newDatabase());
    properties.put("spring.jpa.hibernate.ddl-auto", "update");
    return JpaAccounts.class;
  }

  @Test
  void aStaleVersionRunsTheListenerAgainAndUsesUpNoRetry() {
    Map<String, Object> noRetries = new HashMap<>(properties);
    TestQueue queue = TestQueue.standard();
    noRetries.putAll(
        Map.of(
            "payments",
            queue.name(),
            "mailroom.listener.retry-delays",
            "",
            "mailroom.relay",
            false));
    application.getBean(Bank.class).book(new Bank.Payment("v", "versioned", 0, ""));
    queue.send(
        IntStream.range(0, 10).mapToObj(i -> payment("v" + i, "versioned", 1, "slow")).toList());

    try (var unused = TestApplication.start(noRetries, Bank.class, JpaAccounts.class)) {
      eventually(() -> assertThat(queue.size()).isZero());
    }

    assertThat(accounts.balance("versioned")).isEqualTo(10);
    assertThat(sent()).hasSize(11);
  }

  @Test
  void anEntityCanPublishWhileTheCommitFlushesIt() {
    Account account = new Account();
    account.id = "new";

    application.getBean(AccountRepository.class).save(account);

    assertThat(sent()).containsExactly("\"inserted\"");
  }

  @Test
  void aFlushThatFailsInTheCommitPublishesNothing() {
    Account tooLong = new Account();
    tooLong.id = "x".repeat(300);

    assertThatThrownBy(
            () ->
                transactions.executeWithoutResult(
                    status -> {
                      publish("lost");
                      application.getBean(AccountRepository.class).save(tooLong);
                    }))
        .isInstanceOf(DataIntegrityViolationException.class);
    assertThat(sent()).isEmpty();
  }

  @Test
  void needsNoSecondConnectionInAnOpenSessionOrAfterACommit() {
    EntityManagerFactory factory = application.getBean(EntityManagerFactory.class);
    publish("first");
    assertThat(sent()).hasSize(1);

    try (EntityManager session = factory.createEntityManager()) {
      TransactionSynchronizationManager.bindResource(factory, new EntityManagerHolder(session));
      accounts.add("viewed", 1);
      int before = JpaAccounts.BORROWED.get();
      publish("in view");
      transactions.executeWithoutResult(
          status ->
              TransactionSynchronizationManager.registerSynchronization(
                  new TransactionSynchronization() {
                    @Override
                    public void afterCompletion(int outcome) {
                      publish("after");
                    }
                  }));
      assertThat(JpaAccounts.BORROWED.get()).isEqualTo(before).isPositive();
    } finally {
      TransactionSynchronizationManager.unbindResource(factory);
    }

    assertThat(sent()).containsExactlyInAnyOrder("\"in view\"", "\"after\"");
  }
}
