package dev.mailroom.store.internal;

import dev.mailroom.Message;
import dev.mailroom.outbox.internal.StoreOutbox;
import dev.mailroom.store.Remove;
import dev.mailroom.store.Store;
import dev.mailroom.store.Transaction;
import dev.mailroom.store.TransactionIterator;
import dev.mailroom.store.spi.InboxStore;
import dev.mailroom.store.spi.Mark;
import dev.mailroom.store.spi.TransactionStarter;
import java.util.function.Supplier;

/** Runs a {@link TransactionIterator} inside the transaction that holds the message's mark. */
public final class TransactionApplier<T extends Transaction> implements Applier {
  private final Store store;
  private final TransactionStarter<T> starter;
  private final TransactionIterator<? super T> iterator;
  private final BsonMappers mappers;

  public TransactionApplier(
      Store store, TransactionStarter<T> starter, TransactionIterator<? super T> iterator) {
    this.starter = starter;
    this.store = store;
    this.iterator = iterator;
    this.mappers = new BsonMappers(InboxStore.of(store));
  }

  @Override
  public boolean apply(Message message, Mark mark, InboxOptions options) throws Exception {
    Supplier<StagedPublications> outbox =
        () -> new StagedPublications(StoreOutbox.of(store), () -> mappers.of(message), message);
    return new TransactionRunner<>(
            store, starter, message.attempt(), mark, options.removal(message, Remove.ALL), outbox)
        .run(
            tx -> {
              options.check().accept(message);
              iterator.handle(message, tx);
            });
  }
}
