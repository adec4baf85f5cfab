package dev.mailroom.mongodb.internal;

import com.mongodb.MongoException;
import com.mongodb.client.MongoDatabase;
import com.mongodb.client.model.Filters;
import dev.mailroom.Outage;
import org.bson.BsonBoolean;
import org.bson.BsonDocument;
import org.bson.BsonString;

/**
 * The kind and collation of a collection, as MongoDB lists them.
 *
 * @param kind the words for it in an error, such as "a view"
 * @param collation the default collation, which is empty if text is compared exactly
 */
public record CollectionInfo(String name, String kind, BsonDocument collation) {
  public static final String VIEW = "a view";
  private static final String PLAIN = "a plain collection";
  private static final BsonDocument NONE = new BsonDocument();

  /** A collection counts as plain if it does not exist yet, or the user may not list it. */
  public static CollectionInfo of(MongoDatabase database, String name) {
    BsonDocument found = null;
    try {
      found = database.listCollections(BsonDocument.class).filter(Filters.eq("name", name)).first();
    } catch (MongoException e) {
      if (MongoErrors.code(e) != MongoErrors.UNAUTHORIZED) {
        throw new Outage(MongoErrors.describe(e), e);
      }
    }
    BsonDocument options = found == null ? NONE : found.getDocument("options", NONE);
    return new CollectionInfo(name, kindOf(options), collationOf(options));
  }

  private static String kindOf(BsonDocument options) {
    if (options.containsKey("timeseries")) {
      return "a time series collection";
    }
    if (options.containsKey("viewOn")) {
      return VIEW;
    }
    return BsonBoolean.TRUE.equals(options.get("capped")) ? "a capped collection" : PLAIN;
  }

  /** Returns the collation in the options of a collection or an index. */
  public static BsonDocument collationOf(BsonDocument options) {
    BsonDocument collation = options.getDocument("collation", NONE);
    return new BsonString("simple").equals(collation.get("locale")) ? NONE : collation;
  }

  /** The other kinds lack transactions, snapshots or change streams. */
  public void checkIsPlain(String role) {
    if (!kind.equals(PLAIN)) {
      throw new Outage(
          "\"%s\" is %s, which cannot be %s; use a plain collection".formatted(name, kind, role));
    }
  }
}
