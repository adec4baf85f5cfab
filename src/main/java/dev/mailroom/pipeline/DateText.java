package dev.mailroom.pipeline;

import static java.util.stream.Collectors.joining;

import java.time.DateTimeException;
import java.time.LocalDateTime;
import java.time.ZoneId;
import java.time.ZoneOffset;
import java.time.ZonedDateTime;
import java.time.format.DateTimeFormatter;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.function.Function;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * Dates as text: MongoDB's format specifiers, and the ISO 8601 forms among the many that it parses.
 */
record DateText(List<Function<ZonedDateTime, String>> parts) {
  private static final Pattern PIECE = Pattern.compile("(?s)%.?|[^%]+");
  private static final Pattern TEXT =
      Pattern.compile(
          "(\\d{4}-\\d\\d-\\d\\d)(?:[T ]((?:[01]\\d|2[0-3]):[0-5]\\d(?::[0-5]\\d(?:\\.\\d{1,9})?)?)(Z|[+-](?:0\\d|1[0-4]):?[0-5]\\d)?)?");

  static final DateText ISO = of("%Y-%m-%dT%H:%M:%S.%LZ");

  static DateText of(String format) {
    return new DateText(PIECE.matcher(format).results().map(piece -> part(piece.group())).toList());
  }

  String format(ZonedDateTime time) {
    return parts.stream().map(part -> part.apply(time)).collect(joining());
  }

  /** The time of a text, which is in the zone, or UTC, unless it has an offset of its own. */
  static long parse(String text, Optional<ZoneId> zone) {
    if (text.chars().noneMatch(c -> c >= '0' && c <= '9')) {
      throw new Failure("cannot read a date in a string without digits");
    }
    Matcher parts = TEXT.matcher(text);
    try {
      if (parts.matches() && (zone.isEmpty() || parts.group(3) == null)) {
        LocalDateTime local =
            LocalDateTime.parse(
                parts.group(1) + "T" + (parts.group(2) == null ? "00:00" : parts.group(2)));
        return Dates.millis(
            Dates.of(
                local,
                parts.group(3) == null
                    ? zone.orElse(ZoneOffset.UTC)
                    : ZoneOffset.of(parts.group(3))));
      }
    } catch (DateTimeException noSuchDay) {
      // MongoDB has its own ideas about February 30.
    }
    throw new NeedsServer("a date that is not in ISO 8601");
  }

  private static Function<ZonedDateTime, String> part(String piece) {
    if (!piece.startsWith("%")) {
      return time -> piece;
    }
    return switch (piece) {
      case "%%" -> time -> "%";
      case "%Y" -> number("$year", 4);
      case "%m" -> number("$month", 2);
      case "%d" -> number("$dayOfMonth", 2);
      case "%H" -> number("$hour", 2);
      case "%M" -> number("$minute", 2);
      case "%S" -> number("$second", 2);
      case "%L" -> number("$millisecond", 3);
      case "%j" -> number("$dayOfYear", 3);
      case "%w" -> number("$dayOfWeek", 1);
      case "%u" -> number("$isoDayOfWeek", 1);
      case "%U" -> number("$week", 2);
      case "%V" -> number("$isoWeek", 2);
      case "%G" -> number("$isoWeekYear", 4);
      case "%b" -> DateTimeFormatter.ofPattern("MMM", Locale.US)::format;
      case "%B" -> DateTimeFormatter.ofPattern("MMMM", Locale.US)::format;
      case "%z" -> DateTimeFormatter.ofPattern("xx", Locale.US)::format;
      case "%Z" -> time -> String.valueOf(time.getOffset().getTotalSeconds() / 60);
      default -> throw new NeedsServer("the date format " + piece);
    };
  }

  private static Function<ZonedDateTime, String> number(String operator, int digits) {
    return time -> {
      String text = String.valueOf(DateOperators.part(operator, time));
      return "0".repeat(Math.max(0, digits - text.length())) + text;
    };
  }
}
