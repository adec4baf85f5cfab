package dev.mailroom.console.internal.pages;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.mailroom.internal.Text;
import java.net.URLEncoder;
import java.time.Duration;
import java.time.Instant;
import java.time.ZoneOffset;
import java.time.format.DateTimeFormatter;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.StringJoiner;
import java.util.TreeMap;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;

/** Writes values in the same way on every page. */
public final class Formats {
  private static final DateTimeFormatter TIME =
      DateTimeFormatter.ofPattern("uuuu-MM-dd HH:mm:ss 'UTC'", Locale.ROOT)
          .withZone(ZoneOffset.UTC);

  private static final Pattern GRAPHEME = Pattern.compile("\\X");

  private Formats() {}

  /** Formats a value for a template. A {@code long} is a count, and gets separators. */
  public static String text(Object value) {
    if (value instanceof Long count) {
      return String.format(Locale.ROOT, "%,d", count);
    }
    return value instanceof Instant time ? TIME.format(time) : value.toString();
  }

  static String messages(long count) {
    return text(count) + (count == 1 ? " message" : " messages");
  }

  /** Returns "5 min ago" or "in 5 min". */
  static String fromNow(Instant time) {
    long seconds = Duration.between(Instant.now(), time).toSeconds();
    return seconds > 0 ? "in " + age(seconds) : age(-seconds) + " ago";
  }

  static String age(long seconds) {
    long days = Duration.ofSeconds(seconds).toDays();
    return days < 2 ? Text.age(seconds) : days + " days";
  }

  /**
   * Fits a name into the width of so many Latin letters. It leaves out the middle, because names
   * often share their start.
   */
  static String abridged(String name, int letters) {
    List<String> parts = GRAPHEME.matcher(name).results().map(MatchResult::group).toList();
    // East Asian scripts and emoji start here, and are up to twice as wide.
    int room = name.chars().anyMatch(unit -> unit >= 0x2E80) ? letters * 3 / 5 : letters;
    if (parts.size() <= room) {
      return name;
    }
    return String.join("", parts.subList(0, (room - 1) / 2))
        + "…"
        + String.join("", parts.subList(parts.size() - room / 2, parts.size()));
  }

  static String sentence(String words) {
    return words.isEmpty()
        ? words
        : Character.toUpperCase(words.charAt(0))
            + words.substring(1)
            + (words.endsWith(".") ? "" : ".");
  }

  /** Returns a path with a query. */
  static String link(String path, Map<String, String> parameters) {
    StringJoiner query = new StringJoiner("&", "?", "").setEmptyValue("");
    new TreeMap<>(parameters)
        .forEach((name, value) -> query.add(name + "=" + URLEncoder.encode(value, UTF_8)));
    return path + query;
  }
}
