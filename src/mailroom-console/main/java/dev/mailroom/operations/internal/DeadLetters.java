package dev.mailroom.operations.internal;

import dev.mailroom.store.FailedMessage;
import dev.mailroom.store.spi.FailedCount;
import dev.mailroom.store.spi.FailedHead;
import java.util.List;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.function.Predicate;

/** The dead letters in a store or in an SQS dead-letter queue. It is not thread-safe. */
interface DeadLetters {
  /**
   * Passes each page of selected dead letters to the visitor, until it returns false or the
   * operation is stopped. The other methods accept only dead letters from the current page.
   *
   * @param after the {@link FailedHead#place} to continue after, or "" to start at the beginning
   * @param progress is told how many were examined
   */
  void visit(
      Selection selection, String after, Progress progress, Predicate<List<FailedHead>> visitor);

  /**
   * Counts all the dead letters without visiting them, and passes on partial counts.
   *
   * @return false if that is not possible, in which case the caller must discard the partial counts
   */
  default boolean countAll(Progress progress, Consumer<FailedCount> counter) {
    return false;
  }

  /** Returns the full message, or empty if it has been removed since it was listed. */
  Optional<FailedMessage> read(FailedHead head);

  /** Describes where a redrive would send the message, or throws {@link Refusal}. */
  String destination(FailedHead head, RedriveOptions options);

  /** Sends messages back to their worker, and returns how many were sent. The others stay. */
  int redrive(List<FailedHead> page, RedriveOptions options);

  /** Deletes those that have not failed again since they were listed, and returns how many. */
  int purge(List<FailedHead> page);
}
