package dev.mailroom.consume;

/** What a loop is doing. */
public enum State {
  /** Not started yet, or stopped with nothing held. */
  STOPPED,
  /** Receiving and handling messages. A source that cannot be reached is polled until it can. */
  RUNNING,
  /** Starting nothing, because of {@code pause} or an outage. It resumes by itself. */
  PAUSED,
  /** Receiving nothing, because runs do not end. It resumes when they do. */
  STALLED,
  /** Finishing what it holds after a stop. */
  STOPPING
}
