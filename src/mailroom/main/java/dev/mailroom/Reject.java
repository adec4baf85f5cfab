package dev.mailroom;

import org.jspecify.annotations.Nullable;

/**
 * Throw this to give up on a message without retries. With a store, the message goes to {@code
 * failed}. Without one, it stays on the queue, where a redrive policy can dead-letter it.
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
