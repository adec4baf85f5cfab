package dev.mailroom.mongodb.internal.store;

import com.mongodb.client.MongoCollection;
import com.mongodb.client.model.IndexModel;
import com.mongodb.client.model.IndexOptions;
import com.mongodb.client.model.Indexes;
import dev.mailroom.mongodb.internal.CollectionInfo;
import dev.mailroom.mongodb.internal.MongoExpressions;
import dev.mailroom.store.spi.Target;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import org.bson.BsonArray;
import org.bson.BsonBinary;
import org.bson.BsonBoolean;
import org.bson.BsonDocument;
import org.bson.BsonDouble;
import org.bson.BsonObjectId;
import org.bson.BsonString;
import org.bson.BsonTimestamp;
import org.bson.BsonValue;
import org.bson.types.ObjectId;

/** A unique index of a target, as MongoDB lists it. */
record UniqueIndex(BsonDocument spec) {
  private static final String PREFIX = "mailroom_";

  /**
   * The least value of each type that an id can have. A range matches only values of its own type,
   * so together these ranges exclude null, and MongoDB still uses the index to find one id.
   */
  private static final List<BsonValue> MIN_IDS =
      List.of(
          new BsonDouble(Double.NEGATIVE_INFINITY),
          new BsonString(""),
          new BsonDocument(),
          new BsonBinary(new byte[0]),
          new BsonObjectId(new ObjectId(new byte[12])),
          BsonBoolean.FALSE,
          // Python's driver cannot list an index that names an earlier date.
          MongoExpressions.date(Instant.parse("0001-01-01T00:00:00Z")),
          new BsonTimestamp(0));

  /** Lists a collection's unique indexes, including those that are still being built. */
  static List<UniqueIndex> of(MongoCollection<BsonDocument> collection) {
    return collection.listIndexes(BsonDocument.class).into(new ArrayList<>()).stream()
        .filter(spec -> BsonBoolean.TRUE.equals(spec.get("unique")))
        .map(UniqueIndex::new)
        .toList();
  }

  /** Returns the index that Mailroom creates. It is partial, as a document may have no id. */
  static IndexModel modelFor(Target target) {
    return new IndexModel(
        Indexes.ascending(target.docIdFields()),
        new IndexOptions()
            .name(PREFIX + target.docIdField())
            .unique(true)
            .collation(IdLookup.EXACT)
            .partialFilterExpression(hasId(target)));
  }

  /** Returns the filter for the documents that have an id. */
  static BsonDocument hasId(Target target) {
    BsonArray each = new BsonArray();
    for (String path : target.docIdFields()) {
      BsonArray anyType = new BsonArray();
      MIN_IDS.forEach(
          least -> anyType.add(new BsonDocument(path, new BsonDocument("$gte", least))));
      each.add(new BsonDocument("$or", anyType));
    }
    return new BsonDocument("$and", each);
  }

  String name() {
    return spec.getString("name").getValue();
  }

  boolean isOwn() {
    return name().startsWith(PREFIX);
  }

  BsonDocument collation() {
    return CollectionInfo.collationOf(spec);
  }

  boolean isHidden() {
    return BsonBoolean.TRUE.equals(spec.get("hidden"));
  }

  /** Returns the target whose ids this index keeps unique, with the fields in the index's order. */
  Optional<Target> target(String collection) {
    try {
      return Optional.of(new Target(collection, fields())).filter(this::covers);
    } catch (IllegalArgumentException cannotBeADocIdField) {
      return Optional.empty();
    }
  }

  boolean hasFieldsOf(Target target) {
    return spec.getDocument("key").keySet().equals(Set.copyOf(target.docIdFields()));
  }

  private List<String> fields() {
    return List.copyOf(spec.getDocument("key").keySet());
  }

  /** Returns whether the index holds every document that has an id in this target. */
  boolean covers(Target target) {
    if (!hasFieldsOf(target)) {
      return false;
    }
    BsonDocument exists = new BsonDocument();
    fields().forEach(path -> exists.put(path, new BsonDocument("$exists", BsonBoolean.TRUE)));
    BsonDocument filter = spec.getDocument("partialFilterExpression", exists);
    return filter.equals(exists) || filter.equals(hasId(new Target(target.name(), fields())));
  }
}
