package dev.mailroom.store.internal.merge;

import dev.mailroom.store.internal.bson.Values;
import java.math.BigDecimal;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import org.bson.BsonValue;

/** The scale that a version's value lies on. Values of different scales are never compared. */
enum VersionKind {
  /** The time of sending, for a write without a version field. */
  SENT("a time of sending"),
  /** A date, ISO 8601 text or epoch milliseconds, as milliseconds since 1970. */
  TIME("a time in milliseconds"),
  SECONDS("a time in seconds"),
  MICROSECONDS("a time in microseconds"),
  NANOSECONDS("a time in nanoseconds"),
  /** Any number that does not look like a time, such as a counter. */
  NUMBER("a number"),
  /** Text that sorts, such as a ULID. */
  ID("an id"),
  /** A time in stored format 1, which did not tell {@link #SENT} from {@link #TIME}. */
  SENT_OR_TIME("a time in milliseconds");

  /** September 2001. A smaller number is more likely a counter than a time. */
  static final double EARLIEST_SECONDS = 1e9;

  private final String description;

  VersionKind(String description) {
    this.description = description;
  }

  /** A number is a time if, in some unit, it lies between 2001 and {@code latest}. */
  static VersionKind of(BsonValue number, Instant latest) {
    double seconds = Values.toDouble(number);
    for (VersionKind unit : List.of(SECONDS, TIME, MICROSECONDS, NANOSECONDS)) {
      if (seconds >= EARLIEST_SECONDS && seconds <= latest.getEpochSecond()) {
        return unit;
      }
      seconds /= 1000;
    }
    return NUMBER;
  }

  /**
   * Returns whether a plain number can be on the same scale as a value of this kind. A large
   * counter passes through the ranges that look like times, so a nearby number is comparable.
   *
   * @param sentAt when the own value was sent, in seconds since 1970
   */
  boolean admits(double own, double number, long sentAt) {
    return switch (this) {
      case NUMBER -> {
        double larger = Math.max(Math.abs(own), Math.abs(number));
        yield larger < 1e12 || larger <= 1e6 * Math.min(Math.abs(own), Math.abs(number));
      }
      case SECONDS -> number >= 1e6 && number < (isRecent(own, sentAt) ? own : 1e11);
      // A larger number is more than a day ahead, and would freeze the document.
      case TIME, SENT_OR_TIME -> number >= 1e11 && number <= own;
      case MICROSECONDS, NANOSECONDS ->
          number >= own / 10
              && number
                  <= (isRecent(own / (this == MICROSECONDS ? 1e6 : 1e9), sentAt) ? own : own * 10);
      case SENT, ID -> false;
    };
  }

  /** A value this near its time of sending is surely a time, so a larger one is in the future. */
  private static boolean isRecent(double seconds, long sentAt) {
    return sentAt - seconds < Duration.ofDays(730).toSeconds();
  }

  /** Describes a value for an error message, without revealing the value itself. */
  String describe(BsonValue value) {
    return switch (this) {
      case NUMBER -> {
        BigDecimal number = Values.decimal(value);
        int digits = Math.max(1, number.precision() - number.scale());
        yield description + " of " + digits + (digits == 1 ? " digit" : " digits");
      }
      case ID -> description + " of " + value.asString().getValue().length() + " characters";
      default -> description;
    };
  }
}
