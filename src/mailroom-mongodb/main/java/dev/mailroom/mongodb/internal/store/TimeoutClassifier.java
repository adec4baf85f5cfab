package dev.mailroom.mongodb.internal.store;

import static dev.mailroom.mongodb.internal.MongoExpressions.UPSERT;
import static java.util.concurrent.TimeUnit.SECONDS;

import com.mongodb.MongoException;
import com.mongodb.client.model.Filters;
import dev.mailroom.Outage;
import dev.mailroom.mongodb.internal.MongoErrors;
import dev.mailroom.store.internal.bson.ObjectIds;
import java.util.function.Supplier;
import org.bson.BsonDocument;
import org.jspecify.annotations.Nullable;

/**
 * Tells a slow request from a server that is down. Both end in a timeout, and treating a slow
 * request as an outage would let one message pause its worker for good.
 */
record TimeoutClassifier(MongoSchema schema) {
  private static final long PROBE_SECONDS = 5;

  /** A router sends this command to every shard. */
  private static final BsonDocument ASK_ALL_SHARDS =
      BsonDocument.parse("{listDatabases: 1, nameOnly: true, authorizedDatabases: true}");

  /**
   * Runs the request, and retries it once after a timeout. A second timeout is the request's own
   * fault if a small write still succeeds and every shard answers.
   */
  <T> T run(String what, Supplier<T> request) {
    for (int timeOuts = 1; ; timeOuts++) {
      try {
        return request.get();
      } catch (Outage outage) {
        if (!isTimeOut(outage.getCause()) || !isUp()) {
          throw outage;
        }
        if (timeOuts == 2) {
          throw new IllegalStateException(
              what + " outlasted the store's timeout, though MongoDB is up");
        }
      }
    }
  }

  private boolean isUp() {
    var admin = schema.connection.otherDatabase("admin").withTimeout(PROBE_SECONDS, SECONDS);
    var probes = schema.leases.withTimeout(PROBE_SECONDS, SECONDS);
    try {
      admin.runCommand(ASK_ALL_SHARDS);
      probes.replaceOne(Filters.eq("probe"), new BsonDocument("nonce", ObjectIds.next()), UPSERT);
      return true;
    } catch (MongoException down) {
      return false;
    }
  }

  /** A timeout in the commit itself comes from waiting for replicas, which no message causes. */
  private static boolean isTimeOut(@Nullable Throwable error) {
    return error instanceof MongoException mongo
        && MongoErrors.isTimeOut(mongo)
        && !mongo.hasErrorLabel(MongoException.UNKNOWN_TRANSACTION_COMMIT_RESULT_LABEL);
  }
}
