package dev.mailroom.mongodb.internal;

import com.mongodb.client.model.ReplaceOptions;
import dev.mailroom.store.internal.bson.FieldPaths;
import java.time.Instant;
import java.util.List;
import org.bson.BsonArray;
import org.bson.BsonDateTime;
import org.bson.BsonDocument;
import org.bson.BsonInt32;
import org.bson.BsonObjectId;
import org.bson.BsonString;
import org.bson.BsonValue;

/** Builds the values and aggregation expressions that queries and updates use. */
public final class MongoExpressions {
  public static final ReplaceOptions UPSERT = new ReplaceOptions().upsert(true);

  private MongoExpressions() {}

  public static BsonDocument call(String operator, BsonValue... operands) {
    return new BsonDocument(operator, new BsonArray(List.of(operands)));
  }

  public static BsonDocument literal(BsonValue value) {
    return new BsonDocument("$literal", value);
  }

  public static BsonString field(String name) {
    return new BsonString("$" + name);
  }

  /** Returns the expression for a dotted path. As in a query, a numeric step can index an array. */
  public static BsonValue valueAt(String path) {
    BsonValue value = new BsonString("$$ROOT");
    for (String step : FieldPaths.steps(path)) {
      BsonValue next = new BsonString("$$parent." + step);
      if (FieldPaths.index(step) >= 0) {
        BsonString parent = new BsonString("$$parent");
        BsonValue element = call("$arrayElemAt", parent, new BsonInt32(FieldPaths.index(step)));
        next = call("$cond", call("$isArray", parent), element, next);
      }
      BsonDocument variables = new BsonDocument("parent", value);
      value = new BsonDocument("$let", new BsonDocument("vars", variables).append("in", next));
    }
    return value;
  }

  public static BsonDateTime date(Instant time) {
    return new BsonDateTime(time.toEpochMilli());
  }

  public static BsonDateTime now() {
    return date(Instant.now());
  }

  public static Instant timeOf(BsonObjectId id) {
    return Instant.ofEpochSecond(Integer.toUnsignedLong(id.getValue().getTimestamp()));
  }
}
