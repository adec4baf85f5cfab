package dev.mailroom.mongodb;

import com.mongodb.client.MongoClient;
import dev.mailroom.mongodb.internal.Database;

/**
 * A MongoDB database and the client that reaches it, for queues and collections. It asks MongoDB
 * nothing until it is used. Use {@code store.connection()} for the store's own database.
 */
public interface MongoConnection extends AutoCloseable {
  /** The database that the URI names, with a client of its own. */
  static MongoConnection open(String uri) {
    return Database.open(uri, MongoOptions.DEFAULTS.timeout());
  }

  /** A database on the caller's client, which {@link #close} leaves open. */
  static MongoConnection of(MongoClient client, String database) {
    return Database.of(client, database, MongoOptions.DEFAULTS.timeout());
  }

  @Override
  void close();
}
