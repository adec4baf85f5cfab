package dev.mailroom.store.internal.merge;

import dev.mailroom.store.internal.bson.BsonToJson;
import dev.mailroom.store.internal.bson.Values;
import dev.mailroom.store.spi.Target;
import java.time.Instant;
import java.util.List;
import java.util.stream.Stream;
import org.bson.BsonDocument;
import org.bson.BsonValue;
import org.jspecify.annotations.Nullable;

/**
 * A field of a target document, and its last change as far as the bookkeeping records it.
 *
 * @param value its value as JSON, or null if it has been removed
 * @param setAt when the message that last set or removed it was sent, if that is known
 * @param version the value of that message's version field, if it had one
 * @param incrementedAt when the last message that has incremented it since was sent
 */
public record FieldChange(
    String name,
    @Nullable String value,
    @Nullable Instant setAt,
    @Nullable String version,
    @Nullable Instant incrementedAt) {
  /** Describes each field that a stored document has or is known to have had. */
  public static List<FieldChange> of(BsonDocument stored) {
    Bookkeeping kept =
        stored.get(Bookkeeping.FIELD) instanceof BsonDocument own
            ? Bookkeeping.fromBson(own)
            : new Bookkeeping();
    BsonDocument fields = Bookkeeping.without(stored);
    return Stream.concat(
            fields.keySet().stream(),
            kept.fields.keySet().stream().filter(name -> !name.equals(Target.ID)))
        .distinct()
        .map(name -> of(name, fields.get(name), kept.of(name)))
        .toList();
  }

  private static FieldChange of(String name, @Nullable BsonValue value, FieldHistory history) {
    Version set = history.set() == null ? null : history.set().version();
    return new FieldChange(
        name,
        value == null ? null : BsonToJson.tree(value).toString(),
        set == null ? null : sentAt(set),
        set == null || !set.isFromField() ? null : describe(set),
        history.increments().isEmpty() ? null : sentAt(history.lastIncrement()));
  }

  private static @Nullable Instant sentAt(Version version) {
    long micros = version.sent().micros();
    return micros == SendOrder.UNKNOWN ? null : Instant.ofEpochMilli(micros / 1000);
  }

  private static String describe(Version version) {
    return version.kind() == VersionKind.TIME
        ? Instant.ofEpochMilli(Values.decimal(version.value()).longValue()).toString()
        : BsonToJson.plain(version.value());
  }
}
