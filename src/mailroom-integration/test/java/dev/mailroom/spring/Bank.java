package dev.mailroom.spring;

import dev.mailroom.Reject;
import org.springframework.beans.factory.annotation.Value;
import org.springframework.transaction.annotation.Transactional;

/** An application that adds each payment to an account, and publishes a receipt. */
class Bank {
  /**
   * The outcome "reject" fails after the writes, and "slow" takes a moment inside the transaction.
   */
  record Payment(String paymentId, String accountId, int amountDue, String outcome) {}

  record Receipt(String paymentId) {}

  /** The accounts, in one of the ways to reach a database. */
  interface Accounts {
    void add(String account, int amount);

    int balance(String account);
  }

  private final Accounts accounts;
  private final MailroomPublisher outbox;
  private final String receipts;

  Bank(Accounts accounts, MailroomPublisher outbox, @Value("${receipts}") String receipts) {
    this.accounts = accounts;
    this.outbox = outbox;
    this.receipts = receipts;
  }

  @MailroomListener(value = "${payments}", idField = "payment_id", visibilityTimeout = "2s")
  void on(Payment payment) throws InterruptedException {
    book(payment);
    if (payment.outcome().equals("slow")) {
      Thread.sleep(50);
    }
  }

  @Transactional
  public void book(Payment payment) {
    accounts.add(payment.accountId(), payment.amountDue());
    outbox.publish(receipts, payment.accountId(), new Receipt(payment.paymentId()));
    if (payment.outcome().equals("reject")) {
      throw new Reject("the payment is refused");
    }
  }

  /** Runs the application with the accounts that the first argument names, for a test to kill. */
  public static void main(String[] arguments) throws ClassNotFoundException {
    TestApplication.builder(Bank.class, Class.forName(arguments[0])).run(arguments);
  }
}
