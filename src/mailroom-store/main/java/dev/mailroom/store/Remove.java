package dev.mailroom.store;

/** Which documents a worker deletes from the collection that it reads. */
public enum Remove {
  /** The worker deletes no document. */
  NONE,
  /** The worker deletes the documents that move to {@code failed}. */
  FAILED,
  /** The worker deletes the documents that are applied, and those that move to {@code failed}. */
  ALL
}
