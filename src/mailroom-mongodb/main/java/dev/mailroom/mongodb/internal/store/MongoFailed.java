package dev.mailroom.mongodb.internal.store;

import static dev.mailroom.mongodb.internal.MongoErrors.orOutage;

import com.mongodb.MongoException;
import com.mongodb.client.model.DeleteOneModel;
import com.mongodb.client.model.Filters;
import com.mongodb.client.model.Projections;
import com.mongodb.client.model.ReplaceOneModel;
import com.mongodb.client.model.Sorts;
import com.mongodb.client.model.Updates;
import dev.mailroom.Outage;
import dev.mailroom.mongodb.internal.Cursors;
import dev.mailroom.mongodb.internal.MongoErrors;
import dev.mailroom.mongodb.internal.MongoExpressions;
import dev.mailroom.store.FailedMessage;
import dev.mailroom.store.internal.bson.Storable;
import dev.mailroom.store.internal.commit.Batcher;
import dev.mailroom.store.internal.commit.Batcher.Call;
import dev.mailroom.store.spi.FailedHead;
import dev.mailroom.store.spi.FailedLog;
import dev.mailroom.store.spi.Removal;
import dev.mailroom.store.spi.Target;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.Executor;
import org.bson.BsonDateTime;
import org.bson.BsonDocument;
import org.bson.conversions.Bson;

/** The collection of failed messages. Reads ignore the documents that other programs put there. */
public final class MongoFailed implements FailedLog {
  static final String FAILED_AT = "failedAt";
  private static final int BATCH = 100;
  private static final Bson OURS =
      Filters.and(Filters.exists("receivedId"), Filters.exists("worker"));

  private final MongoSchema schema;

  // A wrong pipeline fails every message, so concurrent calls share a request.
  private final Batcher<BsonDocument, Boolean> additions;
  private final Batcher<String, Optional<BsonDocument>> readings;
  private final Batcher<List<String>, Boolean> removals;

  public MongoFailed(MongoSchema schema, Executor executor) {
    this.schema = schema;
    this.additions = new Batcher<>(BATCH, executor, this::addAll);
    this.readings = new Batcher<>(BATCH, executor, this::readAll);
    this.removals = new Batcher<>(BATCH, executor, this::removeAll);
  }

  public void add(FailedMessage message) {
    additions.call(Storable.encode(message.toBson()));
  }

  public void add(FailedMessage message, Removal removal) {
    BsonDocument record = Storable.encode(message.toBson());
    try {
      schema.connection.transact(
          session -> {
            Removals.apply(schema, session, List.of(removal));
            return schema.failed.bulkWrite(session, List.of(replacing(record)));
          });
    } catch (MongoException e) {
      throw cannotWrite(e);
    }
  }

  private void addAll(List<Call<BsonDocument, Boolean>> calls) {
    try {
      schema.failed.bulkWrite(calls.stream().map(call -> replacing(call.input())).toList());
    } catch (MongoException e) {
      throw cannotWrite(e);
    }
    calls.forEach(call -> call.answer().complete(true));
  }

  private static ReplaceOneModel<BsonDocument> replacing(BsonDocument record) {
    return new ReplaceOneModel<>(
        Filters.eq(record.get(Target.ID)), record, MongoExpressions.UPSERT);
  }

  private Outage cannotWrite(MongoException error) {
    String name = schema.failed.getNamespace().getCollectionName();
    return new Outage("cannot write to " + name + ": " + MongoErrors.describe(error), error);
  }

  @Override
  public List<FailedHead> page(String after, int limit) {
    String[] parts = (after.isEmpty() ? FailedHead.placeOf(Instant.EPOCH) : after).split("-", 2);
    BsonDateTime time = new BsonDateTime(Long.parseLong(parts[0]));
    Bson later = Filters.or(Filters.gt(FAILED_AT, time), Filters.gt(Target.ID, parts[1]));
    var all = schema.failed.find(Filters.and(OURS, Filters.gte(FAILED_AT, time), later));
    var page = all.sort(Sorts.ascending(FAILED_AT, Target.ID)).limit(limit).batchSize(limit);
    var heads = page.projection(Projections.include(FailedHead.FIELDS)).map(FailedHead::fromBson);
    return orOutage(() -> heads.into(new ArrayList<>()));
  }

  @Override
  public Optional<FailedMessage> get(String key) {
    return readings.call(key).map(FailedMessage::fromBson);
  }

  @Override
  public Map<String, FailedMessage> getAll(List<String> keys) {
    Map<String, FailedMessage> found = new HashMap<>();
    documents(keys).forEach((key, stored) -> found.put(key, FailedMessage.fromBson(stored)));
    return found;
  }

  private Map<String, BsonDocument> documents(List<String> keys) {
    Bson wanted = Filters.and(Filters.in(Target.ID, keys), OURS);
    return orOutage(() -> Cursors.byId(schema.failed.find(wanted), keys.size()));
  }

  private void readAll(List<Call<String, Optional<BsonDocument>>> calls) {
    Map<String, BsonDocument> found = documents(Call.inputs(calls));
    calls.forEach(call -> call.answer().complete(Optional.ofNullable(found.get(call.input()))));
  }

  @Override
  public void markRedriven(List<String> keys) {
    Bson update = Updates.set(FailedHead.REDRIVEN, true);
    orOutage(() -> schema.failed.updateMany(Filters.in(Target.ID, keys), update));
  }

  @Override
  public void remove(List<String> keys) {
    removals.call(keys);
  }

  @Override
  public int removeUnchanged(List<FailedHead> heads) {
    List<DeleteOneModel<BsonDocument>> deletes =
        heads.stream()
            .map(
                head ->
                    Filters.and(
                        Filters.eq(head.key()),
                        Filters.eq(FAILED_AT, new BsonDateTime(head.failedAt().toEpochMilli()))))
            .map(DeleteOneModel<BsonDocument>::new)
            .toList();
    return orOutage(() -> schema.failed.bulkWrite(deletes)).getDeletedCount();
  }

  private void removeAll(List<Call<List<String>, Boolean>> calls) {
    List<String> keys = calls.stream().flatMap(call -> call.input().stream()).toList();
    orOutage(() -> schema.failed.deleteMany(Filters.in(Target.ID, keys)));
    calls.forEach(call -> call.answer().complete(true));
  }
}
