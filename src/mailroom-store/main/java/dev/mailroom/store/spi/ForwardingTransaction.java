package dev.mailroom.store.spi;

import dev.mailroom.store.PublishOptions;
import dev.mailroom.store.Transaction;
import org.jspecify.annotations.Nullable;

/** The base of a store's own kind of {@link Transaction}, which leaves publishing to Mailroom. */
public abstract class ForwardingTransaction implements Transaction {
  private final Transaction outbox;

  /** Takes what {@link TransactionStarter#begin} was given. */
  protected ForwardingTransaction(Transaction outbox) {
    this.outbox = outbox;
  }

  @Override
  public final void publish(
      String topic, @Nullable Object key, Object value, PublishOptions options) {
    stage(() -> outbox.publish(topic, key, value, options));
  }

  @Override
  public final void cancelTimer(String topic, String timerId) {
    stage(() -> outbox.cancelTimer(topic, timerId));
  }

  /** Runs a call to the outbox, which may read and write the store's notes. */
  protected void stage(Runnable call) {
    call.run();
  }
}
