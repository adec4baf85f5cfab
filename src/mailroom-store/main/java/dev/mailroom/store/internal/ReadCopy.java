package dev.mailroom.store.internal;

import com.fasterxml.jackson.databind.JsonNode;
import dev.mailroom.store.Changes;
import dev.mailroom.store.internal.bson.FieldPaths;
import dev.mailroom.store.spi.DocKey;
import java.util.IdentityHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.bson.BsonDocument;

/** A value that {@link Changes#get} returned. It tells an edited copy from a partial update. */
final class ReadCopy<T> {
  final Class<T> type;
  final T value;
  private final Set<String> names;

  /** The fields that each copy has had. A copy can be upserted, edited and upserted again. */
  private final IdentityHashMap<Object, Set<String>> namesSeen = new IdentityHashMap<>();

  /**
   * A unique String instance for the id field's name. A map that was copied from the value has this
   * very instance as a key, and a map that the iterator built from scratch does not.
   */
  private final String idName;

  ReadCopy(DocKey key, BsonDocument document, Class<T> type, BsonMapper mapper) {
    this.idName =
        String.valueOf(FieldPaths.steps(key.target().docIdFields().get(0)).get(0).toCharArray());
    BsonDocument handed = new BsonDocument();
    document.forEach((name, field) -> handed.put(name.equals(idName) ? idName : name, field));
    this.type = type;
    this.value = mapper.fromBson(handed, type);
    this.names = handed.keySet();
  }

  /**
   * Returns the fields that the iterator removed from this copy before it upserted the result.
   *
   * @param asRead the document that upserting the unchanged copy would have written
   */
  List<String> removedIn(Object upserted, BsonDocument written, BsonDocument asRead) {
    if (!isOriginOf(upserted)) {
      return List.of();
    }
    Set<String> had = namesSeen.computeIfAbsent(upserted, unused -> new LinkedHashSet<>(names));
    had.addAll(written.keySet());
    return had.stream()
        .filter(name -> asRead.containsKey(name) && !written.containsKey(name))
        .toList();
  }

  @SuppressWarnings("ReferenceEquality") // Only identity tells a copy from a look-alike.
  private boolean isOriginOf(Object upserted) {
    if (upserted == value) {
      return true;
    }
    if (upserted instanceof Map<?, ?> map) {
      return map.keySet().stream().anyMatch(name -> name == idName);
    }
    // A new instance of a class that omits its nulls may be a patch, so it removes nothing.
    return upserted instanceof JsonNode tree
        && tree.propertyStream().anyMatch(field -> field.getKey() == idName);
  }
}
