package dev.mailroom.internal;

import dev.mailroom.spi.Attempt;

/** The attempt that this thread is running, for code that is not handed the message. */
public final class CurrentAttempt {
  private static final ThreadLocal<Attempt> CURRENT =
      ThreadLocal.withInitial(() -> Attempt.UNSUPERVISED);

  private CurrentAttempt() {}

  public static Attempt get() {
    return CURRENT.get();
  }

  /** Only the loop calls this. */
  public static void set(Attempt attempt) {
    CURRENT.set(attempt);
  }
}
