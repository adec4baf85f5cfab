package dev.mailroom.mongodb;

import com.mongodb.client.ClientSession;
import com.mongodb.client.MongoCollection;
import com.mongodb.client.model.Filters;
import dev.mailroom.store.Target;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.bson.BsonDocument;

/**
 * Reads a transaction's marks, guards and counters by their ids, or assumes that there are none.
 * That is safe because the transaction inserts each one that it took for absent and relies on, so a
 * wrong guess ends in a duplicate key.
 */
final class Finder {
  private final ClientSession session;
  private final boolean reads;
  private boolean foundAny;

  private Finder(ClientSession session, boolean reads) {
    this.session = session;
    this.reads = reads;
  }

  static Finder reading(ClientSession session) {
    return new Finder(session, true);
  }

  static Finder assumingNone(ClientSession session) {
    return new Finder(session, false);
  }

  List<BsonDocument> find(MongoCollection<BsonDocument> collection, Stream<String> wanted) {
    List<String> ids = reads ? wanted.toList() : List.of();
    if (ids.isEmpty()) {
      return List.of();
    }
    List<BsonDocument> found =
        collection
            .find(session, Filters.in(Target.ID, ids))
            .batchSize(ids.size() + 1)
            .into(new ArrayList<>());
    foundAny |= !found.isEmpty();
    return found;
  }

  boolean foundAny() {
    return foundAny;
  }
}
