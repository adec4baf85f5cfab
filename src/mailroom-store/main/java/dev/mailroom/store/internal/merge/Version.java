package dev.mailroom.store.internal.merge;

import dev.mailroom.Message;
import dev.mailroom.Reject;
import dev.mailroom.outbox.spi.OutboxRecord;
import dev.mailroom.store.internal.bson.BsonToJson;
import dev.mailroom.store.internal.bson.FieldPaths;
import dev.mailroom.store.internal.bson.JsonToBson;
import dev.mailroom.store.internal.bson.Values;
import dev.mailroom.store.internal.merge.VersionParser.Parsed;
import dev.mailroom.store.spi.WriteVersion;
import java.time.Instant;
import java.util.Collections;
import java.util.EnumSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.regex.Pattern;
import org.bson.BsonDocument;
import org.bson.BsonInvalidOperationException;
import org.bson.BsonNull;
import org.bson.BsonValue;
import org.jspecify.annotations.Nullable;

/**
 * A message's position among all writes to a field. Two versions from version fields compare by
 * their values, which must be of one kind, and then by the time of sending. If either has no
 * version field, only the time of sending counts.
 *
 * @param adoptedFrom the version field that it was inferred from, if no write brought it
 */
public record Version(
    VersionKind kind,
    BsonValue value,
    SendOrder sent,
    boolean overrides,
    @Nullable String adoptedFrom)
    implements WriteVersion {
  /** The attribute by which a message replaces stored versions that would stop it. */
  public static final String OVERRIDE = "mailroom.override";

  private static final Pattern SEQUENCE = Pattern.compile("\\d{1,18}");

  public Version {
    value = kind == VersionKind.SENT ? sent.millis() : value;
  }

  private Version(VersionKind kind, BsonValue value, SendOrder sent, boolean overrides) {
    this(kind, value, sent, overrides, null);
  }

  static Version sent(SendOrder sent) {
    return new Version(VersionKind.SENT, BsonNull.VALUE, sent, false);
  }

  /** Returns the version that an outbox put on the message, or else its order of sending. */
  public static Version of(Message message) {
    Version version = carriedBy(message.attributes()).orElseGet(() -> sent(SendOrder.of(message)));
    return message.attributes().containsKey(OVERRIDE)
        ? new Version(version.kind, version.value, version.sent, true)
        : version;
  }

  /** Any sender can set these attributes, so a malformed one is ignored. */
  private static Optional<Version> carriedBy(Map<String, String> attributes) {
    String sequence = attributes.get(OutboxRecord.SEQUENCE);
    if (sequence != null && SEQUENCE.matcher(sequence).matches()) {
      return Optional.of(sent(new SendOrder(Long.parseLong(sequence), "", null)));
    }
    try {
      return Optional.ofNullable(attributes.get(OutboxRecord.VERSION))
          .map(text -> VersionFormat.read(JsonToBson.document(text)));
    } catch (Reject | BsonInvalidOperationException | IllegalArgumentException malformed) {
      return Optional.empty();
    }
  }

  /**
   * Returns this message's version with the value of its version field. Throws {@link Reject} if
   * the value has no order, because the time of sending is no substitute for it.
   */
  public Version fromField(String versionField, @Nullable BsonValue field, Message message) {
    // A document's sentAt can be the time of its insertion, long before its last update.
    Instant sentAt =
        message.isDocument()
            ? Instant.now()
            : Collections.max(List.of(message.sentAt(), message.arrivedAt()));
    Parsed parsed = VersionParser.parse(field, sentAt).orElse(null);
    if (parsed == null) {
      throw new Reject(
          "the route's result has no number, ISO 8601 time or sortable id for versionField \"%s\""
              .formatted(versionField));
    }
    SendOrder order = sent.micros() == SendOrder.UNKNOWN ? SendOrder.of(message) : sent;
    Version version = new Version(parsed.kind(), parsed.value(), order, overrides);
    if (version.isAhead(sentAt)) {
      throw new Reject(
          "the time at versionField \"%s\" is over a day after the message was sent"
              .formatted(versionField));
    }
    return version;
  }

  /** Returns the version in a stored document's own version field. It loses every tie. */
  static Optional<Version> statedBy(BsonDocument document, String versionField) {
    BsonValue field = FieldPaths.at(document, versionField);
    SendOrder unknown = new SendOrder(SendOrder.UNKNOWN, "", null);
    return VersionParser.parse(field, Instant.now())
        .map(parsed -> new Version(parsed.kind(), parsed.value(), unknown, false, versionField));
  }

  /** Returns whether the value is a time so far ahead that it would outrank every real version. */
  boolean isAhead(Instant now) {
    return kind == VersionKind.TIME
        && Values.toDouble(value) / 1000 > now.plus(VersionParser.MAX_AHEAD).getEpochSecond();
  }

  /** Returns whether it was inferred from another version field, and so may be another route's. */
  boolean isAdoptedFromOtherThan(String versionField) {
    return adoptedFrom != null && !adoptedFrom.equals(versionField);
  }

  /** Returns a version of only the time of sending, if that is known. */
  Optional<Version> asSendTime() {
    return sent.micros() == SendOrder.UNKNOWN ? Optional.empty() : Optional.of(sent(sent));
  }

  /** Returns a copy with the kind and value that the document states. */
  Version withValueOf(Version stated) {
    return new Version(stated.kind, stated.value, sent, overrides, stated.adoptedFrom);
  }

  /** Returns a copy that counts as a time from this version field, if its kind was ambiguous. */
  Version asTimeFrom(String versionField) {
    return kind == VersionKind.SENT_OR_TIME
        ? new Version(VersionKind.TIME, value, sent, overrides, versionField)
        : this;
  }

  /** Returns the version of a publication that follows this many others, so the later one wins. */
  public Version ofPublication(int earlier) {
    return earlier == 0 ? this : new Version(kind, value, sent.ofPublication(earlier), overrides);
  }

  /** Returns a copy whose time of sending is adjusted to follow a version that it has beaten. */
  Version following(Version earlier) {
    SendOrder later = sent.following(earlier.sent);
    return later.equals(sent) ? this : new Version(kind, value, later, overrides);
  }

  /** Returns whether it is known to come from a version field. Stored format 1 may not say. */
  public boolean isFromField() {
    return kind != VersionKind.SENT && kind != VersionKind.SENT_OR_TIME;
  }

  boolean isUndatedTimeEqualTo(Version other) {
    return kind == VersionKind.SENT_OR_TIME
        && other.kind == VersionKind.TIME
        && compareNumbers(other) == 0;
  }

  public boolean wasSentBefore(Version other) {
    return sent.compare(other.sent) < 0;
  }

  /** Returns whether both have the same value from a version field. */
  public boolean hasValueOf(Version stored) {
    return stored.isUndatedTimeEqualTo(this)
        || (isFromField() && stored.isFromField() && compareValues(stored).orElse(1) == 0);
  }

  /** Returns whether the order of the two follows from their version fields alone. */
  public boolean differsInValueFrom(Version other) {
    return compareValues(other).orElse(1) != 0;
  }

  /** Returns whether this is an override that takes the place of a version that would stop it. */
  public boolean replaces(Version stored) {
    return overrides
        && (!isComparableTo(stored)
            || (isBefore(stored) && stored.wasSentBefore(this) && !stored.overrides));
  }

  /** Returns whether its time of sending may be a version field's value, as in stored format 1. */
  public boolean mayBeUndated() {
    return kind == VersionKind.SENT_OR_TIME || adoptedFrom != null || sent.time().isEmpty();
  }

  public Version sentAs(SendOrder order) {
    return new Version(kind, value, order, overrides);
  }

  boolean isComparableTo(Version other) {
    return compareValues(other).isPresent();
  }

  /** Throws {@link Reject} if the two cannot be compared. */
  public boolean isBefore(Version stored) {
    OptionalInt order = compareValues(stored);
    if (order.isEmpty()) {
      throw new Reject(
          "its version is %s and the stored one is %s, so they have no order; if the stored one is wrong, redrive it with --override-version"
              .formatted(kind.describe(value), stored.kind.describe(stored.value)));
    }
    return order.getAsInt() == 0 ? wasSentBefore(stored) : order.getAsInt() < 0;
  }

  /** Compares as {@link #isBefore} does, but uses the order of sending instead of throwing. */
  public boolean precedes(Version other) {
    int order = compareValues(other).orElse(0);
    return order == 0 ? wasSentBefore(other) : order < 0;
  }

  /** Returns the later of the two versions, by {@link #precedes}. */
  Version orLater(@Nullable Version other) {
    return other != null && precedes(other) ? other : this;
  }

  /** Returns 0 where the time of sending decides, and empty for values on different scales. */
  private OptionalInt compareValues(Version other) {
    if (!isFromField() || !other.isFromField()) {
      boolean bothTimes =
          EnumSet.of(kind, other.kind)
              .equals(EnumSet.of(VersionKind.SENT_OR_TIME, VersionKind.TIME));
      return OptionalInt.of(bothTimes ? compareNumbers(other) : 0);
    }
    if (kind == VersionKind.ID && other.kind == VersionKind.ID) {
      return SortableIds.compare(text(), other.text());
    }
    if (kind == VersionKind.ID) {
      return SortableIds.compareWithNumber(text(), Values.decimal(other.value));
    }
    if (other.kind == VersionKind.ID) {
      return other.compareValues(this).stream().map(order -> -order).findFirst();
    }
    return admits(other) || other.admits(this)
        ? OptionalInt.of(compareNumbers(other))
        : OptionalInt.empty();
  }

  private boolean admits(Version other) {
    if (other.kind != VersionKind.NUMBER) {
      return kind == other.kind;
    }
    double number = Values.toDouble(other.value);
    // A default such as 0 or 1970, from another program or stored format 1, is before every time.
    boolean isPlaceholder =
        other.sent.micros() == SendOrder.UNKNOWN
            && (number <= 0 || (kind == VersionKind.TIME && number < VersionKind.EARLIEST_SECONDS));
    long micros = sent.micros();
    long sentAt = micros == SendOrder.UNKNOWN ? Instant.now().getEpochSecond() : micros / 1_000_000;
    return isPlaceholder || kind.admits(Values.toDouble(value), number, sentAt);
  }

  /** Compares the printed values, since a store or queue may return a double as a decimal. */
  private int compareNumbers(Version other) {
    return Values.decimal(value).compareTo(Values.decimal(other.value));
  }

  private String text() {
    return value.asString().getValue();
  }

  @Override
  public String toText() {
    return BsonToJson.text(VersionFormat.write(this));
  }
}
