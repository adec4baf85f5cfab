package dev.mailroom.store.spi;

/**
 * How a MongoDB version differs from 8.0, which the JVM follows. A route must not get one answer
 * from the JVM and another from its server, so whatever could differ is left to the server.
 */
public enum ServerVersion {
  /** It differs even in how it sets fields. */
  BEFORE_7_0,
  BEFORE_8_0,
  V8_0,
  /** It has results for values on which 8.0 fails, such as $toString of an object. */
  AFTER_8_0
}
