package dev.mailroom.store.spi;

import static java.util.stream.Collectors.joining;

import dev.mailroom.Reject;
import dev.mailroom.internal.Digest;
import dev.mailroom.store.internal.bson.BsonToJson;
import dev.mailroom.store.internal.bson.FieldPaths;
import dev.mailroom.store.internal.bson.Payloads;
import dev.mailroom.store.internal.bson.Storable;
import dev.mailroom.store.internal.bson.Values;
import java.util.HexFormat;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.bson.BsonDocument;
import org.bson.BsonObjectId;
import org.bson.BsonString;
import org.bson.BsonValue;
import org.bson.types.ObjectId;
import org.jspecify.annotations.Nullable;

/** Identifies one target document. As in MongoDB, 7, 7L and 7.0 are one id, and "7" is another. */
public final class DocKey {
  private final Target target;
  private final BsonValue id;
  private final String identity;

  private DocKey(Target target, BsonValue id) {
    this.target = target;
    this.id = id;
    this.identity = identity(id);
  }

  /** Throws {@link Reject} if the value cannot identify a document. */
  public static DocKey of(Target target, @Nullable BsonValue id) {
    List<String> paths = target.docIdFields();
    List<BsonValue> values =
        (paths.size() > 1 && id != null && id.isArray())
            ? id.asArray()
            : id == null ? List.of() : List.of(id);
    String field = "docIdField \"" + target.docIdField() + "\"";
    if (id == null
        || values.size() != paths.size()
        || values.stream().anyMatch(BsonValue::isNull)) {
      String missing =
          paths.size() > 1
              ? "a value is missing for one of the fields of "
              : "there is no value for ";
      throw new Reject(missing + field);
    }
    Storable.check(id);
    if (!values.stream().allMatch(DocKey::canIdentify)) {
      throw new Reject(
          "the value for " + field + " is an array, a pattern or has a $ key, and cannot be an id");
    }
    return new DocKey(target, id);
  }

  /** Returns the key that a stored document has in this target, if any. */
  public static Optional<DocKey> in(BsonDocument document, Target target) {
    return Optional.ofNullable(target.idIn(document)).map(id -> new DocKey(target, id));
  }

  /** Returns a stored document's key by {@code _id}, whichever field this key uses. */
  public Optional<DocKey> byIdOf(BsonDocument document) {
    return in(document, Target.named(target.name()));
  }

  /** Returns this id as hex text if it is an ObjectId, or as an ObjectId if it is such text. */
  public Optional<DocKey> withOtherIdType() {
    BsonValue other = null;
    if (id.isObjectId()) {
      other = new BsonString(id.asObjectId().getValue().toHexString());
    } else if (id.isString() && ObjectId.isValid(id.asString().getValue())) {
      other = new BsonObjectId(new ObjectId(id.asString().getValue()));
    }
    return Optional.ofNullable(other).map(twin -> new DocKey(target, twin));
  }

  /** Returns the error for a missing key whose {@link #withOtherIdType} is stored. */
  public Reject otherIdTypeIsStored() {
    String advice =
        id.isString()
            ? "an ObjectId, and the id is its text; pass new ObjectId(id), or use $toObjectId in the pipeline"
            : "text, and the id is an ObjectId; pass id.toHexString(), or use $toString in the pipeline";
    return new Reject(
        "\"%s\" stores this \"%s\" as %s".formatted(target.name(), target.docIdField(), advice));
  }

  public boolean isIn(BsonDocument document) {
    return in(document, target).equals(Optional.of(this));
  }

  public Target target() {
    return target;
  }

  public BsonValue id() {
    return id;
  }

  /** Returns the value of each docIdField. */
  public Map<String, BsonValue> fields() {
    List<String> paths = target.docIdFields();
    Map<String, BsonValue> fields = new LinkedHashMap<>();
    for (int i = 0; i < paths.size(); i++) {
      fields.put(paths.get(i), paths.size() == 1 ? id : id.asArray().get(i));
    }
    return fields;
  }

  /** Sets a document's docIdFields to this id. */
  public void putInto(BsonDocument document) {
    fields().forEach((path, value) -> FieldPaths.putAt(document, path, value));
  }

  /** Returns the id as bare text, or a compound id as a JSON array. */
  public String text() {
    return BsonToJson.plain(id);
  }

  /** Returns short, plain text that is equal for equal keys. */
  public String digest() {
    return Digest.of(target.name(), target.docIdField(), identity);
  }

  /** Refuses values that a query would treat as an operator, or would match by their parts. */
  private static boolean canIdentify(BsonValue id) {
    if (id.isDocument()) {
      return id.asDocument().entrySet().stream().allMatch(DocKey::canBeInId);
    }
    return !id.isArray() && !id.isRegularExpression();
  }

  private static boolean canBeInId(Map.Entry<String, BsonValue> field) {
    return !field.getKey().startsWith("$")
        && (!field.getValue().isDocument() || canIdentify(field.getValue()));
  }

  /** Stored digests are made from this text, so it must not change. */
  private static String identity(BsonValue value) {
    if (Values.isFinite(value)) {
      return "n" + Values.exact(value).stripTrailingZeros();
    }
    return switch (value.getBsonType()) {
      case STRING -> quoted(value.asString().getValue());
      case ARRAY -> value.asArray().stream().map(DocKey::identity).collect(joining(",", "[", "]"));
      case DOCUMENT ->
          value.asDocument().entrySet().stream()
              .map(field -> quoted(field.getKey()) + identity(field.getValue()))
              .collect(joining(",", "{", "}"));
      default -> "b" + HexFormat.of().formatHex(Payloads.bytes(new BsonDocument("", value)));
    };
  }

  private static String quoted(String text) {
    return "s" + text.length() + ":" + text;
  }

  @Override
  public boolean equals(@Nullable Object other) {
    return other instanceof DocKey key
        && identity.equals(key.identity)
        && target.equals(key.target);
  }

  @Override
  public int hashCode() {
    return 31 * target.hashCode() + identity.hashCode();
  }
}
