package dev.mailroom.store.spi;

/** A write's position among the writes to its document. Only Mailroom creates and compares it. */
public interface WriteVersion {
  /** Returns the text that an outbox record carries. */
  String toText();
}
