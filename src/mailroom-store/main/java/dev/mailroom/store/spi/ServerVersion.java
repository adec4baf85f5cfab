package dev.mailroom.store.spi;

/**
 * A MongoDB version relative to 8.0, which the JVM's pipelines follow. A route must get the same
 * answer from the JVM and from its server, so the server runs whatever could differ.
 */
public enum ServerVersion {
  /** These versions differ even in how they set fields. */
  BEFORE_7_0,
  BEFORE_8_0,
  V8_0,
  /** These versions return results where 8.0 fails, such as for $toString of an object. */
  AFTER_8_0
}
