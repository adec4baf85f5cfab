package dev.mailroom.mongodb.spi;

import dev.mailroom.Publisher;
import dev.mailroom.mongodb.MongoConnection;
import java.util.Map;
import org.bson.BsonDocument;

/**
 * A publisher whose messages are documents, so that a commit in their database can insert them
 * itself.
 */
public interface DirectPublisher extends Publisher {
  /** Whether a transaction on this connection reaches all its collections. */
  boolean isOn(MongoConnection connection);

  /** The document that each collection gets for a message, by the collection's name. */
  Map<String, BsonDocument> documents(Outgoing message);
}
