package dev.mailroom.consume.internal;

import org.jspecify.annotations.Nullable;

/**
 * An exception's classes and stack frames without its messages. Parsers, drivers and the JDK quote
 * their input in messages, and logs must not carry payloads.
 */
final class RedactedError extends Exception {
  private static final long serialVersionUID = 1;
  private static final int DEEPEST_CAUSE = 10;

  RedactedError(Throwable original) {
    this(original, original.getCause(), DEEPEST_CAUSE);
  }

  private RedactedError(Throwable original, @Nullable Throwable cause, int depth) {
    super(
        original.getClass().getName(),
        cause == null || depth == 0 ? null : new RedactedError(cause, cause.getCause(), depth - 1));
    setStackTrace(original.getStackTrace());
  }

  @Override
  public String getMessage() {
    return super.getMessage() + " (its text is left out: it may quote the payload)";
  }
}
