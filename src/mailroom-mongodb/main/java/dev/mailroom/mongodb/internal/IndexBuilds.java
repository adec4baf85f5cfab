package dev.mailroom.mongodb.internal;

import com.mongodb.client.MongoCollection;
import com.mongodb.client.model.IndexModel;
import com.mongodb.client.model.IndexOptions;
import com.mongodb.client.model.Indexes;
import dev.mailroom.internal.LogContext;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.TimeUnit;
import org.bson.BsonDocument;

/** Creates indexes without a timeout, because a build over a large collection can be slow. */
public final class IndexBuilds {
  private static final long QUIET_SECONDS = 5;

  private IndexBuilds() {}

  /** Returns once the indexes are ready, even if another process started the build. */
  public static void create(MongoCollection<BsonDocument> collection, IndexModel... indexes) {
    // This request has the usual timeout, so a server that hangs is not mistaken for a slow build.
    collection.listIndexes().first();
    Executor later =
        CompletableFuture.delayedExecutor(QUIET_SECONDS, TimeUnit.SECONDS, Runnable::run);
    CompletableFuture<Void> notice = CompletableFuture.runAsync(() -> logWait(collection), later);
    try {
      collection.withTimeout(0, TimeUnit.SECONDS).createIndexes(List.of(indexes));
    } finally {
      notice.cancel(false);
    }
  }

  public static void logWait(MongoCollection<BsonDocument> collection) {
    String name = collection.getNamespace().getCollectionName();
    LogContext.LOG.info("waiting for MongoDB to build an index of {}", name);
  }

  public static IndexModel index(String field, IndexOptions options) {
    return new IndexModel(Indexes.ascending(field), options);
  }
}
