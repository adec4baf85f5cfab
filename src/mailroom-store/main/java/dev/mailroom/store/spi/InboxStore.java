package dev.mailroom.store.spi;

import dev.mailroom.outbox.internal.StoreOutbox;
import dev.mailroom.spi.Notes;
import dev.mailroom.store.FailedMessage;
import dev.mailroom.store.Store;
import dev.mailroom.store.internal.Publications;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The interface that every store implements: marks, outbox records and failed messages. A store
 * that also holds documents implements {@link DocumentStore}. {@link StoreParts} creates its outbox
 * and its names.
 *
 * <p>It must be thread-safe, and every call must return or throw within a deadline that the store
 * sets. While the database is down it must throw {@link dev.mailroom.Outage}. For data that it can
 * never hold it must throw {@link dev.mailroom.Reject}, and only to the caller that supplied that
 * data, even if it batches several callers' commits.
 */
public interface InboxStore extends Store {
  /** Unwraps a store, or throws {@link IllegalArgumentException} if it is no {@code InboxStore}. */
  static InboxStore of(Store store) {
    // A wrapper that is one itself must be kept, even if it passes every unwrap on.
    if (store instanceof InboxStore itself) {
      return itself;
    }
    String problem = "a store must implement InboxStore, or unwrap to one";
    return store.unwrap(InboxStore.class).orElseThrow(() -> new IllegalArgumentException(problem));
  }

  /** Returns whether a commit with this mark is durable. One in progress must not count. */
  boolean isMarked(Mark mark);

  /**
   * Stores the mark, the writes and the publications atomically, and returns only once they are
   * durable. Of all commits with one mark, in any process, at most one may be applied. The mark
   * must be kept for {@link Mark#LIFETIME}. A lane's records must be numbered in commit order.
   */
  Outcome commit(Commit commit);

  /**
   * Commits, and lets later commits share the transaction. A store that queues commits runs {@code
   * whenQueued} on this thread, once this commit is ahead of all later ones, and must then honor
   * their {@link Commit#after}. Other stores never run it.
   */
  default Outcome commit(Commit commit, Runnable whenQueued) {
    return commit(commit);
  }

  /** Starts at once any commits that wait for their batch to fill. It must not block. */
  default void hurry() {}

  @Override
  default void addToOutbox(Object documents) {
    Publications.commit(this, Publications.of(documents));
  }

  @Override
  default void addToOutbox(String topic, @Nullable Object key, Object documents) {
    Publications.commit(this, Publications.of(StoreOutbox.of(this), topic, key, documents));
  }

  /** Durably stores a failed message, and replaces any earlier one with the same key. */
  void addFailed(FailedMessage message);

  /** Also deletes the source document, atomically. Only a store with readable collections can. */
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

  /** Creates whatever the store and these targets lack, and returns a line for each thing. */
  default List<String> create(List<Target> targets) {
    return List.of();
  }

  /** Throws {@link dev.mailroom.Outage} if the store is unusable in a way that opening missed. */
  default void verify() {}

  /** Returns a line for each database setting that could lose or repeat work. */
  default List<String> warnings() {
    return List.of();
  }

  /** Returns the storage for Mailroom's own small records. */
  Notes notes();

  /** Returns how many concurrent callers it takes to keep this store busy. */
  int usefulConcurrency();

  /** How a commit ended. */
  enum Outcome {
    APPLIED,
    /** The commit was applied, and some write lost to a newer version. */
    LATE,
    /** The mark already existed, so no write or publication was stored. */
    REPEAT,
    /** Nothing was stored, because a document or key changed meanwhile. The commit is retried. */
    CONFLICT;

    public boolean isApplied() {
      return this == APPLIED || this == LATE;
    }
  }
}
