package dev.mailroom.outbox;

/** Sends an {@link Outbox}'s records in the background. Close it after the processors. */
public interface Relay extends AutoCloseable {
  /** Stops within 3 seconds. Unsent records stay in the outbox for the next relay. */
  @Override
  void close();
}
