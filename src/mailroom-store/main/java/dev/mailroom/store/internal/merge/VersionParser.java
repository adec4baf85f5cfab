package dev.mailroom.store.internal.merge;

import dev.mailroom.store.internal.bson.Values;
import java.math.BigDecimal;
import java.time.Duration;
import java.time.Instant;
import java.time.OffsetDateTime;
import java.time.format.DateTimeParseException;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.bson.BsonDecimal128;
import org.bson.BsonInt64;
import org.bson.BsonString;
import org.bson.BsonValue;
import org.bson.types.Decimal128;
import org.jspecify.annotations.Nullable;

/** Parses the value of a version field and detects its kind. */
final class VersionParser {
  /** A value that has an order. Times from dates and text are milliseconds since 1970. */
  record Parsed(VersionKind kind, BsonValue value) {}

  /** How far a producer's clock may be ahead, its time zone included. */
  static final Duration MAX_AHEAD = Duration.ofDays(1);

  /** More digits without a point could be an id in hex that happens to have no letter. */
  private static final Pattern NUMBER = Pattern.compile("-?(\\d{1,20}|(?=.{3,35}$)\\d+\\.\\d+)");

  private static final Pattern TIME =
      Pattern.compile(
          "(\\d{4}-\\d\\d-\\d\\d)(?:[Tt ](\\d\\d:\\d\\d(?::\\d\\d(?:\\.\\d{1,9})?)?)"
              + " ?(?:[Zz]|UTC|GMT|([+-]\\d\\d):?(\\d\\d)?)?(?:\\[[\\w/+:-]+])?)?");

  private static final Pattern COMPACT_TIME =
      Pattern.compile("^(\\d{4})(\\d\\d)(\\d\\d)T(\\d\\d)(\\d\\d)(\\d\\d)?");

  private VersionParser() {}

  /** Returns empty if the value has no order. */
  static Optional<Parsed> parse(@Nullable BsonValue field, Instant sentAt) {
    if (field == null) {
      return Optional.empty();
    }
    return switch (field.getBsonType()) {
      case DATE_TIME ->
          Optional.of(new Parsed(VersionKind.TIME, new BsonInt64(field.asDateTime().getValue())));
      case TIMESTAMP ->
          Optional.of(
              new Parsed(VersionKind.NUMBER, new BsonInt64(field.asTimestamp().getValue())));
      case OBJECT_ID -> Optional.of(id(field.asObjectId().getValue().toHexString()));
      case STRING -> fromText(field.asString(), sentAt);
      default ->
          Optional.of(field).filter(Values::isFinite).map(number -> fromNumber(number, sentAt));
    };
  }

  static Parsed fromNumber(BsonValue number, Instant sentAt) {
    return new Parsed(VersionKind.of(number, sentAt.plus(MAX_AHEAD)), number);
  }

  private static Parsed id(String text) {
    return new Parsed(VersionKind.ID, new BsonString(text));
  }

  /** Parses numbers and times, because as text "9" would follow "10" and zones would be ignored. */
  private static Optional<Parsed> fromText(BsonString text, Instant sentAt) {
    if (NUMBER.matcher(text.getValue()).matches()) {
      return Optional.of(fromNumber(number(new BigDecimal(text.getValue())), sentAt));
    }
    Matcher time = TIME.matcher(withSeparators(text.getValue()));
    if (!time.matches()) {
      return Optional.of(text.getValue()).filter(SortableIds::isId).map(VersionParser::id);
    }
    String clock = time.group(2) == null ? "00:00" : time.group(2);
    String minutes = time.group(4) == null ? "00" : time.group(4);
    String zone = time.group(3) == null ? "Z" : time.group(3) + ":" + minutes;
    try {
      Instant instant = OffsetDateTime.parse(time.group(1) + "T" + clock + zone).toInstant();
      BigDecimal millis =
          BigDecimal.valueOf(instant.getEpochSecond() * 1000)
              .add(BigDecimal.valueOf(instant.getNano(), 6));
      return Optional.of(new Parsed(VersionKind.TIME, number(millis)));
    } catch (DateTimeParseException notADate) {
      return Optional.empty();
    }
  }

  static BsonValue number(BigDecimal number) {
    return number.compareTo(BigDecimal.valueOf(number.longValue())) == 0
        ? new BsonInt64(number.longValue())
        : new BsonDecimal128(new Decimal128(number));
  }

  private static String withSeparators(String text) {
    return COMPACT_TIME
        .matcher(text)
        .replaceFirst(time -> time.group(6) == null ? "$1-$2-$3T$4:$5" : "$1-$2-$3T$4:$5:$6");
  }
}
