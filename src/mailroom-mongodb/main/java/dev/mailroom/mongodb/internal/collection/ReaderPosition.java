package dev.mailroom.mongodb.internal.collection;

import dev.mailroom.mongodb.StartFrom;
import org.bson.BsonDateTime;
import org.bson.BsonDocument;
import org.bson.BsonString;
import org.bson.BsonTimestamp;
import org.jspecify.annotations.Nullable;

/**
 * How far a channel's reader has got.
 *
 * @param scan the pass over the collection that must end before its changes are read
 * @param from where the changes start, until there is a token
 * @param sentAt the latest time that a version was given, so that none goes back
 * @param cut the time of {@code startFrom}, in milliseconds
 */
record ReaderPosition(
    Scan scan, BsonTimestamp from, @Nullable BsonDocument token, long sentAt, long cut) {
  /** What a pass does with a document that the channel has not seen. */
  enum Scan {
    NONE,
    /** Takes it, with the time of its ObjectId. */
    BACKLOG,
    /** Notes it as done, so that a later pass leaves it. The changes bring what is new. */
    BASELINE,
    /** As the changes since the cut are gone, takes it unless its ObjectId is older. */
    SINCE_CUT,
    /** Takes it as new, since changes were missed. */
    AGAIN
  }

  /** The start of a new channel, by the server's answer to {@code hello}. */
  static ReaderPosition first(StartFrom start, BsonDocument hello) {
    if (start.time().isPresent()) {
      long cut = start.time().get().toEpochMilli();
      return new ReaderPosition(
          Scan.BASELINE, new BsonTimestamp((int) (cut / 1000), 0), null, cut, cut);
    }
    Scan scan = start.equals(StartFrom.NOW) ? Scan.BASELINE : Scan.BACKLOG;
    return new ReaderPosition(scan, next(hello), null, clock(hello), clock(hello) / 1000 * 1000);
  }

  /** Starts again from the present, when the changes since this position cannot be had. */
  ReaderPosition afterLoss(BsonDocument hello) {
    Scan next =
        switch (scan) {
          case NONE -> Scan.AGAIN;
          case BASELINE -> Scan.SINCE_CUT;
          default -> scan;
        };
    return new ReaderPosition(next, next(hello), null, Math.max(sentAt, clock(hello)), cut);
  }

  /** Cluster times and ObjectIds tell only the second. */
  long secondOfCut() {
    return cut / 1000 * 1000;
  }

  /** Whether a change is from the second in which the changes start, but before the cut. */
  boolean isJustBeforeTheCut(BsonTimestamp clusterTime, long wallTime) {
    return clusterTime.getTime() == cut / 1000 && wallTime >= secondOfCut() && wallTime < cut;
  }

  ReaderPosition scanned() {
    return new ReaderPosition(Scan.NONE, from, token, sentAt, cut);
  }

  ReaderPosition at(@Nullable BsonDocument newToken, long newSentAt) {
    return new ReaderPosition(scan, from, newToken == null ? token : newToken, newSentAt, cut);
  }

  static long clock(BsonDocument hello) {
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
            .append("cut", new BsonDateTime(cut));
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
