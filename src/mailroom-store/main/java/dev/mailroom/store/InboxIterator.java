package dev.mailroom.store;

import dev.mailroom.Message;
import dev.mailroom.spi.EventTypes;
import dev.mailroom.store.spi.Target;
import java.util.List;
import java.util.Optional;

/** An iterator whose effects commit once. It is called from many threads at once. */
@FunctionalInterface
public interface InboxIterator {
  /**
   * Stages a message's effects on {@code changes}. They commit if this returns, and are dropped if
   * it throws. It may run more than once for a message, so it should have no other effects.
   */
  void handle(Message message, Changes changes) throws Exception;

  /** Whether the message is for it. One that is not is acknowledged, unmarked and never removed. */
  default boolean wants(Message message) {
    return true;
  }

  /**
   * Whether a run is cheap and does nothing but stage changes. While repeats are rare, the inbox
   * then runs it without first looking for the mark, and leaves that to the commit.
   */
  default boolean isPure() {
    return false;
  }

  /** The targets that it is known to write, so that a change of their keys can stop the start. */
  default List<Target> targets() {
    return List.of();
  }

  /**
   * The types that it {@link #wants} of a topic, if it goes by type. A collection keeps the others.
   */
  default Optional<EventTypes> eventTypes(String topic) {
    return Optional.empty();
  }
}
