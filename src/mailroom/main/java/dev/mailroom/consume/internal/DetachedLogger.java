package dev.mailroom.consume.internal;

import dev.mailroom.internal.Callbacks;
import dev.mailroom.internal.log.ThresholdLogger;
import java.util.Arrays;
import java.util.Map;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.MDC;
import org.slf4j.Marker;
import org.slf4j.event.Level;

/** Hands lines to the user's logger on another thread, so that it cannot stop a loop. */
public final class DetachedLogger extends ThresholdLogger {
  private static final long serialVersionUID = 1;

  private final transient Logger target;
  private final transient Callbacks calls = new Callbacks();

  private DetachedLogger(Logger target) {
    super(Level.INFO);
    this.target = target;
  }

  public static DetachedLogger of(Logger logger) {
    return logger instanceof DetachedLogger detached ? detached : new DetachedLogger(logger);
  }

  /** Waits this long at most for the lines so far to be written. */
  void flush(long millis) {
    calls.await(millis);
  }

  @Override
  protected void handleNormalizedLoggingCall(
      Level level,
      @Nullable Marker marker,
      String format,
      Object @Nullable [] arguments,
      @Nullable Throwable error) {
    Map<String, String> context = MDC.getCopyOfContextMap();
    Object[] values =
        Stream.concat(
                Stream.ofNullable(arguments).flatMap(Arrays::stream), Stream.ofNullable(error))
            .toArray();
    calls.execute(
        () -> {
          MDC.setContextMap(context == null ? Map.of() : context);
          switch (level) {
            case ERROR -> target.error(format, values);
            case WARN -> target.warn(format, values);
            default -> target.info(format, values);
          }
        });
  }
}
