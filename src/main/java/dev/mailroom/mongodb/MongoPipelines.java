package dev.mailroom.mongodb;

import com.mongodb.MongoCommandException;
import com.mongodb.MongoException;
import com.mongodb.client.MongoCursor;
import com.mongodb.client.MongoDatabase;
import dev.mailroom.Reject;
import dev.mailroom.Text;
import dev.mailroom.bson.Storable;
import dev.mailroom.pipeline.InvalidPipeline;
import dev.mailroom.pipeline.Pipeline;
import dev.mailroom.pipeline.PipelineServer;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Semaphore;
import org.bson.BsonArray;
import org.bson.BsonDocument;
import org.bson.RawBsonDocument;

/** Runs pipelines in MongoDB, one message in each request. */
final class MongoPipelines implements PipelineServer {
  private final MongoDatabase database;
  private final Slowness slowness;

  /** Leaves most of the client's connections to commits. */
  private final Semaphore requests = new Semaphore(16, true);

  MongoPipelines(MongoDatabase database, Slowness slowness) {
    this.slowness = slowness;
    this.database = database;
  }

  @Override
  public Pipeline prepare(List<BsonDocument> stages) {
    try {
      aggregate(new BsonArray(), stages);
    } catch (MongoException e) {
      if (e instanceof MongoCommandException refusal && !MongoErrors.isOutage(e)) {
        throw new InvalidPipeline("MongoDB refuses it: " + Text.oneLine(refusal.getErrorMessage()));
      }
      throw MongoErrors.translate(e);
    }
    return document -> run(document, stages);
  }

  private List<BsonDocument> run(BsonDocument document, List<BsonDocument> stages) {
    Storable.check(document);
    requests.acquireUninterruptibly();
    try {
      // Without $literal, MongoDB would take "$5.00" for a path and "$$NOW" for the time.
      BsonArray input = new BsonArray(List.of(new BsonDocument("$literal", document)));
      return slowness.blame(
          "the pipeline", () -> MongoErrors.translating(() -> aggregate(input, stages)));
    } finally {
      requests.release();
    }
  }

  private List<BsonDocument> aggregate(BsonArray input, List<BsonDocument> stages) {
    List<BsonDocument> pipeline = new ArrayList<>();
    pipeline.add(new BsonDocument("$documents", input));
    pipeline.addAll(stages);
    List<BsonDocument> results = new ArrayList<>();
    long bytes = 0;
    try (MongoCursor<RawBsonDocument> cursor =
        database.aggregate(pipeline, RawBsonDocument.class).cursor()) {
      while (cursor.hasNext()) {
        RawBsonDocument result = cursor.next();
        bytes += Storable.size(result);
        if (bytes > Storable.MOST_BYTES) {
          throw new Reject("the pipeline's results are larger than 16 MiB together");
        }
        results.add(Storable.decode(result));
      }
    }
    return results;
  }
}
