package dev.mailroom.mongodb;

import com.mongodb.MongoBulkWriteException;
import com.mongodb.ReadConcern;
import com.mongodb.bulk.BulkWriteError;
import com.mongodb.client.model.Filters;
import com.mongodb.client.model.InsertManyOptions;
import dev.mailroom.Notes;
import dev.mailroom.mongodb.Batcher.Call;
import dev.mailroom.store.Target;
import java.time.Duration;
import java.time.Instant;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.Executor;
import java.util.function.Supplier;
import org.bson.BsonDocument;
import org.bson.BsonString;
import org.jspecify.annotations.Nullable;

/**
 * The store's notes in MongoDB, one document each. Every redelivered message gets a note, and a
 * killed replica leaves hundreds of those, so callers that arrive together share a request.
 */
final class MongoNotes implements Notes {
  private static final String TEXT = "text";
  private static final int BATCH = 500;

  private final Supplier<Layout> layout;
  private final Batcher<BsonDocument, Boolean> additions;
  private final Batcher<String, Optional<String>> readings;
  private final Batcher<String, Boolean> removals;

  MongoNotes(Supplier<Layout> layout, Executor executor) {
    this.layout = layout;
    this.additions = new Batcher<>(BATCH, Duration.ZERO, executor, this::addAll);
    this.readings = new Batcher<>(BATCH, Duration.ZERO, executor, this::readAll);
    this.removals = new Batcher<>(BATCH, Duration.ZERO, executor, this::removeAll);
  }

  @Override
  public Optional<String> get(String key) {
    return MongoErrors.orOutage(() -> readings.call(key));
  }

  @Override
  public boolean replace(
      String key, @Nullable String expected, String text, @Nullable Duration lifetime) {
    BsonDocument note =
        new BsonDocument(Target.ID, new BsonString(key)).append(TEXT, new BsonString(text));
    if (lifetime != null) {
      note.put(Layout.EXPIRE_AT, Syntax.date(Instant.now().plus(lifetime)));
    }
    return MongoErrors.orOutage(
        () -> expected == null ? additions.call(note) : replaceOne(key, expected, note));
  }

  @Override
  public void remove(String key) {
    MongoErrors.orOutage(() -> removals.call(key));
  }

  /** It goes alone, because a bulk write does not say which of its filters matched. */
  private boolean replaceOne(String key, String expected, BsonDocument note) {
    return layout
            .get()
            .notes
            .replaceOne(Filters.and(Filters.eq(key), Filters.eq(TEXT, expected)), note)
            .getMatchedCount()
        == 1;
  }

  private void addAll(List<Call<BsonDocument, Boolean>> calls) {
    Set<Integer> taken = new HashSet<>();
    try {
      layout.get().notes.insertMany(inputs(calls), new InsertManyOptions().ordered(false));
    } catch (MongoBulkWriteException e) {
      if (e.getWriteConcernError() != null) {
        throw e;
      }
      for (BulkWriteError error : e.getWriteErrors()) {
        if (error.getCode() != MongoErrors.DUPLICATE_KEY) {
          throw e;
        }
        taken.add(error.getIndex());
      }
    }
    for (int i = 0; i < calls.size(); i++) {
      calls.get(i).answer().complete(!taken.contains(i));
    }
  }

  private void readAll(List<Call<String, Optional<String>>> calls) {
    Map<String, String> texts = new HashMap<>();
    layout
        .get()
        .notes
        .withReadConcern(ReadConcern.MAJORITY)
        .find(Filters.in(Target.ID, inputs(calls)))
        .batchSize(calls.size() + 1)
        .forEach(
            note ->
                texts.put(note.getString(Target.ID).getValue(), note.getString(TEXT).getValue()));
    calls.forEach(call -> call.answer().complete(Optional.ofNullable(texts.get(call.input()))));
  }

  private void removeAll(List<Call<String, Boolean>> calls) {
    layout.get().notes.deleteMany(Filters.in(Target.ID, inputs(calls)));
    calls.forEach(call -> call.answer().complete(true));
  }

  private static <I, O> List<I> inputs(List<Call<I, O>> calls) {
    return calls.stream().map(Call::input).toList();
  }
}
