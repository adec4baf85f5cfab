package dev.mailroom.mongodb.internal.store;

import com.mongodb.MongoCommandException;
import com.mongodb.MongoException;
import com.mongodb.MongoServerException;
import com.mongodb.client.MongoCursor;
import dev.mailroom.Reject;
import dev.mailroom.internal.Text;
import dev.mailroom.mongodb.internal.Database;
import dev.mailroom.mongodb.internal.MongoErrors;
import dev.mailroom.mongodb.internal.MongoExpressions;
import dev.mailroom.store.internal.bson.Storable;
import dev.mailroom.store.internal.commit.Batcher;
import dev.mailroom.store.internal.commit.Batcher.Call;
import dev.mailroom.store.spi.InvalidPipeline;
import dev.mailroom.store.spi.Pipeline;
import dev.mailroom.store.spi.PipelineServer;
import dev.mailroom.store.spi.ServerVersion;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.Executor;
import java.util.concurrent.Semaphore;
import java.util.regex.Pattern;
import org.bson.BsonArray;
import org.bson.BsonDocument;
import org.bson.BsonInt32;
import org.bson.BsonValue;
import org.bson.RawBsonDocument;

/**
 * Runs pipelines in MongoDB. Concurrent messages share a request, in which each runs through the
 * pipeline separately. If that request fails, each message is retried in a request of its own.
 */
public final class MongoPipelines implements PipelineServer {
  private static final int WIRE_VERSION_OF_7_0 = 21;
  private static final int WIRE_VERSION_OF_8_0 = 25;
  private static final int BATCH_SIZE = 100;

  /** Inside a {@code $lookup}, these operators are evaluated once per batch or are not allowed. */
  private static final Pattern UNSAFE_IN_A_BATCH =
      Pattern.compile("\"\\$(sample|rand|sampleRate|function|accumulator|where)\"");

  private final Database connection;
  private final TimeoutClassifier timeouts;
  private final Executor executor;

  /** Leaves most of the client's connections to commits. */
  private final Semaphore singleRequests = new Semaphore(16, true);

  public MongoPipelines(MongoSchema schema, Executor executor) {
    this.connection = schema.connection;
    this.timeouts = new TimeoutClassifier(schema);
    this.executor = executor;
  }

  @Override
  public ServerVersion version() {
    int wire = connection.checkServer();
    if (wire < WIRE_VERSION_OF_8_0) {
      return wire < WIRE_VERSION_OF_7_0 ? ServerVersion.BEFORE_7_0 : ServerVersion.BEFORE_8_0;
    }
    return wire == WIRE_VERSION_OF_8_0 ? ServerVersion.V8_0 : ServerVersion.AFTER_8_0;
  }

  @Override
  public Pipeline prepare(List<BsonDocument> stages) {
    try {
      aggregate(List.of(), stages);
    } catch (MongoException e) {
      if (e instanceof MongoCommandException refusal && !MongoErrors.isOutage(e)) {
        throw new InvalidPipeline("MongoDB refuses it: " + Text.oneLine(refusal.getErrorMessage()));
      }
      throw MongoErrors.translate(e);
    }
    boolean batched =
        stages.stream().noneMatch(stage -> UNSAFE_IN_A_BATCH.matcher(stage.toJson()).find());
    Batcher<BsonDocument, Optional<List<BsonDocument>>> batcher =
        new Batcher<>(BATCH_SIZE, executor, calls -> runTogether(calls, stages));
    return document -> {
      Storable.check(document);
      return (batched ? batcher.call(document) : Optional.<List<BsonDocument>>empty())
          .orElseGet(() -> runAlone(document, stages));
    };
  }

  /** Answers each call with its results, or with empty if it must run alone. */
  private void runTogether(
      List<Call<BsonDocument, Optional<List<BsonDocument>>>> calls, List<BsonDocument> stages) {
    try {
      if (calls.size() > 1) {
        List<BsonDocument> inputs = new ArrayList<>();
        for (Call<BsonDocument, ?> call : calls) {
          BsonInt32 index = new BsonInt32(inputs.size());
          inputs.add(new BsonDocument("call", index).append("message", call.input()));
        }
        for (BsonDocument row : aggregate(inputs, forEachMessage(stages))) {
          List<BsonDocument> results =
              row.getArray("results").stream().map(BsonValue::asDocument).toList();
          calls.get(row.getInt32("call").getValue()).answer().complete(Optional.of(results));
        }
      }
    } catch (RuntimeException oneMessageMayBeToBlame) {
      // Each message now runs alone, so only the one that caused the error fails.
    }
    calls.forEach(call -> call.answer().complete(Optional.empty()));
  }

  /** Wraps the stages in a {@code $lookup}, so that each message runs through them on its own. */
  private static List<BsonDocument> forEachMessage(List<BsonDocument> stages) {
    BsonDocument lookup = BsonDocument.parse("{let: {mailroomMessage: '$message'}, as: 'results'}");
    BsonArray pipeline = BsonArray.parse("[{$documents: ['$$mailroomMessage']}]");
    pipeline.addAll(stages);
    lookup.put("pipeline", pipeline);
    return List.of(new BsonDocument("$lookup", lookup), BsonDocument.parse("{$unset: 'message'}"));
  }

  private List<BsonDocument> runAlone(BsonDocument document, List<BsonDocument> stages) {
    singleRequests.acquireUninterruptibly();
    try {
      return timeouts.run("the pipeline", () -> aggregateOrOutage(document, stages));
    } finally {
      singleRequests.release();
    }
  }

  /** Error codes are too many to list, so a message is at fault if an empty input succeeds. */
  private List<BsonDocument> aggregateOrOutage(BsonDocument document, List<BsonDocument> stages) {
    try {
      return aggregate(List.of(document), stages);
    } catch (MongoException e) {
      if (MongoErrors.isOutage(e) || !(e instanceof MongoServerException)) {
        throw MongoErrors.translate(e);
      }
      MongoErrors.orOutage(() -> aggregate(List.of(), stages));
      throw e;
    }
  }

  private List<BsonDocument> aggregate(List<BsonDocument> input, List<BsonDocument> stages) {
    List<BsonDocument> pipeline = new ArrayList<>();
    // Without $literal, MongoDB would take "$5.00" for a path and "$$NOW" for the time.
    pipeline.add(new BsonDocument("$documents", MongoExpressions.literal(new BsonArray(input))));
    pipeline.addAll(stages);
    List<BsonDocument> results = new ArrayList<>();
    long bytes = 0;
    try (MongoCursor<RawBsonDocument> cursor =
        connection.database.aggregate(pipeline, RawBsonDocument.class).cursor()) {
      while (cursor.hasNext()) {
        RawBsonDocument result = cursor.next();
        bytes += Storable.size(result);
        if (bytes > Storable.MAX_BYTES) {
          throw new Reject("the pipeline's results are larger than 16 MiB together");
        }
        results.add(Storable.decode(result));
      }
    }
    return results;
  }
}
