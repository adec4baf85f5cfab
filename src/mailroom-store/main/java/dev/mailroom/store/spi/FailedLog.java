package dev.mailroom.store.spi;

import dev.mailroom.store.FailedMessage;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** A store's failed messages, by {@link FailedMessage#key}. {@link InboxStore}'s rules apply. */
public interface FailedLog {
  int PAGE_MESSAGES = 500;

  /**
   * Returns up to {@code limit} messages whose {@link FailedHead#place} is after the given one, in
   * that order. An empty string starts from the first. The page may be empty only at the end.
   */
  List<FailedHead> page(String after, int limit);

  /**
   * A stretch of the messages.
   *
   * @param heads those in it that fit the filter, in order, and perhaps others
   * @param examined how many messages the stretch has, roughly
   * @param end the place after which the next stretch starts, or null if there is none
   */
  record Stretch(List<FailedHead> heads, int examined, @Nullable String end) {}

  /**
   * Reads the next messages as {@link #page} does, and may leave out those that the filter
   * excludes. A store that can filter quickly overrides this.
   */
  default Stretch scan(String after, int limit, FailedFilter filter) {
    List<FailedHead> page = page(after, limit);
    return new Stretch(
        page, page.size(), page.isEmpty() ? null : page.get(page.size() - 1).place());
  }

  /**
   * Counts every message, and passes partial counts to the visitor until it returns false. A store
   * that can group quickly overrides this.
   */
  default void count(Predicate<List<FailedCount>> visitor) {
    List<FailedHead> page = page("", PAGE_MESSAGES);
    while (!page.isEmpty() && visitor.test(page.stream().map(FailedCount::of).toList())) {
      page = page(page.get(page.size() - 1).place(), PAGE_MESSAGES);
    }
  }

  Optional<FailedMessage> get(String key);

  /** Returns the messages that exist among these, by key. */
  default Map<String, FailedMessage> getAll(List<String> keys) {
    Map<String, FailedMessage> found = new HashMap<>();
    keys.forEach(key -> get(key).ifPresent(message -> found.put(key, message)));
    return found;
  }

  /** Sets {@link FailedHead#redriven} on these messages. It must ignore a missing key. */
  void markRedriven(List<String> keys);

  /** Removes these messages. It must ignore a missing key. */
  void remove(List<String> keys);

  /**
   * Removes those of one or more messages that still have the same {@link FailedHead#failedAt}, and
   * returns how many. One that has failed again since it was listed must stay.
   */
  int removeUnchanged(List<FailedHead> heads);
}
