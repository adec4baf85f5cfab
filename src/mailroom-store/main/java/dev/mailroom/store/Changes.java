package dev.mailroom.store;

import java.util.Optional;

/**
 * The effects of one message, which commit together after its iterator returns. Using it after that
 * throws {@link IllegalStateException}.
 *
 * <p>A target is a named collection of documents. An id is a string, a number, a {@code UUID} or an
 * {@code ObjectId}, and must have the stored type. A write never overwrites what a newer message
 * wrote, unless this run has read the document with {@link #get}.
 */
public interface Changes extends Transaction {
  /**
   * Reads a document, with this run's own writes applied. If the document changes or is created
   * before the commit, the iterator runs again, and that does not count as a retry. The document
   * may include a write of another message that is about to commit. If that fails, the iterator
   * runs again too.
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
}
