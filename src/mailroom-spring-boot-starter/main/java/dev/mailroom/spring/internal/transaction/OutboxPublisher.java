package dev.mailroom.spring.internal.transaction;

import dev.mailroom.Message;
import dev.mailroom.MessageIterator;
import dev.mailroom.outbox.internal.StoreOutbox;
import dev.mailroom.spring.MailroomPublisher;
import dev.mailroom.spring.internal.ApplicationStore;
import dev.mailroom.spring.internal.OutboxTopics;
import dev.mailroom.store.PublishOptions;
import dev.mailroom.store.Transaction;
import dev.mailroom.store.internal.Publications;
import dev.mailroom.store.internal.TransactionRunner;
import dev.mailroom.store.spi.InboxStore;
import dev.mailroom.store.spi.Publication;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** The {@link MailroomPublisher}. It finds the transaction that the calling thread is in. */
public final class OutboxPublisher implements MailroomPublisher {
  private static final ThreadLocal<Message> HANDLED = new ThreadLocal<>();

  private final ApplicationStore store;
  private final OutboxTopics topics;

  public OutboxPublisher(ApplicationStore store, OutboxTopics topics) {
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
    run(topic, tx -> tx.publish(topic, key, value, options));
  }

  @Override
  public void cancelTimer(String topic, String timerId) {
    run(topic, tx -> tx.cancelTimer(topic, timerId));
  }

  private void run(String topic, Consumer<Transaction> call) {
    Supplier<List<Publication>> staging =
        () -> Publications.of(StoreOutbox.of(store.store()), HANDLED.get(), call);
    Optional<ManagedTransaction> springs = ManagedTransaction.current(store.transactions());
    Optional<Transaction> stores =
        TransactionRunner.current().filter(tx -> !(tx instanceof ListenerTransaction));
    if (springs.isPresent() && stores.isPresent()) {
      throw new IllegalStateException(
          "cannot tell whether to publish in Spring's transaction or in that of store.transact; use only one of them");
    }
    if (springs.isPresent()) {
      springs
          .get()
          .stage(
              joined -> {
                topics.open(topic, joined::stage);
                List<Publication> staged = new ArrayList<>();
                joined.stage(() -> staged.addAll(staging.get()));
                return staged;
              });
      return;
    }
    topics.open(topic, Runnable::run);
    stores.ifPresentOrElse(
        call, () -> Publications.commit(InboxStore.of(store.store()), staging.get()));
  }
}
