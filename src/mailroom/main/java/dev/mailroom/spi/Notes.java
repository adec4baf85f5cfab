package dev.mailroom.spi;

import dev.mailroom.Outage;
import java.time.Duration;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * Small texts that Mailroom keeps in a store for itself, by key. It must be safe across threads,
 * and throw {@link Outage} while the store is down. A write returns once it is durable.
 */
public interface Notes {
  Optional<String> get(String key);

  /**
   * Writes a note if the stored one is as expected, and says whether it was.
   *
   * @param expected null for no note
   * @param lifetime after which the store may delete it, or null to keep it
   */
  boolean replace(String key, @Nullable String expected, String text, @Nullable Duration lifetime);

  /** One that is gone is no error. */
  void remove(String key);
}
