package dev.mailroom.store;

import dev.mailroom.bson.Values;
import java.math.BigDecimal;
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

/** Places the value of a version field on the scale that versions compare on. */
final class Scale {
  /** More digits without a point could be an id in hex that happens to have no letter. */
  private static final Pattern NUMBER = Pattern.compile("-?(\\d{1,20}|(?=.{3,35}$)\\d+\\.\\d+)");

  /**
   * Text that can be an id that sorts. It follows all numbers, so taking "null" or a broken date
   * for one would freeze its document.
   */
  private static final Pattern ID = Pattern.compile("(?!\\d{1,4}-\\w{1,3}-\\d)(?=.*\\d)[\\w-]+");

  private static final Pattern TIME =
      Pattern.compile(
          "(\\d{4}-\\d\\d-\\d\\d)(?:[Tt ](\\d\\d:\\d\\d(?::\\d\\d(?:\\.\\d{1,9})?)?)"
              + " ?(?:[Zz]|UTC|GMT|([+-]\\d\\d):?(\\d\\d)?)?(?:\\[[\\w/+:-]+])?)?");

  private static final Pattern COMPACT_TIME =
      Pattern.compile("^(\\d{4})(\\d\\d)(\\d\\d)T(\\d\\d)(\\d\\d)(\\d\\d)?");

  private Scale() {}

  /**
   * Gives a number, with times as milliseconds since 1970, or an id; or nothing, if it has no
   * order.
   */
  static Optional<BsonValue> place(@Nullable BsonValue field) {
    if (field == null) {
      return Optional.empty();
    }
    return switch (field.getBsonType()) {
      case DATE_TIME -> Optional.of(new BsonInt64(field.asDateTime().getValue()));
      case TIMESTAMP -> Optional.of(new BsonInt64(field.asTimestamp().getValue()));
      case OBJECT_ID -> Optional.of(new BsonString(field.asObjectId().getValue().toHexString()));
      case STRING -> fromText(field.asString());
      default -> Optional.of(field).filter(Values::isFinite);
    };
  }

  /** As text, "9" would follow "10", and times would sort by their zone and their digits. */
  private static Optional<BsonValue> fromText(BsonString text) {
    if (NUMBER.matcher(text.getValue()).matches()) {
      return Optional.of(number(new BigDecimal(text.getValue())));
    }
    Matcher time = TIME.matcher(withSeparators(text.getValue()));
    if (!time.matches()) {
      return ID.matcher(text.getValue()).matches() ? Optional.of(text) : Optional.empty();
    }
    String clock = time.group(2) == null ? "00:00" : time.group(2);
    String minutes = time.group(4) == null ? "00" : time.group(4);
    String zone = time.group(3) == null ? "Z" : time.group(3) + ":" + minutes;
    try {
      Instant instant = OffsetDateTime.parse(time.group(1) + "T" + clock + zone).toInstant();
      return Optional.of(
          number(
              BigDecimal.valueOf(instant.getEpochSecond() * 1000)
                  .add(BigDecimal.valueOf(instant.getNano(), 6))));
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
