package dev.mailroom.console.internal.pages;

import dev.mailroom.console.internal.http.HttpError;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Keeps payloads off the pages, if the console is to hide them. */
public record Redaction(boolean hides) {
  /** The opening words of an error's text, which a cause has after the exception's type. */
  private static final Pattern QUOTED_WORDS = Pattern.compile("^([\\w.$]+) \\([^)]*\\)");

  /** Returns a text that can quote a payload, or null if it is hidden. */
  @Nullable String payload(@Nullable String text) {
    return hides ? null : text;
  }

  String cause(String cause) {
    return hides ? QUOTED_WORDS.matcher(cause).replaceFirst("$1") : cause;
  }

  /** Refuses what would show a body, or would tell what is in one. */
  void checkShowsBodies() {
    if (hides) {
      throw new HttpError(403, "This console hides bodies, so it cannot search or edit them.");
    }
  }
}
