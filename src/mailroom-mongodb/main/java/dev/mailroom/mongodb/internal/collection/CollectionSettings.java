package dev.mailroom.mongodb.internal.collection;

import com.mongodb.client.MongoCollection;
import dev.mailroom.consume.LoopOptions;
import dev.mailroom.mongodb.CollectionConfig;
import dev.mailroom.mongodb.StartFrom;
import dev.mailroom.mongodb.internal.Database;
import dev.mailroom.store.Remove;
import java.time.Duration;
import org.bson.BsonDocument;

/** The values of a {@link CollectionConfig}. */
public record CollectionSettings(
    Database connection,
    String collection,
    StartFrom startFrom,
    boolean insertsOnly,
    Remove remove,
    String eventTypeField,
    Duration visibilityTimeout,
    LoopOptions loop) {
  public MongoCollection<BsonDocument> documents() {
    return connection.collection(collection);
  }

  public void checkCanBeRead() {
    connection.checkServer();
    connection.checkIsPlain(collection, "a source");
  }
}
