package dev.mailroom.mongodb.internal;

import com.mongodb.client.FindIterable;
import com.mongodb.client.MongoCollection;
import com.mongodb.client.MongoCursor;
import com.mongodb.client.cursor.TimeoutMode;
import dev.mailroom.store.internal.bson.Storable;
import dev.mailroom.store.spi.Target;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import org.bson.BsonDocument;
import org.bson.BsonInt32;
import org.bson.RawBsonDocument;

/** Reads the results of queries. */
public final class Cursors {
  private static final int SCAN_PAGE_BYTES = 256 * 1024;

  private Cursors() {}

  /** Returns the documents by their string ids, in one round trip if there are at most so many. */
  public static Map<String, BsonDocument> byId(FindIterable<BsonDocument> query, int expected) {
    Map<String, BsonDocument> found = new HashMap<>();
    query
        .batchSize(expected + 1)
        .forEach(one -> found.put(one.getString(Target.ID).getValue(), one));
    return found;
  }

  /** Hands over all of a collection's documents in small pages, in natural order. */
  public static void scan(
      MongoCollection<BsonDocument> collection, Consumer<List<BsonDocument>> pages) {
    MongoErrors.runOrOutage(
        () -> {
          try (MongoCursor<RawBsonDocument> cursor =
              collection
                  .find(RawBsonDocument.class)
                  .hint(new BsonDocument("$natural", new BsonInt32(1)))
                  .timeoutMode(TimeoutMode.ITERATION)
                  .batchSize(1000)
                  .cursor()) {
            while (cursor.hasNext()) {
              pages.accept(nextPage(cursor, SCAN_PAGE_BYTES));
            }
          }
        });
  }

  /** Decodes documents until the cursor ends or their size reaches the limit. */
  public static List<BsonDocument> nextPage(MongoCursor<RawBsonDocument> cursor, int maxBytes) {
    List<BsonDocument> page = new ArrayList<>();
    for (int bytes = 0; bytes < maxBytes && cursor.hasNext(); ) {
      RawBsonDocument next = cursor.next();
      bytes += Storable.size(next);
      page.add(Storable.decode(next));
    }
    return page;
  }
}
