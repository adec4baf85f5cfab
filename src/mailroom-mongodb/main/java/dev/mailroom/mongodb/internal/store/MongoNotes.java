package dev.mailroom.mongodb.internal.store;

import com.mongodb.MongoBulkWriteException;
import com.mongodb.ReadConcern;
import com.mongodb.client.MongoCollection;
import com.mongodb.client.model.Filters;
import com.mongodb.client.model.InsertManyOptions;
import dev.mailroom.mongodb.internal.Cursors;
import dev.mailroom.mongodb.internal.MongoErrors;
import dev.mailroom.mongodb.internal.MongoExpressions;
import dev.mailroom.spi.Notes;
import dev.mailroom.store.internal.commit.Batcher;
import dev.mailroom.store.internal.commit.Batcher.Call;
import dev.mailroom.store.spi.Target;
import java.time.Duration;
import java.time.Instant;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.Executor;
import java.util.function.Supplier;
import org.bson.BsonDocument;
import org.bson.BsonString;
import org.bson.conversions.Bson;
import org.jspecify.annotations.Nullable;

/**
 * The store's notes, one document each. Every redelivered message gets a note, and a killed replica
 * causes hundreds of redeliveries, so concurrent calls share a request.
 */
public final class MongoNotes implements Notes {
  private static final String TEXT = "text";
  private static final int BATCH = 500;

  private final Supplier<MongoSchema> schema;
  private final Batcher<BsonDocument, Boolean> additions;
  private final Batcher<String, Optional<BsonDocument>> readings;
  private final Batcher<String, Boolean> removals;

  public MongoNotes(Supplier<MongoSchema> schema, Executor executor) {
    this.schema = schema;
    this.additions = new Batcher<>(BATCH, executor, this::addAll);
    this.readings = new Batcher<>(BATCH, executor, this::readAll);
    this.removals = new Batcher<>(BATCH, executor, this::removeAll);
  }

  @Override
  public Optional<String> get(String key) {
    return MongoErrors.orOutage(() -> readings.call(key))
        .map(note -> note.getString(TEXT).getValue());
  }

  @Override
  public boolean replace(
      String key, @Nullable String expected, String text, @Nullable Duration lifetime) {
    BsonDocument note =
        new BsonDocument(Target.ID, new BsonString(key)).append(TEXT, new BsonString(text));
    if (lifetime != null) {
      note.put(MongoSchema.EXPIRE_AT, MongoExpressions.date(Instant.now().plus(lifetime)));
    }
    return MongoErrors.orOutage(
        () -> expected == null ? additions.call(note) : replaceOne(key, expected, note));
  }

  @Override
  public void remove(String key) {
    MongoErrors.orOutage(() -> removals.call(key));
  }

  /** This is not batched, because a bulk write does not report which of its filters matched. */
  private boolean replaceOne(String key, String expected, BsonDocument note) {
    Bson unchanged = Filters.and(Filters.eq(key), Filters.eq(TEXT, expected));
    return notes().replaceOne(unchanged, note).getMatchedCount() == 1;
  }

  private void addAll(List<Call<BsonDocument, Boolean>> calls) {
    Set<Integer> duplicates = new HashSet<>();
    try {
      notes().insertMany(Call.inputs(calls), new InsertManyOptions().ordered(false));
    } catch (MongoBulkWriteException e) {
      if (e.getWriteConcernError() != null
          || e.getWriteErrors().stream()
              .anyMatch(one -> one.getCode() != MongoErrors.DUPLICATE_KEY)) {
        throw e;
      }
      e.getWriteErrors().forEach(duplicate -> duplicates.add(duplicate.getIndex()));
    }
    for (int i = 0; i < calls.size(); i++) {
      calls.get(i).answer().complete(!duplicates.contains(i));
    }
  }

  private void readAll(List<Call<String, Optional<BsonDocument>>> calls) {
    Bson wanted = Filters.in(Target.ID, Call.inputs(calls));
    Map<String, BsonDocument> found =
        Cursors.byId(notes().withReadConcern(ReadConcern.MAJORITY).find(wanted), calls.size());
    calls.forEach(call -> call.answer().complete(Optional.ofNullable(found.get(call.input()))));
  }

  private void removeAll(List<Call<String, Boolean>> calls) {
    notes().deleteMany(Filters.in(Target.ID, Call.inputs(calls)));
    calls.forEach(call -> call.answer().complete(true));
  }

  private MongoCollection<BsonDocument> notes() {
    return schema.get().notes;
  }
}
