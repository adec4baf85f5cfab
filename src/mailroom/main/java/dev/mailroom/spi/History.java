package dev.mailroom.spi;

import dev.mailroom.Message;
import java.time.Instant;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** The messages that a source still holds for one channel, including those that were applied. */
@FunctionalInterface
public interface History {
  /**
   * Passes on every message, in the order of insertion, and ends even if more keep arriving. It
   * must change nothing, hold only a page in memory, and throw {@link dev.mailroom.Outage} if it
   * cannot finish.
   */
  void read(Consumer<Entry> entries);

  /**
   * One message of the history.
   *
   * @param message has the time and position of its delivery, unless there is an estimate
   * @param isEdited whether its body has changed since its delivery, and will not be delivered
   * @param mayFollowLostCopy whether the source may have lost an earlier message with the same id
   */
  record Entry(
      Message message,
      State state,
      @Nullable Estimate estimate,
      boolean isEdited,
      boolean mayFollowLostCopy) {}

  /** How far the channel has come with a message. */
  enum State {
    WAITING,
    /** It may have been applied, and only its mark tells. */
    UNACKNOWLEDGED,
    ACKNOWLEDGED
  }

  /**
   * What is known of a document whose position its channel did not keep, as in stored format 1.
   *
   * @param clusterTime that of its insert, or just after the read that found it or its update
   * @param createdAt the time in its ObjectId, if it has one
   * @param firstScan the second in which the channel started
   */
  record Estimate(long clusterTime, @Nullable Instant createdAt, Instant firstScan) {}
}
