package dev.mailroom.store.internal.merge;

import dev.mailroom.Reject;
import org.bson.BsonDocument;
import org.jspecify.annotations.Nullable;

/**
 * The write that currently decides a field, or a document's last delete.
 *
 * <p>Writes with and without a version field can form a cycle: revision 3 is sent, then a write
 * without a version, then revision 2. No order fits those, so the write that closes the cycle is
 * rejected. Detecting that requires two of the losing writes, {@code rival} and {@code dropped}.
 *
 * @param rival the latest loser that had a version field if this write had none, or the reverse
 * @param dropped the last increment that lost by its version, though it was sent after this write
 */
record LastWrite(Version version, @Nullable Version rival, @Nullable Version dropped) {
  /** Returns the last write after a new write has beaten the earlier one, if any. */
  static LastWrite of(Version write, @Nullable LastWrite earlier) {
    return new LastWrite(write, null, null).afterBeating(earlier);
  }

  /** Returns whether the given write loses. Throws {@link Reject} if the two have no order. */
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

  /** Returns a copy that remembers having beaten this write. */
  LastWrite afterBeating(Version loser) {
    return new LastWrite(
        version.following(loser),
        loser.isFromField() == version.isFromField() ? rival : loser.orLater(rival),
        dropped);
  }

  /** Returns a copy that remembers having cancelled this increment. */
  LastWrite afterBeatingIncrement(Version loser) {
    LastWrite next = afterBeating(loser);
    boolean isLast =
        next.version.wasSentBefore(loser) && (dropped == null || dropped.wasSentBefore(loser));
    return isLast ? new LastWrite(next.version, next.rival, loser) : next;
  }

  /** Returns a copy that remembers having beaten another last write and all of its losers. */
  LastWrite afterBeating(@Nullable LastWrite loser) {
    if (loser == null) {
      return this;
    }
    LastWrite next = afterBeating(loser.version);
    next = loser.rival == null ? next : next.afterBeating(loser.rival);
    return loser.dropped == null ? next : next.afterBeatingIncrement(loser.dropped);
  }

  /** Keeps the latest write with a version field and the latest without. It never rejects. */
  LastWrite joinedBy(Version write) {
    boolean isSameSort = write.isFromField() == version.isFromField();
    Version own = isSameSort ? version.orLater(write) : version;
    Version other = isSameSort ? rival : write.orLater(rival);
    return other != null && own.precedes(other)
        ? new LastWrite(other, own, null)
        : new LastWrite(own, other, null);
  }

  /** Returns whether this write or its rival comes after both the delete and the delete's rival. */
  boolean outlastsAll(LastWrite delete) {
    return delete.allPrecede(version) || (rival != null && delete.allPrecede(rival));
  }

  private boolean allPrecede(Version write) {
    return version.precedes(write) && (rival == null || rival.precedes(write));
  }

  /** Returns whether this write or its rival comes after the given version. */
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
