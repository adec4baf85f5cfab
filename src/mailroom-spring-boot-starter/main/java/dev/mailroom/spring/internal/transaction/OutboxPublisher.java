package dev.mailroom.spring.internal.transaction;

import dev.mailroom.Message;
import dev.mailroom.MessageIterator;
import dev.mailroom.outbox.internal.StoreOutbox;
import dev.mailroom.spring.MailroomPublisher;
import dev.mailroom.spring.internal.ApplicationStore;
import dev.mailroom.spring.internal.OutboxTopics;
import dev.mailroom.store.PublishOptions;
import dev.mailroom.store.Store;
import dev.mailroom.store.Transaction;
import dev.mailroom.store.internal.Publications;
import dev.mailroom.store.internal.TransactionRunner;
import dev.mailroom.store.spi.Publication;
import java.time.InstantSource;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** The {@link MailroomPublisher}. It finds the transaction that the calling thread is in. */
public final class OutboxPublisher implements MailroomPublisher {
  private static final ThreadLocal<Message> HANDLED = new ThreadLocal<>();

  private final Supplier<ApplicationStore> store;
  private final Supplier<OutboxTopics> topics;
  private final Map<String, Set<String>> publishedBy = new ConcurrentHashMap<>();

  /**
   * Takes suppliers, because a JPA entity listener may need the publisher before the transaction
   * manager, and so the store, exists.
   */
  public OutboxPublisher(Supplier<ApplicationStore> store, Supplier<OutboxTopics> topics) {
    this.store = store;
    this.topics = topics;
  }

  /** An interceptor, by which what a listener publishes carries its message's tracing headers. */
  public static void carryTrace(Message message, MessageIterator next) throws Exception {
    HANDLED.set(message);
    try {
      next.handle(message);
    } finally {
      HANDLED.remove();
    }
  }

  @Override
  public void publish(String topic, @Nullable Object key, Object value, PublishOptions options) {
    run(
        topic,
        options.dueAt(InstantSource.system()).isPresent(),
        tx -> tx.publish(topic, key, value, options));
  }

  @Override
  public void cancelTimer(String topic, String timerId) {
    run(topic, true, tx -> tx.cancelTimer(topic, timerId));
  }

  /** Returns the topics that a listener has published to since the start. */
  public List<String> publishedBy(String listener) {
    return publishedBy.getOrDefault(listener, Set.of()).stream().sorted().toList();
  }

  private void run(String topic, boolean forTimers, Consumer<Transaction> call) {
    Message cause = HANDLED.get();

    Store target = store.get().store();
    SpringTransactions transactions = store.get().transactions();
    Staging staging =
        inTransaction -> {
          topics.get().open(topic, forTimers, inTransaction);
          List<Publication> staged = new ArrayList<>();
          inTransaction.accept(
              () -> staged.addAll(Publications.of(StoreOutbox.of(target), cause, call)));
          return staged;
        };
    Optional<ManagedTransaction> springs = ManagedTransaction.current(transactions);
    Optional<Transaction> stores =
        TransactionRunner.current().filter(tx -> !(tx instanceof ListenerTransaction));
    if (springs.isPresent() && stores.isPresent()) {
      throw new IllegalStateException(
          "cannot tell whether to publish in Spring's transaction or in that of store.transact; use only one of them");
    }
    if (springs.isPresent()) {
      springs.get().stage(staging);
    } else if (stores.isPresent()) {
      topics.get().open(topic, forTimers, Runnable::run);
      call.accept(stores.get());
    } else if (transactions != null) {
      transactions.database.commitAlone(transactions, staging);
    } else {
      staging.commitIn(target);
    }
    if (cause != null) {
      publishedBy.computeIfAbsent(cause.topic(), same -> ConcurrentHashMap.newKeySet()).add(topic);
    }
  }
}
