package dev.mailroom.mongodb;

import com.mongodb.client.MongoClient;
import dev.mailroom.mongodb.internal.Database;

/**
 * A MongoDB database and its client, for queues and collections. It is thread-safe, and makes no
 * request until it is used. {@link MongoStore#connection} returns the store's own database. Only
 * Mailroom implements this interface.
 */
public interface MongoConnection extends AutoCloseable {
  /** Opens the database that the URI names, with a new client that {@link #close} closes. */
  static MongoConnection open(String uri) {
    return Database.open(uri, MongoOptions.DEFAULTS.timeout());
  }

  /** Uses a database on the caller's client, which {@link #close} leaves open. */
  static MongoConnection of(MongoClient client, String database) {
    return Database.of(client, database, MongoOptions.DEFAULTS.timeout());
  }

  @Override
  void close();
}
