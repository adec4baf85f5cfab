package dev.mailroom.consume;

import org.jspecify.annotations.Nullable;

/**
 * An exception's classes and stack frames without its messages. Parsers, drivers and the JDK quote
 * their input in messages, and logs must not carry payloads.
 */
final class Redacted extends Exception {
  private static final long serialVersionUID = 1;

  private Redacted(Throwable original, @Nullable Redacted cause) {
    super(original.getClass().getName(), cause);
    setStackTrace(original.getStackTrace());
  }

  static Redacted copyOf(Throwable original) {
    return copyOf(original, Rules.DEEPEST_CAUSE);
  }

  private static Redacted copyOf(Throwable original, int depth) {
    Throwable cause = original.getCause();
    return new Redacted(original, cause == null || depth == 0 ? null : copyOf(cause, depth - 1));
  }

  @Override
  public String getMessage() {
    return super.getMessage() + " (its text is left out: it may quote the payload)";
  }
}
