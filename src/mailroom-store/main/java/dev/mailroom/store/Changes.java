package dev.mailroom.store;

import dev.mailroom.Reject;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * The effects of one message, which commit together after its iterator returns. It belongs to that
 * one run of the iterator.
 *
 * <p>A write never overwrites what a newer message wrote, unless this run has read the document
 * with {@link #get}. An id is a string, a number, a {@code UUID} or an {@code ObjectId}.
 */
public interface Changes {
  /**
   * Reads a document, with this run's own writes on top. If it changes before the commit, or
   * appears where there was none, the iterator runs again.
   */
  <T> Optional<T> get(String target, Object id, Class<T> type);

  /**
   * Merges the top-level fields of a record, bean, map or JSON object into a document, and makes
   * the document if there is none. Of a changed copy of what {@link #get} gave, only the changes
   * are written, and a field that the copy has lost is removed.
   */
  void upsert(String target, Object id, Object value);

  /**
   * Removes top-level fields. An older message that comes later does not bring them back, so a
   * missing document is made, with its id alone.
   */
  void unset(String target, Object id, String... fields);

  /** Adds to a top-level number. A missing document or field starts at 0. */
  void increment(String target, Object id, String field, Number amount);

  /** Removes a document. An older message that comes later does not bring it back. */
  void delete(String target, Object id);

  /**
   * Publishes a value as JSON. Those of one topic and key leave in commit order; a null key
   * promises no order. What could never be sent throws {@link Reject}.
   */
  void publish(String topic, @Nullable Object key, Object value);

  /** As {@link #publish(String, Object, Object)}, with no key. */
  default void publish(String topic, Object value) {
    publish(topic, null, value);
  }
}
