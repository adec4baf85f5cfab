package dev.mailroom.store.internal.merge;

import dev.mailroom.Message;
import dev.mailroom.internal.Digest;
import dev.mailroom.store.internal.bson.Values;
import java.math.BigDecimal;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.Optional;
import org.bson.BsonInt64;
import org.bson.BsonValue;
import org.jspecify.annotations.Nullable;

/**
 * A message's position in the order of sending. It is the whole version of a write without a
 * version field, and it breaks ties between other versions.
 *
 * @param micros the time of the first send, or {@link #UNKNOWN}
 * @param tie orders equal times: an ordered source's sequence, else a digest of the body
 * @param group a digest of the FIFO group, if there is one
 */
public record SendOrder(long micros, String tie, @Nullable String group) {
  /** The time of a version that does not say when it was sent. It sorts before all others. */
  static final long UNKNOWN = Long.MIN_VALUE;

  /**
   * Within this distance a group's sequence decides, because a source's clock may step back. Beyond
   * it the time decides, because a sequence may restart when a queue is recreated.
   */
  private static final long CLOCK_SKEW_MICROS = 60_000_000;

  private static final long MAX_MILLIS = Long.MAX_VALUE / 4000;

  static SendOrder of(Message message) {
    long millis = message.sentAt().toEpochMilli();
    long micros = 1000 * Math.max(-MAX_MILLIS, Math.min(MAX_MILLIS, millis));
    Message.Position position = message.position().orElse(null);
    if (position == null) {
      return new SendOrder(micros, arrivalTie(message) + shortDigest(message.body()), null);
    }
    String group = position.group() == null ? null : shortDigest(message.topic(), position.group());
    return new SendOrder(micros, sortable(position.sequence().toString()), group);
  }

  /**
   * Breaks ties by arrival time, because an envelope's time may be in whole seconds. The first
   * character sorts before or after the digest of a message whose two times are equal.
   */
  private static String arrivalTie(Message message) {
    int order = message.arrivedAt().compareTo(message.sentAt());
    return order == 0
        ? ""
        : (order < 0 ? "!" : "~") + sortable(String.valueOf(message.arrivedAt().toEpochMilli()));
  }

  /** Returns the position of a publication that follows this many others from the same message. */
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
   * Returns this position with a time no earlier than that of its predecessor in the group.
   * Otherwise a message of another group could sort after this one and before the predecessor.
   */
  SendOrder following(SendOrder earlier) {
    return sharesGroupWith(earlier) && earlier.micros > micros
        ? new SendOrder(earlier.micros, tie, group)
        : this;
  }

  public Optional<Instant> time() {
    return micros == UNKNOWN
        ? Optional.empty()
        : Optional.of(Instant.EPOCH.plus(micros, ChronoUnit.MICROS));
  }

  /** Returns the time in milliseconds since 1970. */
  BsonValue millis() {
    return micros % 1000 == 0
        ? new BsonInt64(micros / 1000)
        : VersionParser.number(BigDecimal.valueOf(micros, 3));
  }

  static long microsOf(BsonValue millis) {
    return Math.abs(Values.toDouble(millis)) <= MAX_MILLIS
        ? Values.decimal(millis).movePointRight(3).longValue()
        : UNKNOWN;
  }

  private boolean sharesGroupWith(SendOrder other) {
    return group != null
        && group.equals(other.group)
        && Math.abs(micros - other.micros) <= CLOCK_SKEW_MICROS;
  }

  private boolean isSequence() {
    return !tie.isEmpty() && Character.isUpperCase(tie.charAt(0));
  }

  /** Prefixes the length, so that the text sorts in numeric order. */
  private static String sortable(String digits) {
    return (char) ('A' + digits.length()) + digits;
  }

  private static String shortDigest(String... parts) {
    return Digest.of(parts).substring(0, 16);
  }
}
