package dev.mailroom.console.internal.pages;

import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;

/** Waits for background work, but not for long. */
public final class Waits {
  private Waits() {}

  /** Returns whether the work has ended, with a result or with an error. */
  public static boolean isDoneWithin(CompletableFuture<?> work, long millis) {
    return work.handle((result, error) -> true)
        .completeOnTimeout(false, millis, TimeUnit.MILLISECONDS)
        .join();
  }
}
