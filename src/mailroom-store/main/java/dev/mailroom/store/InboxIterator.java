package dev.mailroom.store;

import dev.mailroom.Message;
import dev.mailroom.spi.EventTypes;
import dev.mailroom.store.spi.Target;
import java.util.List;
import java.util.Optional;

/** Your code for an {@link Inbox}. It must be thread-safe, as many threads call it at once. */
@FunctionalInterface
public interface InboxIterator {
  /**
   * Stages a message's effects on {@code changes}. They commit if this method returns, and are
   * dropped if it throws. It may run again for a message, so it should have no other effects.
   */
  void handle(Message message, Changes changes) throws Exception;

  /** Returns false to just acknowledge a message, with no run, mark or deletion of its document. */
  default boolean wants(Message message) {
    return true;
  }

  /**
   * Returns whether a run is cheap and only stages changes. If so, the inbox saves a read on a
   * message's first delivery: it runs the iterator first, and the commit detects a repeat.
   */
  default boolean isPure() {
    return false;
  }

  /**
   * Returns whether a run uses nothing but the message and its {@code changes}, not even to read.
   * It may then run before the earlier messages of its FIFO group have committed, and share their
   * transaction.
   */
  default boolean isSelfContained() {
    return false;
  }

  /** Returns the targets that it writes, so that a changed docIdField is refused at the start. */
  default List<Target> targets() {
    return List.of();
  }

  /** Returns the event types that it {@link #wants}, if known. A collection keeps the others. */
  default Optional<EventTypes> eventTypes(String topic) {
    return Optional.empty();
  }
}
