package dev.mailroom.cli.internal;

import dev.mailroom.config.ConfigException;
import dev.mailroom.store.FailedMessage;
import dev.mailroom.store.spi.FailedHead;
import java.util.List;
import java.util.Optional;
import java.util.function.Predicate;

/** The dead letters in a store or in an SQS dead-letter queue. It is not thread-safe. */
public interface DeadLetters {
  /**
   * Passes each page of selected dead letters to the visitor, until it returns false. The other
   * methods accept only dead letters from the current page.
   *
   * @param after the {@link FailedHead#place} to continue after, or "" to start at the beginning
   */
  void visit(Selection selection, String after, Predicate<List<FailedHead>> visitor);

  /** Returns the full message, or empty if it has been removed since it was listed. */
  Optional<FailedMessage> read(FailedHead head);

  /** Describes where a redrive would send the message, or throws {@link ConfigException}. */
  String destination(FailedHead head);

  /** Sends messages back to their worker, and returns how many were sent. The others stay. */
  int redrive(List<FailedHead> page);

  void purge(List<FailedHead> page);
}
