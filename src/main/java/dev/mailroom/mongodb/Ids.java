package dev.mailroom.mongodb;

import com.mongodb.client.model.Filters;
import dev.mailroom.store.DocKey;
import dev.mailroom.store.Target;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.bson.BsonDocument;
import org.bson.conversions.Bson;

/**
 * The query for documents of one target by their ids. Each value is an operand, never an operator.
 */
final class Ids {
  private Ids() {}

  /** It also finds each key's {@link DocKey#twin}. */
  static Bson withTwins(Target target, List<DocKey> keys) {
    if (target.docIdFields().size() == 1) {
      return Filters.in(
          target.docIdField(),
          keys.stream()
              .flatMap(key -> Stream.concat(Stream.of(key), key.twin().stream()))
              .map(DocKey::id)
              .toList());
    }
    return Filters.or(keys.stream().map(Ids::filter).toList());
  }

  static void checkHasNoTwin(DocKey key, Map<DocKey, BsonDocument> found) {
    if (!found.containsKey(key) && key.twin().filter(found::containsKey).isPresent()) {
      throw key.twinIsStored();
    }
  }

  private static Bson filter(DocKey key) {
    BsonDocument filter = new BsonDocument();
    key.fields().forEach((path, value) -> filter.put(path, new BsonDocument("$eq", value)));
    return filter;
  }
}
