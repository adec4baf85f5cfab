package dev.mailroom.internal;

import dev.mailroom.Outage;
import java.time.Duration;
import java.time.temporal.ChronoUnit;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Makes text fit for a log line, and reads the durations that people write. */
public final class Text {
  private static final Pattern LINE_BREAKING = Pattern.compile("[\\p{Cc}\\p{Zl}\\p{Zp}]");
  private static final Pattern DURATION = Pattern.compile("(\\d{1,9}) ?(ms|s|m|min|h|d)");
  private static final int LONGEST = 500;

  private Text() {}

  /** Makes foreign text safe for one log line: bounded, and without control characters. */
  public static String oneLine(String text) {
    return LINE_BREAKING.matcher(shorten(text, LONGEST)).replaceAll("?");
  }

  /** Cuts text to about {@code length} characters, never inside a surrogate pair. */
  public static String shorten(String text, int length) {
    if (text.length() <= length) {
      return text;
    }
    int end = Character.isLowSurrogate(text.charAt(length)) ? length - 1 : length;
    return text.substring(0, end) + "...";
  }

  /** The first line of an error. AWS puts the signed request, token included, in later ones. */
  public static String firstLine(Throwable error) {
    String message = error.getMessage();
    return message == null
        ? error.getClass().getSimpleName()
        : oneLine(message.lines().findFirst().orElse(""));
  }

  /** Describes any error for the log. Only an outage's text is known to quote no payload. */
  public static String withoutPayload(Throwable error) {
    return error instanceof Outage ? firstLine(error) : error.getClass().getName();
  }

  /** Reads a whole number with a unit, such as 500ms, 30s, 15m, 2h or 1d. */
  public static Optional<Duration> duration(String text) {
    Matcher parts = DURATION.matcher(text);
    if (!parts.matches()) {
      return Optional.empty();
    }
    ChronoUnit unit =
        switch (parts.group(2)) {
          case "ms" -> ChronoUnit.MILLIS;
          case "s" -> ChronoUnit.SECONDS;
          case "h" -> ChronoUnit.HOURS;
          case "d" -> ChronoUnit.DAYS;
          default -> ChronoUnit.MINUTES;
        };
    return Optional.of(Duration.of(Long.parseLong(parts.group(1)), unit));
  }

  /** Formats an age: in seconds below two minutes, in minutes below two hours, else in hours. */
  public static String age(long seconds) {
    if (seconds < 120) {
      return seconds + " s";
    }
    return seconds < 7200 ? seconds / 60 + " min" : seconds / 3600 + " h";
  }

  /** Names an event type for a log, unless it looks more like a payload than like a type. */
  public static String eventType(String type) {
    return type.matches("[\\p{L}\\p{N}_.:/ -]{1,80}")
        ? "the event type \"" + type + "\""
        : "its event type";
  }
}
