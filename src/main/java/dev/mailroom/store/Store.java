package dev.mailroom.store;

import dev.mailroom.Notes;
import dev.mailroom.names.NameRegistry;
import dev.mailroom.outbox.Outbox;
import java.util.List;
import java.util.Optional;
import org.bson.BsonDocument;
import org.jspecify.annotations.Nullable;

/**
 * Where marks, target documents, outbox records and failed messages are kept. It must be safe
 * across threads, and every call must return or throw within a deadline of its own.
 *
 * <p>A store that is down throws {@link dev.mailroom.Outage}. One that can never hold what it was
 * given throws {@link dev.mailroom.Reject}, and only at the caller that gave it.
 */
public interface Store extends AutoCloseable {
  /** Makes what a target needs, such as its unique index. A first use does it too. */
  void prepare(Target target);

  /** Whether a commit with this mark has durably happened. */
  boolean isMarked(Mark mark);

  /** The document as it is stored, bookkeeping included. */
  Optional<BsonDocument> get(DocKey key);

  /**
   * Stores the mark, the writes and the publications, all or nothing, and returns once that is
   * durable.
   */
  Outcome commit(Commit commit);

  /** Lets commits that are waiting for company go now. It does not block. */
  default void flush() {}

  /** The topics that can be published to, and the relay. */
  Outbox outbox();

  /**
   * Inserts one document, or each of a collection, into {@code outbox}, adding {@code createdAt}.
   */
  default void addToOutbox(Object documents) {
    Publications.commit(this, Publications.of(documents));
  }

  /** Publishes one document, or each of a collection, to a topic. A null key promises no order. */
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

  /** Up to {@code limit} failed messages, the oldest first. */
  default List<FailedMessage> failed(int limit) {
    return failedLog().page("", limit).stream()
        .flatMap(head -> failedLog().get(head.key()).stream())
        .toList();
  }

  /** Makes what is missing of itself and of these targets, and tells of each thing in a line. */
  default List<String> create(List<Target> targets) {
    targets.forEach(this::prepare);
    return List.of();
  }

  /**
   * Throws an {@link dev.mailroom.Outage} unless it can be used, if opening it has not shown that.
   */
  default void verify() {}

  /**
   * Throws an {@link dev.mailroom.Outage} if the target could not be written. It changes nothing.
   */
  default void verify(Target target) {}

  /** Its settings that could lose or repeat work. */
  default List<String> warnings() {
    return List.of();
  }

  /** How it adds numbers. */
  default Sums sums() {
    return Sums.TYPED;
  }

  /** Small records of Mailroom's own. */
  Notes notes();

  /** Which queue, stream or collection each name of a topic or a channel stands for. */
  NameRegistry names();

  /** How many callers it takes to keep this store's commits full. */
  int usefulConcurrency();

  @Override
  void close();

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
