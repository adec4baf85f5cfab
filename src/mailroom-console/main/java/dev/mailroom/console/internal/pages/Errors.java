package dev.mailroom.console.internal.pages;

import dev.mailroom.Outage;
import dev.mailroom.Reject;
import dev.mailroom.console.internal.http.HttpError;
import dev.mailroom.internal.Text;
import dev.mailroom.operations.internal.Refusal;
import java.util.List;
import java.util.concurrent.CompletionException;

/** Turns an exception into words for the user. */
public final class Errors {
  private Errors() {}

  public static View page(Throwable error) {
    if (error instanceof Outage) {
      return View.note(
          503, "A server is not available", describe(error), "/", "Go to the overview");
    }
    int status = error instanceof HttpError http ? http.status() : isExpected(error) ? 400 : 500;
    String title =
        switch (status) {
          case 403 -> "Not allowed";
          case 404 -> "Not found";
          case 500 -> "Something went wrong";
          default -> "That cannot be done";
        };
    return View.note(status, title, describe(error), "/", "Go to the overview");
  }

  /** Returns what the work of a future threw. */
  public static Throwable causeOf(Throwable error) {
    return error instanceof CompletionException && error.getCause() != null
        ? error.getCause()
        : error;
  }

  /** Returns a sentence. An unforeseen error may quote a payload, so only its place is logged. */
  static String describe(Throwable error) {
    if (isExpected(error)) {
      return Formats.sentence(Text.firstLine(error));
    }
    String type = error.getClass().getName();
    ActionLog.LOG.error("console: {} at {}", type, List.of(error.getStackTrace()));
    return "The console met a " + type + ". Its log says where.";
  }

  private static boolean isExpected(Throwable error) {
    return error instanceof HttpError
        || error instanceof Refusal
        || error instanceof Outage
        || error instanceof Reject;
  }
}
