package dev.mailroom.mongodb.spi;

import dev.mailroom.Publisher;
import dev.mailroom.mongodb.MongoConnection;
import java.util.Map;
import org.bson.BsonDocument;

/**
 * A publisher whose messages are MongoDB documents. If they belong in the store's database, the
 * commit inserts them itself and skips the outbox. It must be thread-safe.
 */
public interface DirectPublisher extends Publisher {
  /** Returns whether a transaction on this connection can write to all of its collections. */
  boolean isOn(MongoConnection connection);

  /** Returns the documents to insert for a message, by the name of their collection. */
  Map<String, BsonDocument> documents(Outgoing message);
}
