package dev.mailroom.store;

/** Which documents a worker takes out of the collection that it reads. */
public enum Remove {
  NONE,
  /** Those that move to {@code failed}. */
  FAILED,
  /** Those that are applied, too. */
  ALL
}
