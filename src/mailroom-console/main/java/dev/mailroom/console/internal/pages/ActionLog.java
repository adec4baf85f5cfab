package dev.mailroom.console.internal.pages;

import dev.mailroom.console.internal.http.Request;
import dev.mailroom.internal.Text;
import dev.mailroom.operations.internal.RedriveOptions;
import java.util.Objects;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Logs who did what. A line holds ids, and never a body or a text that was searched for. */
public final class ActionLog {
  static final Logger LOG = LoggerFactory.getLogger("dev.mailroom.console");

  private ActionLog() {}

  static String userOf(Request request) {
    return Objects.requireNonNullElse(request.user(), "an unnamed user");
  }

  /** Logs an action before it is tried, because one that fails may still have had an effect. */
  static void asked(Request request, String action) {
    LOG.info("console: {} asked to {}", Text.oneLine(userOf(request)), Text.oneLine(action));
  }

  static String describe(RedriveOptions options) {
    return (options.asNew() ? ", as new" : "")
        + (options.overrides() ? ", overriding versions" : "");
  }

  static void ended(String outcome) {
    LOG.info("console: {}", Text.oneLine(outcome));
  }

  static void fellShort(String outcome) {
    LOG.warn("console: {}", Text.oneLine(outcome));
  }

  /** Logs a form that was answered with this page, because it was refused or its action failed. */
  public static void failed(Request request, View page) {
    fellShort(
        "%s by %s failed with %s: %s"
            .formatted(request, userOf(request), page.status(), page.title()));
  }
}
