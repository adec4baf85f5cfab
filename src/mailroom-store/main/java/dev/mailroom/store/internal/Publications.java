package dev.mailroom.store.internal;

import dev.mailroom.Message;
import dev.mailroom.internal.Backoff;
import dev.mailroom.internal.CurrentAttempt;
import dev.mailroom.outbox.internal.StoreOutbox;
import dev.mailroom.store.Transaction;
import dev.mailroom.store.spi.Commit;
import dev.mailroom.store.spi.InboxStore;
import dev.mailroom.store.spi.Mark;
import dev.mailroom.store.spi.Publication;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Stages and commits the publications of {@code addToOutbox}, which belong to no message. */
public final class Publications {
  private static final Backoff BACKOFF = new Backoff(5, 500);

  private Publications() {}

  /** Stages a document, or each of a collection, for the collection {@code outbox}. */
  public static List<Publication> of(Object documents) {
    return each(documents).stream()
        .map(BsonMapper.standard()::toBson)
        .<Publication>map(document -> Publication.Insert.of(Publication.Insert.OUTBOX, document))
        .toList();
  }

  /** Stages a document, or each of a collection, for a topic. */
  public static List<Publication> of(
      StoreOutbox outbox, String topic, @Nullable Object key, Object documents) {
    return of(outbox, tx -> each(documents).forEach(document -> tx.publish(topic, key, document)));
  }

  /** Stages what some code publishes. */
  public static List<Publication> of(StoreOutbox outbox, Consumer<Transaction> code) {
    return of(outbox, null, code);
  }

  /** Stages what some code publishes, with the trace of the message that it is handling, if any. */
  public static List<Publication> of(
      StoreOutbox outbox, @Nullable Message cause, Consumer<Transaction> code) {
    StagedPublications staged = new StagedPublications(outbox, BsonMapper::standard, cause);
    code.accept(staged);
    return staged.close();
  }

  /** Commits publications that belong to no message. */
  public static void commit(InboxStore store, List<Publication> publications) {
    commit(store, Mark.random(), publications, BACKOFF);
    StoreOutbox.of(store).committed(Publication.records(publications), CurrentAttempt.get());
  }

  /** Commits publications with a mark, and tries again after each conflict. */
  public static InboxStore.Outcome commit(
      InboxStore store, Mark mark, List<Publication> publications, Backoff backoff) {
    Commit commit = new Commit(mark, Map.of(), List.of(), publications);
    InboxStore.Outcome outcome = store.commit(commit);
    for (int conflicts = 1; outcome == InboxStore.Outcome.CONFLICT; conflicts++) {
      backoff.sleepAfter(conflicts);
      outcome = store.commit(commit);
    }
    return outcome;
  }

  private static Collection<?> each(Object documents) {
    return documents instanceof Collection<?> many ? many : List.of(documents);
  }
}
