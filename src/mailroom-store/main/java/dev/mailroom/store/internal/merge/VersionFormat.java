package dev.mailroom.store.internal.merge;

import dev.mailroom.store.internal.bson.Values;
import java.time.Instant;
import java.util.Locale;
import org.bson.BsonBoolean;
import org.bson.BsonDocument;
import org.bson.BsonInt64;
import org.bson.BsonNull;
import org.bson.BsonString;
import org.bson.BsonValue;
import org.jspecify.annotations.Nullable;

/** The stored form of a version, which is also the one that an outbox record carries. */
public final class VersionFormat {
  private VersionFormat() {}

  public static BsonDocument write(Version version) {
    VersionKind kind = version.kind();
    SendOrder sent = version.sent();
    BsonDocument document =
        new BsonDocument("value", version.value()).append("tie", new BsonString(sent.tie()));
    if (kind != VersionKind.SENT_OR_TIME) {
      document.put("kind", new BsonString(kind.name().toLowerCase(Locale.ROOT)));
    }
    if (version.isFromField() && sent.micros() != SendOrder.UNKNOWN) {
      document.put("sent", new BsonInt64(sent.micros()));
    }
    if (sent.group() != null) {
      document.put(groupField(kind), new BsonString(sent.group()));
    }
    if (version.adoptedFrom() != null) {
      document.put("adoptedFrom", new BsonString(version.adoptedFrom()));
    }
    return version.overrides() ? document.append("overrides", BsonBoolean.TRUE) : document;
  }

  public static Version read(BsonDocument document) {
    BsonValue value = document.get("value", BsonNull.VALUE);
    VersionKind kind =
        document.containsKey("kind")
            ? VersionKind.valueOf(document.getString("kind").getValue().toUpperCase(Locale.ROOT))
            : kindInFormat1(document, value);
    if (kind == VersionKind.ID ? !value.isString() : !Values.isFinite(value)) {
      throw new IllegalArgumentException("a version's value does not fit its kind");
    }
    long micros =
        kind == VersionKind.SENT || kind == VersionKind.SENT_OR_TIME
            ? SendOrder.microsOf(value)
            : document.getNumber("sent", new BsonInt64(SendOrder.UNKNOWN)).longValue();
    SendOrder sent =
        new SendOrder(
            micros, document.getString("tie").getValue(), text(document, groupField(kind)));
    return new Version(
        kind, value, sent, document.containsKey("overrides"), text(document, "adoptedFrom"));
  }

  static @Nullable Version readField(BsonDocument document, String name) {
    return document.containsKey(name) ? read(document.getDocument(name)) : null;
  }

  private static @Nullable String text(BsonDocument document, String name) {
    return document.containsKey(name) ? document.getString(name).getValue() : null;
  }

  private static VersionKind kindInFormat1(BsonDocument document, BsonValue value) {
    if (!Values.isFinite(value)) {
      return VersionKind.ID;
    }
    if (document.containsKey("group")) {
      return VersionKind.SENT;
    }
    VersionKind kind = VersionParser.fromNumber(value, Instant.now()).kind();
    return kind == VersionKind.TIME ? VersionKind.SENT_OR_TIME : kind;
  }

  /** In stored format 1, {@code group} also says that the value is a time of sending. */
  private static String groupField(VersionKind kind) {
    return kind == VersionKind.SENT ? "group" : "sentGroup";
  }
}
