package dev.mailroom.store.internal.merge;

import dev.mailroom.Message;
import dev.mailroom.internal.Digest;
import dev.mailroom.store.internal.bson.Values;
import java.math.BigDecimal;
import org.bson.BsonInt64;
import org.bson.BsonValue;
import org.jspecify.annotations.Nullable;

/**
 * A message's place in the order of sending. It is the whole version of a write without a version
 * field, and breaks the ties of any other.
 *
 * @param micros the time of the first send, or {@link #UNKNOWN}
 * @param tie orders equal times: an ordered source's sequence, else a digest of the body
 * @param group a digest of the FIFO group, if there is one
 */
record SendOrder(long micros, String tie, @Nullable String group) {
  /** For a version that does not tell when it was sent. It counts as sent before all others. */
  static final long UNKNOWN = Long.MIN_VALUE;

  /**
   * A source's clock may step back a little, so inside a group its sequence decides. A sequence may
   * start again when a queue is made anew, so further apart than this the time decides.
   */
  private static final long CLOCK_DOUBT_MICROS = 60_000_000;

  private static final long MOST_MILLIS = Long.MAX_VALUE / 4000;

  static SendOrder of(Message message) {
    long millis = message.sentAt().toEpochMilli();
    long micros = 1000 * Math.max(-MOST_MILLIS, Math.min(MOST_MILLIS, millis));
    Message.Position position = message.position().orElse(null);
    if (position == null) {
      return new SendOrder(micros, arrivalTie(message) + shortDigest(message.body()), null);
    }
    String group = position.group() == null ? null : shortDigest(message.topic(), position.group());
    return new SendOrder(micros, sortable(position.sequence().toString()), group);
  }

  /**
   * An envelope's time can be as coarse as a second, so the time of arrival breaks its ties. The
   * first character sorts before or after the digest of a message that arrived at its own time.
   */
  private static String arrivalTie(Message message) {
    int order = message.arrivedAt().compareTo(message.sentAt());
    return order == 0
        ? ""
        : (order < 0 ? "!" : "~") + sortable(String.valueOf(message.arrivedAt().toEpochMilli()));
  }

  /** The place of a message's publication that has this many before it. */
  SendOrder ofPublication(int earlier) {
    return new SendOrder(micros, tie + "." + sortable(String.valueOf(earlier)), group);
  }

  int compare(SendOrder other) {
    boolean bySequence =
        sharesGroupWith(other)
            || ((micros == UNKNOWN || other.micros == UNKNOWN)
                && isSequence()
                && other.isSequence());
    int order = bySequence ? 0 : Long.compare(micros, other.micros);
    return order != 0 ? order : tie.compareTo(other.tie);
  }

  /**
   * This place, with a time no earlier than that of a message that it follows in its group.
   * Otherwise a message of another group could fall before the one and after the other.
   */
  SendOrder following(SendOrder earlier) {
    return sharesGroupWith(earlier) && earlier.micros > micros
        ? new SendOrder(earlier.micros, tie, group)
        : this;
  }

  /** The time as milliseconds since 1970. */
  BsonValue millis() {
    return micros % 1000 == 0
        ? new BsonInt64(micros / 1000)
        : VersionParser.number(BigDecimal.valueOf(micros, 3));
  }

  static long microsOf(BsonValue millis) {
    return Math.abs(Values.toDouble(millis)) <= MOST_MILLIS
        ? Values.decimal(millis).movePointRight(3).longValue()
        : UNKNOWN;
  }

  private boolean sharesGroupWith(SendOrder other) {
    return group != null
        && group.equals(other.group)
        && Math.abs(micros - other.micros) <= CLOCK_DOUBT_MICROS;
  }

  private boolean isSequence() {
    return !tie.isEmpty() && Character.isUpperCase(tie.charAt(0));
  }

  /** The length in front makes the order of the text that of the number. */
  private static String sortable(String digits) {
    return (char) ('A' + digits.length()) + digits;
  }

  private static String shortDigest(String... parts) {
    return Digest.of(parts).substring(0, 16);
  }
}
