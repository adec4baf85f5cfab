package dev.mailroom;

import dev.mailroom.spi.DeadLetterSink;
import java.util.Optional;

/**
 * Your code, which handles one message on each call. It is called from many threads at once, and a
 * message can arrive more than once. For effects that happen once, use an {@code Inbox}.
 */
@FunctionalInterface
public interface MessageIterator {
  /**
   * Handles one message, and may block for as long as that takes. Returning acknowledges the
   * message, and throwing fails the attempt. Throw {@link RetryAfter} to run again later, {@link
   * Reject} to give up at once, or {@link Outage} to pause the whole consumer.
   */
  void handle(Message message) throws Exception;

  /** Where the loop puts the messages that it gives up on. An inbox returns its store's. */
  default Optional<DeadLetterSink> deadLetterSink() {
    return Optional.empty();
  }

  /**
   * Returns whether a run has no effect but one commit, and reads nothing that the commit does not
   * check. The loop may then start the next message of a FIFO group while that commit is waiting.
   * An inbox says so if its own iterator does.
   */
  default boolean isSelfContained() {
    return false;
  }
}
