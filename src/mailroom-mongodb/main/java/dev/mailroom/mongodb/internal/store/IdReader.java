package dev.mailroom.mongodb.internal.store;

import com.mongodb.client.ClientSession;
import com.mongodb.client.MongoCollection;
import com.mongodb.client.model.Filters;
import dev.mailroom.mongodb.internal.Cursors;
import dev.mailroom.store.spi.Target;
import java.util.Collection;
import java.util.Map;
import org.bson.BsonDocument;

/**
 * Reads a transaction's marks, guards and counters by their ids, or skips the reads and reports
 * none. Skipping is safe because the transaction inserts each of them that it relies on being
 * absent, so one that does exist causes a duplicate key.
 */
public final class IdReader {
  private final boolean skips;
  private boolean foundAny;

  public IdReader(boolean skips) {
    this.skips = skips;
  }

  Map<String, BsonDocument> find(
      MongoCollection<BsonDocument> collection, ClientSession session, Collection<String> ids) {
    if (skips || ids.isEmpty()) {
      return Map.of();
    }
    var found = Cursors.byId(collection.find(session, Filters.in(Target.ID, ids)), ids.size());
    foundAny |= !found.isEmpty();
    return found;
  }

  boolean foundAny() {
    return foundAny;
  }
}
