package dev.mailroom.outbox;

/**
 * Sends an {@link Outbox}'s records in the background. Close it after the processors that publish.
 */
public interface Relay extends AutoCloseable {
  /** Stops within 3 seconds. What still waits is left to the next relay. */
  @Override
  void close();
}
