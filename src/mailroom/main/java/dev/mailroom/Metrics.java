package dev.mailroom;

import java.time.Duration;

/**
 * Takes what loops and relays measure. It must be safe across threads. It is called on threads of
 * its own, so one that throws or blocks loses measurements and stops no work.
 */
public interface Metrics {
  Metrics NONE = (worker, topic) -> Meters.NONE;

  /** The meters of one worker on one topic. */
  Meters meters(String worker, String topic);

  /** The age of the oldest record that a relay holds or cannot send, or zero. */
  default void outboxLag(String topic, Duration lag) {}

  /** What happens to messages. */
  enum Count {
    RECEIVED,
    /** Its iterator returned. */
    DONE,
    /** An inbox found its mark, so it is not counted as done. */
    REPEATED,
    RETRIED,
    /** It was given up on. */
    FAILED,
    /** It is done, and some write of it lost to a newer version. */
    LATE
  }

  /** What is timed. */
  enum Time {
    /** One run, without its commit. */
    HANDLER,
    /** From handing a commit to the store until it is durable. */
    COMMIT,
    /** From a message's first sending to its receive. */
    AGE
  }

  /** Where one loop's measurements go. */
  interface Meters {
    Meters NONE =
        new Meters() {
          @Override
          public void count(Count count) {}

          @Override
          public void time(Time time, Duration duration) {}
        };

    void count(Count count);

    void time(Time time, Duration duration);
  }
}
