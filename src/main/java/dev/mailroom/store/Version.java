package dev.mailroom.store;

import dev.mailroom.Message;
import dev.mailroom.Reject;
import dev.mailroom.bson.BsonToJson;
import dev.mailroom.bson.JsonToBson;
import dev.mailroom.bson.Values;
import dev.mailroom.outbox.OutboxRecord;
import dev.mailroom.support.Digest;
import java.math.BigDecimal;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Pattern;
import org.bson.BsonDocument;
import org.bson.BsonInt64;
import org.bson.BsonInvalidOperationException;
import org.bson.BsonString;
import org.bson.BsonValue;
import org.jspecify.annotations.Nullable;

/**
 * A message's place in the order of all that write to a document.
 *
 * @param value a number, with times as milliseconds since 1970; or text, which follows all numbers
 * @param tie orders equal values: an ordered source's sequence, else a digest of the body
 * @param group stands for the ordered source's group, if the value is just the time of sending
 */
public record Version(BsonValue value, String tie, @Nullable String group) {
  /**
   * A source's clock may step back a little, so inside a group its sequence decides. A sequence may
   * start again when a queue is made anew, so further apart than this the time decides.
   */
  private static final long CLOCK_DOUBT_MILLIS = 60_000;

  private static final Pattern SEQUENCE = Pattern.compile("\\d{1,18}");

  /** The version of a message that has no version field: its outbox's, or else its source's. */
  public static Version of(Message message) {
    return carriedBy(message.attributes()).orElseGet(() -> fromSource(message));
  }

  /** Anyone can set these attributes, so what is not well formed is left aside. */
  private static Optional<Version> carriedBy(Map<String, String> attributes) {
    String sequence = attributes.getOrDefault(OutboxRecord.SEQUENCE, "");
    if (SEQUENCE.matcher(sequence).matches()) {
      return Optional.of(
          new Version(Scale.number(new BigDecimal(sequence).movePointLeft(3)), "", null));
    }
    try {
      return Optional.ofNullable(attributes.get(OutboxRecord.VERSION))
          .map(text -> fromBson(JsonToBson.document(text)))
          .filter(
              version ->
                  Values.isFinite(version.value)
                      || (version.value.isString() && version.group == null));
    } catch (Reject | BsonInvalidOperationException malformed) {
      return Optional.empty();
    }
  }

  /**
   * The version of a message's publication that has this many before it, so that the later one
   * wins.
   */
  Version ofPublication(int earlier) {
    return earlier == 0
        ? this
        : new Version(value, tie + "." + sortable(String.valueOf(earlier)), group);
  }

  /** The length in front makes the order of the text that of the number. */
  private static String sortable(String digits) {
    return (char) ('A' + digits.length()) + digits;
  }

  /** The form in which an outbox record carries it. */
  public String toText() {
    return BsonToJson.text(toBson());
  }

  private static Version fromSource(Message message) {
    BsonValue sent = new BsonInt64(message.sentAt().toEpochMilli());
    return message
        .position()
        .map(
            position ->
                new Version(
                    sent,
                    sortable(position.sequence().toString()),
                    position.group() == null
                        ? null
                        : shortDigest(message.topic(), position.group())))
        .orElseGet(() -> new Version(sent, shortDigest(message.body()), null));
  }

  /** The version that a version field gives the same message, if its value has an order. */
  public Optional<Version> withValue(@Nullable BsonValue field) {
    return Scale.place(field).map(ordered -> new Version(ordered, tie, null));
  }

  /** The version that a document from before Mailroom states itself. It loses every tie. */
  static Optional<Version> statedBy(@Nullable BsonValue field) {
    return Scale.place(field).map(ordered -> new Version(ordered, "", null));
  }

  boolean isBefore(@Nullable Version other) {
    return other != null && compare(other) < 0;
  }

  /** The later of this and the other. */
  Version orLater(@Nullable Version other) {
    return other != null && isBefore(other) ? other : this;
  }

  private int compare(Version other) {
    if (group != null
        && group.equals(other.group)
        && Math.abs(Values.decimal(value).longValue() - Values.decimal(other.value).longValue())
            <= CLOCK_DOUBT_MILLIS) {
      return tie.compareTo(other.tie);
    }
    int order;
    if (value.isString() && other.value.isString()) {
      order = Values.compareText(value.asString().getValue(), other.value.asString().getValue());
    } else if (value.isString() || other.value.isString()) {
      order = value.isString() ? 1 : -1;
    } else {
      // As written, since a store or a queue may give a double back as a decimal.
      order = Values.decimal(value).compareTo(Values.decimal(other.value));
    }
    return order != 0 ? order : tie.compareTo(other.tie);
  }

  BsonDocument toBson() {
    BsonDocument document = new BsonDocument("value", value).append("tie", new BsonString(tie));
    return group == null ? document : document.append("group", new BsonString(group));
  }

  static Version fromBson(BsonDocument document) {
    return new Version(
        document.get("value", new BsonInt64(Long.MIN_VALUE)),
        document.getString("tie").getValue(),
        document.containsKey("group") ? document.getString("group").getValue() : null);
  }

  private static String shortDigest(String... parts) {
    return Digest.of(parts).substring(0, 16);
  }
}
