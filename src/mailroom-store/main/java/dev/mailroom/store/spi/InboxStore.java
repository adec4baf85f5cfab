package dev.mailroom.store.spi;

import dev.mailroom.outbox.spi.StoreOutbox;
import dev.mailroom.spi.Notes;
import dev.mailroom.store.FailedMessage;
import dev.mailroom.store.Store;
import dev.mailroom.store.internal.Publications;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The first level of a store, which every store has: marks, outbox records and failed messages. One
 * that also holds documents is a {@link DocumentStore}. It must be safe across threads, and every
 * call must return or throw within a deadline of its own.
 *
 * <p>A store that is down throws {@link dev.mailroom.Outage}. One that can never hold what it was
 * given throws {@link dev.mailroom.Reject}, and only at the caller that gave it.
 */
public interface InboxStore extends Store {
  /** A store as its adapter, or {@link IllegalArgumentException} if it is none. */
  static InboxStore of(Store store) {
    String problem = "a store must implement InboxStore, or unwrap to one";
    return store.unwrap(InboxStore.class).orElseThrow(() -> new IllegalArgumentException(problem));
  }

  /** Whether a commit with this mark has durably happened. */
  boolean isMarked(Mark mark);

  /**
   * Stores the mark, the writes and the publications, all or nothing, and returns once that is
   * durable.
   */
  Outcome commit(Commit commit);

  /** Lets commits that are waiting for company go now. It does not block. */
  default void flush() {}

  @Override
  StoreOutbox outbox();

  @Override
  default void addToOutbox(Object documents) {
    Publications.commit(this, Publications.of(documents));
  }

  @Override
  default void addToOutbox(String topic, @Nullable Object key, Object documents) {
    Publications.commit(this, Publications.of(outbox(), topic, key, documents));
  }

  /** Keeps a failed message. The same message failing again replaces its earlier record. */
  void addFailed(FailedMessage message);

  /** Also removes its document, in one transaction. Only a store that has collection topics can. */
  default void addFailed(FailedMessage message, Removal removal) {
    throw new UnsupportedOperationException("this store holds no collection that can be read");
  }

  FailedLog failedLog();

  @Override
  default List<FailedMessage> failed(int limit) {
    return failedLog().page("", limit).stream()
        .flatMap(head -> failedLog().get(head.key()).stream())
        .toList();
  }

  /** Makes what is missing of itself and of these targets, and tells of each thing in a line. */
  default List<String> create(List<Target> targets) {

    return List.of();
  }

  /**
   * Throws an {@link dev.mailroom.Outage} unless it can be used, if opening it has not shown that.
   */
  default void verify() {}

  /** Its settings that could lose or repeat work. */
  default List<String> warnings() {
    return List.of();
  }

  /** Small records of Mailroom's own. */
  Notes notes();

  @Override
  NameRegistry names();

  /** How many callers it takes to keep this store's commits full. */
  int usefulConcurrency();

  /** How a commit ended. */
  enum Outcome {
    APPLIED,
    /** It was applied, and some write lost to a newer version. */
    LATE,
    /** The mark was there already, so nothing was written. */
    REPEAT,
    /** Something that it read or wrote has changed meanwhile, so nothing was written. */
    CONFLICT;

    public boolean isApplied() {
      return this == APPLIED || this == LATE;
    }
  }
}
