package dev.mailroom;

import org.jspecify.annotations.Nullable;

/**
 * Gives up on a message at once. With a store it goes to {@code failed}; without one it is left to
 * the source's own means, such as a redrive policy.
 */
public final class Reject extends RuntimeException {
  private static final long serialVersionUID = 1;

  /** The reason is logged, so keep the payload out of it. */
  public Reject(String reason) {
    super(reason);
  }

  /** The cause's text is kept in {@code failed} and never logged. */
  public Reject(String reason, @Nullable Throwable cause) {
    super(reason, cause);
  }
}
