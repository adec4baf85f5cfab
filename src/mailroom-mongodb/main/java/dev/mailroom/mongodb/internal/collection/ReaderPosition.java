package dev.mailroom.mongodb.internal.collection;

import dev.mailroom.mongodb.StartFrom;
import org.bson.BsonDateTime;
import org.bson.BsonDocument;
import org.bson.BsonString;
import org.bson.BsonTimestamp;
import org.jspecify.annotations.Nullable;

/**
 * How far a channel's reader has read.
 *
 * @param scan the scan that must finish before the change stream is read
 * @param from where the change stream starts, until there is a resume token
 * @param sentAt the latest time that a version was given, so that times never go backwards
 * @param cutoff the time of {@code startFrom}, in epoch milliseconds
 */
record ReaderPosition(
    Scan scan, BsonTimestamp from, @Nullable BsonDocument token, long sentAt, long cutoff) {
  /** What a scan does with a document that the channel has not seen. The names are stored. */
  enum Scan {
    NONE,
    /** Queues it, with the time of its ObjectId. */
    BACKLOG,
    /** Marks it as done, so that a later scan skips it. The change stream reports what is new. */
    BASELINE,
    /** Queues it unless its ObjectId predates the cutoff, which the oplog no longer reaches. */
    SINCE_CUT,
    /** Queues it as new, because changes were missed. */
    AGAIN
  }

  /** Returns the start of a new channel, given the server's answer to {@code hello}. */
  static ReaderPosition first(StartFrom start, BsonDocument hello) {
    if (start.time().isPresent()) {
      long cutoff = start.time().get().toEpochMilli();
      return new ReaderPosition(
          Scan.BASELINE, new BsonTimestamp((int) (cutoff / 1000), 0), null, cutoff, cutoff);
    }
    Scan scan = start.equals(StartFrom.NOW) ? Scan.BASELINE : Scan.BACKLOG;
    long now = serverTime(hello);
    return new ReaderPosition(scan, next(hello), null, now, now / 1000 * 1000);
  }

  /** Returns a position at the present, for when the oplog no longer reaches this one. */
  ReaderPosition afterLoss(BsonDocument hello) {
    Scan next =
        switch (scan) {
          case NONE -> Scan.AGAIN;
          case BASELINE -> Scan.SINCE_CUT;
          default -> scan;
        };
    return new ReaderPosition(next, next(hello), null, Math.max(sentAt, serverTime(hello)), cutoff);
  }

  /** Rounds the cutoff down, because cluster times and ObjectIds tell only the second. */
  long cutoffSecond() {
    return cutoff / 1000 * 1000;
  }

  /** Returns whether a change is in the same second as the cutoff, but before it. */
  boolean isJustBeforeCutoff(BsonTimestamp clusterTime, long wallTime) {
    return clusterTime.getTime() == cutoff / 1000
        && wallTime >= cutoffSecond()
        && wallTime < cutoff;
  }

  ReaderPosition scanned() {
    return new ReaderPosition(Scan.NONE, from, token, sentAt, cutoff);
  }

  ReaderPosition at(@Nullable BsonDocument newToken, long newSentAt) {
    return new ReaderPosition(scan, from, newToken == null ? token : newToken, newSentAt, cutoff);
  }

  static long serverTime(BsonDocument hello) {
    return hello.getDateTime("localTime").getValue();
  }

  private static BsonTimestamp next(BsonDocument hello) {
    return new BsonTimestamp(hello.getTimestamp("operationTime").getValue() + 1);
  }

  BsonDocument toBson() {
    BsonDocument document =
        new BsonDocument("scan", new BsonString(scan.name()))
            .append("from", from)
            .append("sentAt", new BsonDateTime(sentAt))
            .append("cut", new BsonDateTime(cutoff));
    return token == null ? document : document.append("token", token);
  }

  static ReaderPosition fromBson(BsonDocument document) {
    return new ReaderPosition(
        Scan.valueOf(document.getString("scan").getValue()),
        document.getTimestamp("from"),
        document.containsKey("token") ? document.getDocument("token") : null,
        document.getDateTime("sentAt").getValue(),
        document.getDateTime("cut").getValue());
  }
}
