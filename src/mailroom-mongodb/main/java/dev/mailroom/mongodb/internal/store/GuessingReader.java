package dev.mailroom.mongodb.internal.store;

import com.mongodb.client.ClientSession;
import com.mongodb.client.MongoCollection;
import com.mongodb.client.model.Filters;
import dev.mailroom.store.spi.Target;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.bson.BsonDocument;

/**
 * Reads a transaction's marks, guards and counters by their ids, or assumes that there are none.
 * That is safe because the transaction inserts each one that it took for absent and relies on, so a
 * wrong guess ends in a duplicate key.
 */
public final class GuessingReader {
  private final ClientSession session;
  private final boolean reads;
  private boolean foundAny;

  private GuessingReader(ClientSession session, boolean reads) {
    this.session = session;
    this.reads = reads;
  }

  public static GuessingReader reading(ClientSession session) {
    return new GuessingReader(session, true);
  }

  static GuessingReader assumingNone(ClientSession session) {
    return new GuessingReader(session, false);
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
