package dev.mailroom.consume.internal;

import org.jspecify.annotations.Nullable;

/**
 * An exception's classes and stack frames without its messages. Parsers, drivers and the JDK quote
 * their input in messages, and logs must not carry payloads.
 */
final class RedactedError extends Exception {
  private static final long serialVersionUID = 1;

  private RedactedError(Throwable original, @Nullable RedactedError cause) {
    super(original.getClass().getName(), cause);
    setStackTrace(original.getStackTrace());
  }

  static RedactedError copyOf(Throwable original) {
    return copyOf(original, FailurePolicy.DEEPEST_CAUSE);
  }

  private static RedactedError copyOf(Throwable original, int depth) {
    Throwable cause = original.getCause();
    return new RedactedError(
        original, cause == null || depth == 0 ? null : copyOf(cause, depth - 1));
  }

  @Override
  public String getMessage() {
    return super.getMessage() + " (its text is left out: it may quote the payload)";
  }
}
