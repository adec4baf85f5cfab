package dev.mailroom.internal;

import java.util.function.Supplier;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.slf4j.MDC;

/** Puts the worker and the message into SLF4J's MDC, for every log line on their thread. */
public final class LogContext {
  /** The logger for all of Mailroom, except for a loop that was given its own. */
  public static final Logger LOG = LoggerFactory.getLogger("dev.mailroom");

  public static final String WORKER = "worker";
  public static final String MESSAGE_ID = "messageId";

  private LogContext() {}

  /** The task, run under a worker's name. */
  public static Runnable ofWorker(String worker, Runnable task) {
    return () -> {
      try (MDC.MDCCloseable context = MDC.putCloseable(WORKER, worker)) {
        task.run();
      }
    };
  }

  public static <T> T with(String messageId, Supplier<T> work) {
    MDC.put(MESSAGE_ID, messageId);
    try {
      return work.get();
    } finally {
      MDC.remove(MESSAGE_ID);
    }
  }
}
