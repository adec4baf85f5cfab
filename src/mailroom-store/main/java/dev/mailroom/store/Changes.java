package dev.mailroom.store;

import dev.mailroom.Reject;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * The effects of one message, which commit together after its iterator returns. Using it after that
 * throws {@link IllegalStateException}.
 *
 * <p>A target is a named collection of documents. An id is a string, a number, a {@code UUID} or an
 * {@code ObjectId}, and must have the stored type. A write never overwrites what a newer message
 * wrote, unless this run has read the document with {@link #get}.
 */
public interface Changes {
  /**
   * Reads a document, with this run's own writes applied. If the document changes or is created
   * before the commit, the iterator runs again, and that does not count as a retry.
   */
  <T> Optional<T> get(String target, Object id, Class<T> type);

  /**
   * Merges the top-level fields of a record, bean, map or JSON object into a document, and creates
   * the document if it is missing. If the value is a changed copy of what {@link #get} returned,
   * only the changes are written, and a field that was removed from the copy is removed.
   */
  void upsert(String target, Object id, Object value);

  /**
   * Removes top-level fields, which an older message that arrives later cannot bring back. To
   * remember that, a missing document is created with only its id.
   */
  void unset(String target, Object id, String... fields);

  /** Adds to a top-level number. A missing document or field starts at 0. */
  void increment(String target, Object id, String field, Number amount);

  /** Deletes a document. An older message that arrives later does not bring it back. */
  void delete(String target, Object id);

  /**
   * Adds a value to the outbox as JSON. Values of one topic and key are sent in commit order, and a
   * null key promises no order. Throws {@link Reject} for an unknown topic or an unsendable value.
   */
  void publish(String topic, @Nullable Object key, Object value);

  /** Publishes a value without a key, and so in no promised order. */
  default void publish(String topic, Object value) {
    publish(topic, null, value);
  }
}
