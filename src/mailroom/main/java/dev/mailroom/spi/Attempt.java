package dev.mailroom.spi;

import java.time.Duration;
import java.util.function.Consumer;
import java.util.function.Supplier;

/**
 * One run of an iterator on a message. An iterator with a store, such as an inbox, speaks to the
 * loop through it, which works however that iterator is wrapped. Other iterators can ignore it.
 */
public interface Attempt {
  /** The attempt of a message that is handled outside any loop, as in a unit test. */
  Attempt UNSUPERVISED =
      new Attempt() {
        @Override
        public boolean reachedInbox(DeadLetterSink sink) {
          return false;
        }

        @Override
        public void reserveMemory(long bytes) {}

        @Override
        public void lostToNewer() {}

        @Override
        public <T> T offTheClock(Supplier<T> wait) {
          return wait.get();
        }

        @Override
        public void whenStopping(Runnable hurry) {}

        @Override
        public boolean afterBatch(Consumer<Duration> work) {
          return false;
        }

        @Override
        public boolean isAbandoned() {
          return false;
        }

        @Override
        public void foundMark() {}

        @Override
        public void waitedForCommit(Duration time, boolean conflicted) {}
      };

  /**
   * Says whether this is the inbox that the loop was built with. If a wrapper hid it, the message's
   * failure goes to this sink all the same.
   */
  boolean reachedInbox(DeadLetterSink sink);

  /**
   * Counts what the run has built against the heap. It throws if the run must wait for room and
   * start again, or could never have it.
   */
  void reserveMemory(long bytes);

  /** For the metrics and the log: a write of this message lost to a newer version. */
  void lostToNewer();

  /**
   * Waits for a store without counting toward {@code batchTimeout} or {@code messageTimeout}. The
   * wait must have a deadline of its own.
   */
  <T> T offTheClock(Supplier<T> wait);

  /** Names what cuts a wait short. A stopping loop calls it often, so it must not block. */
  void whenStopping(Runnable hurry);

  /**
   * Offers work to a host without background threads, such as Lambda, and says whether this is one.
   * It does each distinct piece once, after the batch, and passes the time that is left.
   */
  boolean afterBatch(Consumer<Duration> work);

  /** Whether the loop has stopped waiting for this run and handed the message back. */
  boolean isAbandoned();

  /** For the metrics: the message is a repeat. */
  void foundMark();

  /**
   * A commit has ended. After a conflict, the inbox drops what the run has built and starts over.
   */
  void waitedForCommit(Duration time, boolean conflicted);
}
