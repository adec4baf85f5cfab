package dev.mailroom.mongodb.internal.store;

import static dev.mailroom.mongodb.internal.MongoErrors.orOutage;

import com.mongodb.MongoException;
import com.mongodb.client.model.Filters;
import com.mongodb.client.model.ReplaceOneModel;
import com.mongodb.client.model.Sorts;
import com.mongodb.client.model.Updates;
import dev.mailroom.Outage;
import dev.mailroom.mongodb.internal.MongoErrors;
import dev.mailroom.mongodb.internal.MongoExpressions;
import dev.mailroom.mongodb.internal.store.Batcher.Call;
import dev.mailroom.store.FailedMessage;
import dev.mailroom.store.internal.bson.Storable;
import dev.mailroom.store.spi.FailedHead;
import dev.mailroom.store.spi.FailedLog;
import dev.mailroom.store.spi.Removal;
import dev.mailroom.store.spi.Target;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.Executor;
import org.bson.BsonBoolean;
import org.bson.BsonDateTime;
import org.bson.BsonDocument;
import org.bson.conversions.Bson;

/** The failed messages in MongoDB. Documents that another program put there are left out. */
public final class MongoFailed implements FailedLog {
  static final String FAILED_AT = "failedAt";
  private static final int BATCH = 100;
  private static final Bson OURS =
      Filters.and(Filters.exists("receivedId"), Filters.exists("worker"));

  private final MongoSchema schema;

  // A wrong pipeline fails every message that runs, so those that come together share a request.
  private final Batcher<BsonDocument, Boolean> additions;
  private final Batcher<String, Optional<FailedMessage>> readings;
  private final Batcher<List<String>, Boolean> removals;

  public MongoFailed(MongoSchema schema, Executor executor) {
    this.schema = schema;
    this.additions = new Batcher<>(BATCH, Duration.ZERO, executor, this::addAll);
    this.readings = new Batcher<>(BATCH, Duration.ZERO, executor, this::readAll);
    this.removals = new Batcher<>(BATCH, Duration.ZERO, executor, this::removeAll);
  }

  public void add(FailedMessage message) {
    additions.call(Storable.encode(message.toBson()));
  }

  public void add(FailedMessage message, Removal removal) {
    BsonDocument record = Storable.encode(message.toBson());
    write(
        () ->
            schema.connection.transact(
                session -> {
                  Removals.apply(schema, session, List.of(removal));
                  return schema.failed.bulkWrite(session, List.of(replacing(record)));
                }));
  }

  private void addAll(List<Call<BsonDocument, Boolean>> calls) {
    write(
        () ->
            schema.failed.bulkWrite(calls.stream().map(call -> replacing(call.input())).toList()));
    calls.forEach(call -> call.answer().complete(true));
  }

  private static ReplaceOneModel<BsonDocument> replacing(BsonDocument record) {
    return new ReplaceOneModel<>(
        Filters.eq(record.get(Target.ID)), record, MongoExpressions.UPSERT);
  }

  private void write(Runnable request) {
    try {
      request.run();
    } catch (MongoException e) {
      throw new Outage(
          "cannot write to "
              + schema.failed.getNamespace().getCollectionName()
              + ": "
              + MongoErrors.describe(e),
          e);
    }
  }

  @Override
  public List<FailedHead> page(String after, int limit) {
    String[] parts = (after.isEmpty() ? FailedHead.placeOf(Instant.EPOCH) : after).split("-", 2);
    BsonDateTime time = new BsonDateTime(Long.parseLong(parts[0]));
    BsonDocument fields = new BsonDocument();
    FailedHead.FIELDS.forEach(field -> fields.put(field, BsonBoolean.TRUE));
    return orOutage(
        () ->
            schema
                .failed
                .find(
                    Filters.and(
                        OURS,
                        Filters.gte(FAILED_AT, time),
                        Filters.or(Filters.gt(FAILED_AT, time), Filters.gt(Target.ID, parts[1]))))
                .projection(fields)
                .sort(Sorts.ascending(FAILED_AT, Target.ID))
                .limit(limit)
                .batchSize(limit)
                .map(FailedHead::fromBson)
                .into(new ArrayList<>()));
  }

  @Override
  public Optional<FailedMessage> get(String key) {
    return readings.call(key);
  }

  private void readAll(List<Call<String, Optional<FailedMessage>>> calls) {
    Map<String, FailedMessage> found = new HashMap<>();
    MongoErrors.runOrOutage(
        () ->
            schema
                .failed
                .find(Filters.and(Filters.in(Target.ID, Call.inputs(calls)), OURS))
                .forEach(
                    record ->
                        found.put(
                            record.getString(Target.ID).getValue(),
                            FailedMessage.fromBson(record))));
    calls.forEach(call -> call.answer().complete(Optional.ofNullable(found.get(call.input()))));
  }

  @Override
  public void markRedriven(List<String> keys) {
    orOutage(
        () ->
            schema.failed.updateMany(
                Filters.in(Target.ID, keys), Updates.set(FailedHead.REDRIVEN, true)));
  }

  @Override
  public void remove(List<String> keys) {
    removals.call(keys);
  }

  private void removeAll(List<Call<List<String>, Boolean>> calls) {
    orOutage(
        () ->
            schema.failed.deleteMany(
                Filters.in(
                    Target.ID, calls.stream().flatMap(call -> call.input().stream()).toList())));
    calls.forEach(call -> call.answer().complete(true));
  }
}
