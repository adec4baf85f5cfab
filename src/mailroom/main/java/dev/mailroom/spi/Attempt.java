package dev.mailroom.spi;

import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * One run of an iterator on a message. An iterator with a store, such as an inbox, speaks to the
 * loop through it, which works however that iterator is wrapped. Other iterators can ignore it.
 */
public interface Attempt {
  /** The attempt of a message outside any loop, as in a unit test. It has the defaults below. */
  Attempt UNSUPERVISED = new Attempt() {};

  /**
   * Tells the loop which inbox the message has reached, so that a failure goes to that inbox's
   * sink. Returns whether the loop was built with that inbox.
   */
  default boolean reachedInbox(DeadLetterSink sink) {
    return false;
  }

  /**
   * Counts what the run has built against the heap. It throws if the run must wait for room and
   * start again, or could never have it.
   */
  default void reserveMemory(long bytes) {}

  /** For the metrics and the log: a write of this message lost to a newer version. */
  default void lostToNewer() {}

  /**
   * Waits for a store without counting toward {@code batchTimeout} or {@code messageTimeout}. The
   * wait must have a deadline of its own.
   */
  default <T> T offTheClock(Supplier<T> wait) {
    return wait.get();
  }

  /**
   * Sets an action that makes the store commit without waiting for a full batch. A stopping loop
   * calls it often, so it must not block.
   */
  default void whenStopping(Runnable hurry) {}

  /**
   * Schedules work for after the batch, on a host without background threads, such as Lambda. Each
   * distinct piece runs once, and is given the time that is left. Any other host returns false.
   */
  default boolean afterBatch(Consumer<Duration> work) {
    return false;
  }

  /** Whether the loop has stopped waiting for this run and handed the message back. */
  default boolean isAbandoned() {
    return false;
  }

  /** Names what to do when the loop stops waiting for this run. It must not block. */
  default void whenAbandoned(Runnable action) {}

  /**
   * Records the id of the message that the inbox is applying, which decoders and an idField can
   * change. The inbox passes null when it is done, since a wrapper may go on to another part of the
   * message.
   */
  default void identified(@Nullable String id) {}

  /** Returns that id to a {@link DeadLetterSink}, if the run that failed got so far. */
  default Optional<String> identifiedAs() {
    return Optional.empty();
  }

  /** For the metrics: the message is a repeat. */
  default void foundMark() {}

  /** A commit has ended. After a conflict, the inbox drops the run's changes and starts over. */
  default void waitedForCommit(Duration time, boolean conflicted) {}

  /**
   * The run's commit has its place in the store's queue. If the iterator is self-contained, the
   * loop now runs the next messages of the group, and waits briefly for their commits to be queued
   * too.
   */
  default void commitQueued(Supplier<String> markKey) {}

  /**
   * Returns the mark keys of the group's earlier messages that were still committing when this run
   * started. Its own commit must not be applied unless all of those marks are stored.
   */
  default List<String> commitsAhead() {
    return List.of();
  }
}
