package dev.mailroom.lambda.internal;

import com.amazonaws.services.lambda.runtime.Context;
import java.time.Duration;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Reads an invocation's event and context, any part of which a test may have left null. */
public final class Invocations {
  private Invocations() {}

  public static <T> List<T> records(@Nullable List<T> records) {
    if (records == null) {
      throw new IllegalArgumentException("the event has no Records");
    }
    return records;
  }

  public static <T> T required(@Nullable T field, String name) {
    if (field == null) {
      throw new IllegalArgumentException("a record has no " + name);
    }
    return field;
  }

  public static Duration timeLeft(@Nullable Context context) {
    return context == null
        ? Duration.ofMinutes(1)
        : Duration.ofMillis(Math.max(0, context.getRemainingTimeInMillis()));
  }

  public static @Nullable String functionName(@Nullable Context context) {
    return context == null ? null : context.getFunctionName();
  }
}
