package dev.mailroom.store.internal;

import dev.mailroom.Message;
import dev.mailroom.spi.Attempt;
import dev.mailroom.store.InboxIterator;
import dev.mailroom.store.spi.Mark;
import dev.mailroom.store.spi.Target;
import java.util.List;

/** One of the two ways in which an inbox runs the user's code and commits its effects. */
public interface Applier {
  /** Commits the message's effects with its mark, or returns false if the mark exists. */
  boolean apply(Message message, Mark mark, InboxOptions options) throws Exception;

  /** See {@link InboxIterator#wants}. */
  default boolean wants(Message message) {
    return true;
  }

  /** See {@link InboxIterator#isSelfContained}. */
  default boolean isSelfContained() {
    return false;
  }

  /** See {@link InboxIterator#targets}. */
  default List<Target> targets() {
    return List.of();
  }

  /** Returns whether the loop has given up on the run, whose effects may then be partial. */
  static boolean wasCutShort(Attempt attempt) {
    return attempt.isAbandoned() || Thread.currentThread().isInterrupted();
  }
}
