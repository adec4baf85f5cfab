package dev.mailroom;

import dev.mailroom.spi.DeadLetterSink;
import java.util.Optional;

/** Handles messages, one for each call. It is called from many threads at once. */
@FunctionalInterface
public interface MessageIterator {
  /**
   * Handles one message, blocking for as long as that takes. Returning acknowledges the message and
   * throwing retries it; {@link RetryAfter}, {@link Reject} and {@link Outage} say how.
   */
  void handle(Message message) throws Exception;

  /** Where a loop puts the messages that it gives up on. An inbox has such a place. */
  default Optional<DeadLetterSink> deadLetterSink() {
    return Optional.empty();
  }
}
