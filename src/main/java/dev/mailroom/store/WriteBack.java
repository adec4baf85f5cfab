package dev.mailroom.store;

import java.util.ArrayDeque;
import java.util.Deque;
import java.util.HashMap;
import java.util.Map;
import org.bson.BsonArray;
import org.bson.BsonDocument;
import org.bson.BsonValue;
import org.jspecify.annotations.Nullable;

/**
 * Undoes what a trip through Java did to a document, by comparing what is written with what was
 * read. So a date does not turn into a string, and a nested field that the class lacks is not lost.
 */
final class WriteBack {
  private WriteBack() {}

  /**
   * The value to store, or null for none.
   *
   * @param asRead what writing it back unchanged would have given
   */
  static @Nullable BsonValue restore(
      BsonValue written, @Nullable BsonValue asRead, @Nullable BsonValue stored) {
    if (written.equals(asRead) && (stored != null || written.isNull())) {
      return stored;
    }
    if (asRead instanceof BsonDocument read
        && stored instanceof BsonDocument old
        && written.isDocument()) {
      BsonDocument merged = new BsonDocument();
      old.forEach(
          (name, value) -> {
            if (written.asDocument().containsKey(name) || !read.containsKey(name)) {
              merged.put(name, value);
            }
          });
      merged.putAll(restoreFields(written.asDocument(), read, old));
      return merged;
    }
    if (asRead instanceof BsonArray read
        && stored instanceof BsonArray old
        && written.isArray()
        && read.size() == old.size()) {
      return restoreElements(written.asArray(), read, old);
    }
    return written;
  }

  /** The written fields alone, each restored. */
  static BsonDocument restoreFields(
      BsonDocument written, BsonDocument asRead, BsonDocument stored) {
    BsonDocument fields = new BsonDocument();
    written.forEach(
        (name, value) -> {
          BsonValue restored = restore(value, asRead.get(name), stored.get(name));
          if (restored != null) {
            fields.put(name, restored);
          }
        });
    return fields;
  }

  /**
   * Elements move, so each is matched with an equal one. One that changed is taken as it is
   * written.
   */
  private static BsonArray restoreElements(BsonArray written, BsonArray asRead, BsonArray stored) {
    Map<BsonValue, Deque<BsonValue>> originals = new HashMap<>();
    for (int i = 0; i < asRead.size(); i++) {
      originals.computeIfAbsent(asRead.get(i), unused -> new ArrayDeque<>()).add(stored.get(i));
    }
    BsonArray elements = new BsonArray();
    for (BsonValue element : written) {
      Deque<BsonValue> equal = originals.get(element);
      elements.add((equal == null || equal.isEmpty()) ? element : equal.remove());
    }
    return elements;
  }
}
