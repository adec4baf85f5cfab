package dev.mailroom.mongodb.internal.store;

import com.mongodb.MongoException;
import com.mongodb.ReadConcern;
import com.mongodb.client.MongoCollection;
import com.mongodb.client.model.Filters;
import dev.mailroom.Outage;
import dev.mailroom.mongodb.internal.MongoErrors;
import dev.mailroom.mongodb.internal.MongoExpressions;
import dev.mailroom.spi.Notes;
import dev.mailroom.store.spi.Target;
import java.time.Duration;
import java.time.Instant;
import java.util.Optional;
import java.util.function.Supplier;
import org.bson.BsonDocument;
import org.bson.BsonString;
import org.jspecify.annotations.Nullable;

/** The store's notes in MongoDB, one document each. */
public record MongoNotes(Supplier<MongoSchema> schema) implements Notes {
  private static final String TEXT = "text";

  @Override
  public Optional<String> get(String key) {
    return MongoErrors.orOutage(
            () ->
                Optional.ofNullable(
                    schema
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
      note.put(MongoSchema.EXPIRE_AT, MongoExpressions.date(Instant.now().plus(lifetime)));
    }
    MongoCollection<BsonDocument> notes = schema.get().notes;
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
    MongoErrors.orOutage(() -> schema.get().notes.deleteOne(Filters.eq(key)));
  }
}
