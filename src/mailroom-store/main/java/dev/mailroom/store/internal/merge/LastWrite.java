package dev.mailroom.store.internal.merge;

import dev.mailroom.Reject;
import java.util.Objects;
import java.util.stream.Stream;
import org.bson.BsonDocument;
import org.jspecify.annotations.Nullable;

/**
 * The version that holds a field, or a document's last delete.
 *
 * <p>Writes with and without a version field can form a circle: revision 3 is sent, then a write
 * without a version, then revision 2. No order fits those, so the one that closes the circle is
 * rejected. Seeing that takes two of the writes that have lost.
 *
 * @param rival the latest loser among those that differ from the winner in whether they had a
 *     version field
 * @param dropped the last increment that lost by its version, though it was sent after the winner
 */
record LastWrite(Version version, @Nullable Version rival, @Nullable Version dropped) {
  /** The winner once a write has beaten the earlier one, if any. */
  static LastWrite of(Version write, @Nullable LastWrite earlier) {
    return new LastWrite(write, null, null).over(earlier);
  }

  /** Whether a write loses to it. Throws {@link Reject} if the two have no order. */
  boolean beats(Version write) {
    if (write.isBefore(version)) {
      return true;
    }
    if ((rival != null && write.isBefore(rival)) || (dropped != null && write.isBefore(dropped))) {
      throw contradiction();
    }
    return false;
  }

  static Reject contradiction() {
    return new Reject(
        "writes with and without a versionField meet here, and their versions contradict the order of their sending; if this one should win, redrive it with --override-version");
  }

  /** The same winner, after it has beaten this write. */
  LastWrite over(Version loser) {
    return new LastWrite(
        version.following(loser),
        loser.isFromField() == version.isFromField() ? rival : loser.orLater(rival),
        dropped);
  }

  /** The same winner, after it has made an increment void. */
  LastWrite overIncrement(Version loser) {
    LastWrite next = over(loser);
    boolean isLast =
        next.version.wasSentBefore(loser) && (dropped == null || dropped.wasSentBefore(loser));
    return isLast ? new LastWrite(next.version, next.rival, loser) : next;
  }

  /** The same winner, after it has beaten another and all that that one had. */
  LastWrite over(@Nullable LastWrite loser) {
    if (loser == null) {
      return this;
    }
    LastWrite next =
        loser.rival == null ? over(loser.version) : over(loser.version).over(loser.rival);
    return loser.dropped == null ? next : next.overIncrement(loser.dropped);
  }

  /**
   * The latest with a version field and the latest without, as winner and rival. It rejects
   * nothing.
   */
  LastWrite joinedBy(Version write) {
    boolean isLikeWinner = write.isFromField() == version.isFromField();
    Version own = isLikeWinner ? version.orLater(write) : version;
    Version other = isLikeWinner ? rival : write.orLater(rival);
    return other != null && own.precedes(other)
        ? new LastWrite(other, own, null)
        : new LastWrite(own, other, null);
  }

  /** Whether the winner or its rival comes after all that the other knows. */
  boolean outlastsAll(LastWrite delete) {
    return Stream.of(version, rival)
        .filter(Objects::nonNull)
        .anyMatch(
            write ->
                delete.version.precedes(write)
                    && (delete.rival == null || delete.rival.precedes(write)));
  }

  /** Whether the winner or its rival comes after this version. */
  boolean outlasts(Version delete) {
    return delete.precedes(version) || (rival != null && delete.precedes(rival));
  }

  BsonDocument toBson() {
    BsonDocument document = VersionFormat.write(version);
    if (rival != null) {
      document.put("rival", VersionFormat.write(rival));
    }
    return dropped == null ? document : document.append("dropped", VersionFormat.write(dropped));
  }

  static LastWrite fromBson(BsonDocument document) {
    Version rival = VersionFormat.readField(document, "rival");
    Version dropped = VersionFormat.readField(document, "dropped");
    return new LastWrite(VersionFormat.read(document), rival, dropped);
  }
}
