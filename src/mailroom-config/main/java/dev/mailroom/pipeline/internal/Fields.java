package dev.mailroom.pipeline.internal;

import dev.mailroom.store.internal.bson.FieldPaths;
import dev.mailroom.store.internal.bson.Values;
import java.util.List;
import org.bson.BsonDocument;
import org.bson.BsonValue;

/** Builds the documents that stages give, without changing those that they got. */
public final class Fields {
  private Fields() {}

  /** Sets a field, or removes it for a missing value. */
  public static void set(BsonDocument document, String name, BsonValue value) {
    if (Types.isMissing(value)) {
      document.remove(name);
    } else {
      document.put(name, value);
    }
  }

  /** A copy with a value at a path, in which the documents on the way are copied or made. */
  public static BsonDocument with(BsonDocument document, List<String> path, BsonValue value) {
    BsonDocument copy = Values.copyOf(document);
    FieldPaths.put(copy, path, Types.isMissing(value) ? null : value);
    return copy;
  }
}
