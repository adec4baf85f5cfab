package dev.mailroom.store;

import dev.mailroom.Outage;
import dev.mailroom.outbox.Outbox;
import dev.mailroom.outbox.internal.StoreOutbox;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * A database that holds the marks of applied messages, the outbox and the failed messages. Get one
 * from {@code MongoStore}, {@code DynamoStore}, {@code PostgresStore}, {@code MemoryStore} or a
 * config file, and give it to an {@link Inbox}. It is thread-safe, and throws {@link Outage} while
 * the database is down.
 */
public interface Store extends AutoCloseable {
  /** Returns the outbox, where you add topics and start the relay. */
  Outbox outbox();

  /**
   * Inserts a document, or a {@code Collection} of them, into the collection {@code outbox}. Each
   * gets a {@code createdAt} field if it has none.
   */
  void addToOutbox(Object documents);

  /** Publishes a document, or a {@code Collection} of them. A null key promises no order. */
  void addToOutbox(String topic, @Nullable Object key, Object documents);

  /** Returns up to {@code limit} failed messages, the oldest first. */
  List<FailedMessage> failed(int limit);

  /**
   * Deletes failed messages once they are this old, instead of keeping them for ever. It covers the
   * workers and the outbox topics of this process, while a consumer loop or a relay is running.
   *
   * @throws IllegalArgumentException if the time is less than a second
   */
  default void keepFailedFor(Duration retention) {
    StoreOutbox.of(this).relays().retention.set(retention);
  }

  /** Returns the object on which you state what a changed topic, channel or docIdField means. */
  Names names();

  /**
   * Returns this store, or a part of it such as its connection, as the given type. A store that
   * wraps another must pass the call on.
   */
  default <T> Optional<T> unwrap(Class<T> type) {
    return type.isInstance(this) ? Optional.of(type.cast(this)) : Optional.empty();
  }

  @Override
  void close();
}
