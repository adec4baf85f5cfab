package dev.mailroom;

import java.time.Duration;

/**
 * Receives the measurements of loops and relays. {@code MicrometerMetrics} is an implementation. It
 * must be thread-safe. It is called on threads of its own, so if it throws or blocks, measurements
 * are lost but no work stops.
 */
public interface Metrics {
  Metrics NONE = (worker, topic) -> Meters.NONE;

  /** The meters of one worker on one topic. */
  Meters meters(String worker, String topic);

  /** Reports the age of the oldest record that the topic's relay has not sent, or zero. */
  default void outboxLag(String topic, Duration lag) {}

  /** What happens to messages. */
  enum Count {
    RECEIVED,
    /** The iterator returned. */
    DONE,
    /** An inbox had already applied the message. It does not also count as done. */
    REPEATED,
    RETRIED,
    /** The loop gave up on the message. */
    FAILED,
    /** The message is done, but one of its writes lost to a newer version. */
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
