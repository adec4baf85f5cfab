package dev.mailroom.mongodb;

import com.mongodb.MongoException;
import com.mongodb.ReadConcern;
import com.mongodb.client.MongoCollection;
import com.mongodb.client.model.Filters;
import dev.mailroom.Notes;
import dev.mailroom.Outage;
import dev.mailroom.store.Target;
import java.time.Duration;
import java.time.Instant;
import java.util.Optional;
import java.util.function.Supplier;
import org.bson.BsonDocument;
import org.bson.BsonString;
import org.jspecify.annotations.Nullable;

/** The store's notes in MongoDB, one document each. */
record MongoNotes(Supplier<Layout> layout) implements Notes {
  private static final String TEXT = "text";

  @Override
  public Optional<String> get(String key) {
    return MongoErrors.orOutage(
            () ->
                Optional.ofNullable(
                    layout
                        .get()
                        .notes
                        .withReadConcern(ReadConcern.MAJORITY)
                        .find(Filters.eq(key))
                        .first()))
        .map(note -> note.getString(TEXT).getValue());
  }

  @Override
  public boolean replace(
      String key, @Nullable String expected, String text, @Nullable Duration lifetime) {
    BsonDocument note =
        new BsonDocument(Target.ID, new BsonString(key)).append(TEXT, new BsonString(text));
    if (lifetime != null) {
      note.put(Layout.EXPIRE_AT, Syntax.date(Instant.now().plus(lifetime)));
    }
    MongoCollection<BsonDocument> notes = layout.get().notes;
    try {
      return expected == null
          ? notes.insertOne(note).wasAcknowledged()
          : notes
                  .replaceOne(Filters.and(Filters.eq(key), Filters.eq(TEXT, expected)), note)
                  .getMatchedCount()
              == 1;
    } catch (MongoException e) {
      if (MongoErrors.code(e) == MongoErrors.DUPLICATE_KEY) {
        return false;
      }
      throw new Outage(MongoErrors.describe(e), e);
    }
  }

  @Override
  public void remove(String key) {
    MongoErrors.orOutage(() -> layout.get().notes.deleteOne(Filters.eq(key)));
  }
}
