package dev.mailroom.store.spi;

import dev.mailroom.store.FailedMessage;
import java.util.List;
import java.util.Optional;

/** A store's failed messages, by {@link FailedMessage#key}. {@link InboxStore}'s rules apply. */
public interface FailedLog {
  /**
   * Returns up to {@code limit} messages whose {@link FailedHead#place} is after the given one, in
   * that order. An empty string starts from the first. The page may be empty only at the end.
   */
  List<FailedHead> page(String after, int limit);

  Optional<FailedMessage> get(String key);

  /** Sets {@link FailedHead#redriven} on these messages. It must ignore a missing key. */
  void markRedriven(List<String> keys);

  /** Removes these messages. It must ignore a missing key. */
  void remove(List<String> keys);
}
