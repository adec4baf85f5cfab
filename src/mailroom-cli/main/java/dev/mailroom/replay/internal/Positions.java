package dev.mailroom.replay.internal;

import dev.mailroom.spi.History.Estimate;
import dev.mailroom.store.internal.merge.SendOrder;
import dev.mailroom.store.internal.merge.Version;
import java.math.BigInteger;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Tells from a version's order of sending which event it came from, and when that was. */
final class Positions {
  /** A collection's sequence is a cluster time, followed by 48 bits that count within that time. */
  private static final Pattern OF_COLLECTION = Pattern.compile("[a-e](\\d{32,36})");

  private static final Pattern OF_STREAM = Pattern.compile("[B-U]\\d{1,20}");
  private static final int COUNT_BITS = 48;

  /** A change's wall time may fall in the second after that of its cluster time. */
  private static final int SLACK_SECONDS = 2;

  private Positions() {}

  /** Returns text that all versions of one event share, also those in stored format 1. */
  static String identity(SendOrder order) {
    // A merge may adjust the time within a group, and format 1 dropped it for a version field.
    boolean isUnique = order.group() != null || clusterTime(order).isPresent();
    return (isUnique ? order.group() : String.valueOf(order.micros())) + " " + order.tie();
  }

  static OptionalLong clusterTime(SendOrder order) {
    Matcher tie = OF_COLLECTION.matcher(order.tie());
    return tie.matches()
        ? OptionalLong.of(new BigInteger(tie.group(1)).shiftRight(COUNT_BITS).longValue())
        : OptionalLong.empty();
  }

  /** Returns whether a collection or a stream gave it, and not a queue or an outbox. */
  static boolean isFromHistory(SendOrder order) {
    return clusterTime(order).isPresent()
        || (order.group() == null && OF_STREAM.matcher(order.tie()).matches());
  }

  /** Returns when a stored version's event was sent, as far as that is known. */
  static Optional<Instant> timeOf(Version version) {
    OptionalLong clusterTime = clusterTime(version.sent());
    return version.mayBeUndated() && clusterTime.isPresent()
        ? Optional.of(secondOf(clusterTime.getAsLong()))
        : version.sent().time();
  }

  /** A scan gives the second of an ObjectId, or its own start, where a change has its wall time. */
  static boolean isFromScan(Version version) {
    Instant read = secondOf(clusterTime(version.sent()).orElse(0));
    return version
        .sent()
        .time()
        .filter(time -> !version.mayBeUndated() && (isWholeSecond(time) || time.isBefore(read)))
        .isPresent();
  }

  static boolean isWholeSecond(Instant time) {
    return time.equals(time.truncatedTo(ChronoUnit.SECONDS));
  }

  static Instant secondOf(long clusterTime) {
    return Instant.ofEpochSecond(clusterTime >>> Integer.SIZE);
  }

  /** Returns whether the estimated event surely came before the one with this version. */
  static boolean endsBefore(Estimate event, Version other) {
    Instant time = timeOf(other).orElse(Instant.MIN);
    OptionalLong clusterTime = clusterTime(other.sent());
    return clusterTime.isPresent()
        ? clusterTime.getAsLong() > event.clusterTime() && !startsAfter(event, other)
        : !time.isBefore(secondOf(event.clusterTime()).plusSeconds(SLACK_SECONDS));
  }

  /** Returns whether the estimated event surely came after the one with this version. */
  static boolean startsAfter(Estimate event, Version other) {
    Instant createdAt = event.createdAt();
    return createdAt != null && timeOf(other).filter(createdAt::isAfter).isPresent();
  }

  /**
   * Returns whether the event got this version from its insert or from the channel's first scan.
   * Both order the documents of one cluster time as the collection does, and updates do not.
   */
  static boolean isInsertionOrder(Estimate event, Version own) {
    if (clusterTime(own.sent()).equals(OptionalLong.of(event.clusterTime()))) {
      return true;
    }
    Instant time = own.sent().time().orElse(Instant.MIN);
    return time.equals(event.createdAt())
        || time.getEpochSecond() == event.firstScan().getEpochSecond();
  }
}
