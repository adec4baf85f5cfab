package dev.mailroom.spring;

import static dev.mailroom.testing.Eventually.eventually;
import static dev.mailroom.testing.Eventually.inTheEnd;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.mailroom.Reject;
import dev.mailroom.spring.Bank.Payment;
import dev.mailroom.spring.Bank.Receipt;
import dev.mailroom.spring.internal.listener.Listeners;
import dev.mailroom.store.FailedMessage;
import dev.mailroom.store.Store;
import dev.mailroom.testing.Program;
import dev.mailroom.testing.TestQueue;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.IntSupplier;
import java.util.stream.IntStream;
import org.assertj.core.groups.Tuple;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInstance;
import org.junit.jupiter.api.TestInstance.Lifecycle;
import org.junit.jupiter.api.io.TempDir;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.transaction.TransactionDefinition;
import org.springframework.transaction.support.DefaultTransactionDefinition;
import org.springframework.transaction.support.TransactionSynchronization;
import org.springframework.transaction.support.TransactionSynchronizationManager;
import org.springframework.transaction.support.TransactionTemplate;

/** What must hold in every way that an application reaches its database. */
@TestInstance(Lifecycle.PER_CLASS)
abstract class BankFixture {
  final TestQueue payments = TestQueue.standard();
  final TestQueue receipts = TestQueue.standard();
  final Map<String, Object> properties = new HashMap<>();
  ConfigurableApplicationContext application;
  MailroomPublisher outbox;
  Bank.Accounts accounts;
  TransactionTemplate transactions;
  Store store;

  /** Adds the properties of a new database, and returns the bean of its accounts. */
  abstract Class<?> prepare();

  private Class<?> accountsClass;

  @BeforeAll
  void start() {
    properties.putAll(Map.of("payments", payments.name(), "receipts", receipts.name()));
    accountsClass = prepare();
    application = TestApplication.start(properties, Bank.class, accountsClass);
    outbox = application.getBean(MailroomPublisher.class);
    accounts = application.getBean(Bank.Accounts.class);
    transactions = application.getBean(TransactionTemplate.class);
    store = application.getBean(Store.class);
  }

  @AfterAll
  void stop() {
    application.close();
  }

  @Test
  void appliesRepeatsOnceAndHonoursTheMapperBothWays() {
    String payment = payment("p1", "ann", 5, "");
    payments.send(payment, payment, payment);

    assertThat(sent()).containsExactly("{\"payment_id\":\"p1\"}");
    assertThat(accounts.balance("ann")).isEqualTo(5);
  }

  @Test
  void losesNoUpdateWhenMessagesShareAnAccount() {
    application.getBean(Bank.class).book(new Payment("first", "hot", 0, ""));
    payments.send(IntStream.range(0, 8).mapToObj(i -> payment("h" + i, "hot", 1, "slow")).toList());

    assertThat(sent()).hasSize(9);
    assertThat(accounts.balance("hot")).isEqualTo(8);
  }

  @Test
  void aListenerThatThrowsWritesAndPublishesNothing() {
    payments.send(payment("p2", "bob", 5, "reject"));

    assertThat(sent()).isEmpty();
    assertThat(accounts.balance("bob")).isZero();
    assertThat(store.failed(10))
        .extracting(FailedMessage::id, FailedMessage::reason)
        .contains(Tuple.tuple("p2", "the payment is refused"));
  }

  @Test
  void aTransactionalMethodPublishesOnlyIfItCommits() {
    Bank bank = application.getBean(Bank.class);

    assertThatThrownBy(() -> bank.book(new Payment("p3", "cy", 5, "reject")))
        .isInstanceOf(Reject.class);
    bank.book(new Payment("p4", "cy", 7, ""));

    assertThat(sent()).containsExactly("{\"payment_id\":\"p4\"}");
    assertThat(accounts.balance("cy")).isEqualTo(7);
  }

  @Test
  void aPublishOutsideATransactionCommitsByItself() {
    outbox.publish(receipts.name(), new Receipt("p5"));

    assertThat(sent()).containsExactly("{\"payment_id\":\"p5\"}");
  }

  @Test
  void aNewTransactionInsideOneThatRollsBackStillPublishes() {
    transactions.executeWithoutResult(
        outer -> {
          publish("before");
          with(TransactionDefinition.PROPAGATION_REQUIRES_NEW)
              .executeWithoutResult(inner -> publish("inner"));
          publish("after");
          outer.setRollbackOnly();
        });

    assertThat(sent()).containsExactly("\"inner\"");
  }

  @Test
  void callbacksAroundACommitCanPublish() {
    transactions.executeWithoutResult(
        status ->
            TransactionSynchronizationManager.registerSynchronization(
                new TransactionSynchronization() {
                  @Override
                  public void beforeCommit(boolean readOnly) {
                    publish("before");
                  }

                  @Override
                  public void afterCommit() {
                    publish("after");
                  }

                  @Override
                  public void afterCompletion(int outcome) {
                    publish("completed");
                  }
                }));

    assertThat(sent()).containsExactlyInAnyOrder("\"before\"", "\"after\"", "\"completed\"");
  }

  @Test
  void commitsEachEffectOnceThoughTheApplicationIsKilled(@TempDir Path folder) {
    int count = 60;
    List<String> bodies =
        IntStream.range(0, count).mapToObj(i -> payment("k" + i, "k" + i % 6, 1, "slow")).toList();
    application.getBean(Listeners.class).stop();
    payments.send(bodies);
    payments.send(bodies.subList(0, count / 2));
    List<String> command =
        new ArrayList<>(
            List.of(
                "-cp",
                System.getProperty("java.class.path"),
                Bank.class.getName(),
                accountsClass.getName()));
    // Without a relay, the other process holds no lease that this test would have to wait out.
    command.addAll(List.of("--mailroom.relay=false", "--mailroom.listener.rate-limit=40/s"));
    command.addAll(TestApplication.arguments(properties));
    IntSupplier total = () -> IntStream.range(0, 6).map(i -> accounts.balance("k" + i)).sum();

    // Closing the program sends it SIGKILL.
    try (Program other = new Program(folder, Map.of(), command)) {
      inTheEnd(() -> assertThat(total.getAsInt()).as(other::err).isGreaterThan(10));
    }
    assertThat(total.getAsInt()).isLessThan(count);
    releaseLocks();
    application.getBean(Listeners.class).start();

    assertThat(sent()).hasSize(count).doesNotHaveDuplicates();
    assertThat(total.getAsInt()).isEqualTo(count);
  }

  /** Ends the transactions of a killed process, where the server would take a while to. */
  void releaseLocks() {}

  void publish(String text) {
    outbox.publish(receipts.name(), text);
  }

  TransactionTemplate with(int propagation) {
    return new TransactionTemplate(
        transactions.getTransactionManager(), new DefaultTransactionDefinition(propagation));
  }

  /** Waits until all work is done, and takes the receipts. */
  List<String> sent() {
    inTheEnd(() -> assertThat(payments.size()).isZero());
    eventually(() -> assertThat(store.outbox().isEmpty()).isTrue());
    return receipts.takeBodies();
  }

  static String payment(String id, String account, int amount, String outcome) {
    return "{\"payment_id\": \"%s\", \"account_id\": \"%s\", \"amount_due\": %d, \"outcome\": \"%s\"}"
        .formatted(id, account, amount, outcome);
  }
}
