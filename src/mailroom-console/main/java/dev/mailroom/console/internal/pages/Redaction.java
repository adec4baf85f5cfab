package dev.mailroom.console.internal.pages;

import dev.mailroom.console.internal.http.HttpError;
import dev.mailroom.outbox.internal.StoreOutbox;
import dev.mailroom.store.spi.FailedHead;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Keeps payloads off the pages, if the console is to hide them. */
public record Redaction(boolean hides) {
  /** The opening words of an error's text, which a cause has after the exception's type. */
  private static final Pattern QUOTED_WORDS = Pattern.compile("^([\\w.$]+) \\([^)]*\\)");

  /** Mailroom's own reasons quote a few names that come from a body, such as its event type. */
  private static final Pattern QUOTED_NAMES = Pattern.compile("\"(.*\"|.*)");

  /** Returns a text that can quote a payload, or null if it is hidden. */
  @Nullable String payload(@Nullable String text) {
    return hides ? null : text;
  }

  String causeOf(FailedHead head) {
    return cause(head.worker(), head.cause());
  }

  String cause(String worker, String cause) {
    if (!hides) {
      return cause;
    }
    // The cause of an outbox record has the words of its destination, which may quote it.
    return worker.equals(StoreOutbox.WORKER)
        ? "an outbox record was skipped or refused"
        : QUOTED_NAMES
            .matcher(QUOTED_WORDS.matcher(cause).replaceFirst("$1"))
            .replaceFirst("\"…\"");
  }

  /** Refuses what would show a body, or would tell what is in one. */
  void checkShowsBodies() {
    if (hides) {
      throw new HttpError(403, "This console hides bodies, so it cannot search or edit them.");
    }
  }
}
