package dev.mailroom.store.spi;

import dev.mailroom.store.FailedMessage;
import java.util.List;
import java.util.Optional;

/** A store's failed messages, by their keys. It throws as its {@link InboxStore} does. */
public interface FailedLog {
  /**
   * Up to {@code limit} whose {@link FailedHead#place} lies after this text, in order. Empty at the
   * end.
   */
  List<FailedHead> page(String after, int limit);

  Optional<FailedMessage> get(String key);

  /** Notes that these are on their way back. One that is gone is no error. */
  void markRedriven(List<String> keys);

  /** One that is gone is no error. */
  void remove(List<String> keys);
}
