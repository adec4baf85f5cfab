package dev.mailroom.spring;

import static dev.mailroom.testing.Eventually.eventually;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.mailroom.testing.TestPostgres;
import dev.mailroom.testing.TestQueue;
import jakarta.persistence.Entity;
import jakarta.persistence.Id;
import jakarta.persistence.PostPersist;
import jakarta.persistence.Version;
import java.util.HashMap;
import java.util.Map;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.boot.autoconfigure.ImportAutoConfiguration;
import org.springframework.boot.hibernate.autoconfigure.HibernateJpaAutoConfiguration;
import org.springframework.boot.jdbc.autoconfigure.DataSourceAutoConfiguration;
import org.springframework.boot.persistence.autoconfigure.EntityScan;
import org.springframework.dao.DataIntegrityViolationException;
import org.springframework.data.jpa.repository.JpaRepository;
import org.springframework.data.jpa.repository.config.EnableJpaRepositories;
import org.springframework.transaction.annotation.Transactional;

class JpaListenerIT extends BankFixture {
  @Entity(name = "account")
  static class Account {
    @Id String id;
    @Version Long version;
    int balance;
    transient Runnable whenInserted = () -> {};

    @PostPersist
    void inserted() {
      whenInserted.run();
    }
  }

  interface AccountRepository extends JpaRepository<Account, String> {}

  @ImportAutoConfiguration({DataSourceAutoConfiguration.class, HibernateJpaAutoConfiguration.class})
  @EnableJpaRepositories(considerNestedRepositories = true)
  @EntityScan
  static class JpaAccounts implements Bank.Accounts {
    @Autowired AccountRepository repository;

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
    account.whenInserted = () -> publish("inserted");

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
}
