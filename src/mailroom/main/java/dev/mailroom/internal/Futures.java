package dev.mailroom.internal;

/** Gives the caller of a future the failure that its task threw. */
public final class Futures {
  private Futures() {}

  /** Takes an {@code ExecutionException} or a {@code CompletionException}. */
  public static RuntimeException unwrap(Exception wrapper) {
    return wrapper.getCause() instanceof RuntimeException cause
        ? cause
        : new IllegalStateException(wrapper);
  }
}
