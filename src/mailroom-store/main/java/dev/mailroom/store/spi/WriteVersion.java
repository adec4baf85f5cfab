package dev.mailroom.store.spi;

/**
 * A write's position among all writes to its document. Only Mailroom creates and compares these.
 */
public interface WriteVersion {
  /** Returns the text that an outbox record carries. */
  String toText();
}
