package dev.mailroom.pipeline.internal.operators;

import static java.util.stream.Collectors.joining;

import dev.mailroom.internal.Text;
import dev.mailroom.pipeline.internal.EvaluationFailure;
import dev.mailroom.pipeline.internal.NeedsServer;
import java.time.DateTimeException;
import java.time.LocalDateTime;
import java.time.ZoneId;
import java.time.ZoneOffset;
import java.time.ZonedDateTime;
import java.time.format.DateTimeFormatter;
import java.util.List;
import java.util.Locale;
import java.util.Objects;
import java.util.Optional;
import java.util.function.Function;
import java.util.function.ToLongBiFunction;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Formats dates with MongoDB's specifiers, and parses the ISO 8601 forms that it accepts. */
record DateText(List<Function<ZonedDateTime, String>> parts) {
  private static final Pattern PIECE = Pattern.compile("(?s)%.?|[^%]+");
  private static final Pattern TEXT =
      Pattern.compile(
          "(?<Y>\\d{4})-(?<m>\\d\\d)-(?<d>\\d\\d)(?:[T ](?<H>[01]\\d|2[0-3]):(?<M>[0-5]\\d)(?::(?<S>[0-5]\\d)(?:\\.(?<L>\\d{1,9}))?)?(?<z>Z|[+-](?:0\\d|1[0-4])(?::?[0-5]\\d)?)?)?");

  static final DateText ISO = of("%Y-%m-%dT%H:%M:%S.%LZ");

  static DateText of(String format) {
    return new DateText(PIECE.matcher(format).results().map(piece -> part(piece.group())).toList());
  }

  String format(ZonedDateTime time) {
    return parts.stream().map(part -> part.apply(time)).collect(joining());
  }

  /** Parses ISO text. Text without its own offset is read in the given zone, or else in UTC. */
  static long parse(String text, Optional<ZoneId> zone) {
    if (text.chars().noneMatch(c -> c >= '0' && c <= '9')) {
      throw new EvaluationFailure("cannot read a date in a string without digits");
    }
    Matcher parts = TEXT.matcher(text);
    if (!parts.matches()) {
      throw new NeedsServer("a date in a form other than 2026-01-31T23:59:59Z");
    }
    String offset = parts.group("z");
    if (offset != null && zone.isPresent()) {
      throw new EvaluationFailure("cannot take both a timezone and a date with a zone of its own");
    }
    return millis(
        parts::group, offset == null ? zone.orElse(ZoneOffset.UTC) : ZoneOffset.of(offset));
  }

  /** Returns a parser for a numeric format that has a full date and optionally a time. */
  static ToLongBiFunction<String, Optional<ZoneId>> parser(String format) {
    String fields = format.replaceAll("%(.)|[-/.:, T]", "$1");
    String sorted = fields.chars().sorted().mapToObj(Character::toString).collect(joining());
    if (!List.of("Ydm", "HMYdm", "HMSYdm").contains(sorted) || !format.matches("(%.|[-/.:, T])*")) {
      throw new NeedsServer("$dateFromString with the format " + Text.oneLine(format));
    }
    String withYear = format.replace(".", "\\.").replace("%Y", "(?<Y>\\d{4})");
    Pattern pattern = Pattern.compile(withYear.replaceAll("%(.)", "(?<$1>\\\\d\\\\d)"));
    return (text, zone) -> {
      Matcher parts = pattern.matcher(text);
      if (!parts.matches()) {
        throw new NeedsServer("a date that does not have its format digit for digit");
      }
      return millis(
          name -> fields.contains(name) ? parts.group(name) : null, zone.orElse(ZoneOffset.UTC));
    };
  }

  private static long millis(Function<String, @Nullable String> parts, ZoneId zone) {
    int[] n =
        Stream.of("Y", "m", "d", "H", "M", "S")
            .map(parts)
            .mapToInt(part -> part == null ? 0 : Integer.parseInt(part))
            .toArray();
    String fraction = Objects.requireNonNullElse(parts.apply("L"), "");
    if (n[1] > 12 || n[2] > 31) {
      throw new EvaluationFailure("cannot read a date with such a month or day");
    }
    try {
      return Dates.millis(Dates.of(LocalDateTime.of(n[0], n[1], n[2], n[3], n[4], n[5]), zone))
          + Integer.parseInt((fraction + "000").substring(0, 3));
    } catch (DateTimeException e) {
      throw new NeedsServer("a day or a time that does not exist");
    }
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
