package dev.mailroom.spi;

import dev.mailroom.Outage;
import java.time.Duration;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * Small texts that Mailroom keeps in a store for itself, by key. An implementation must be
 * thread-safe, and must throw {@link Outage} while the store is down. A write returns once it is
 * durable.
 */
public interface Notes {
  Optional<String> get(String key);

  /**
   * Writes a note if the stored one is as expected, and says whether it was.
   *
   * @param expected null for no note
   * @param lifetime how long the store must keep the note, or null to keep it for ever
   */
  boolean replace(String key, @Nullable String expected, String text, @Nullable Duration lifetime);

  /** Removes a note, and does nothing if there is none. */
  void remove(String key);
}
