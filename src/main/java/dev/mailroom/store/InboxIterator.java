package dev.mailroom.store;

import dev.mailroom.Message;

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
}
