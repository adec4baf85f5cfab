package dev.mailroom.store;

import dev.mailroom.Outage;
import dev.mailroom.outbox.Outbox;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * A database that holds the marks of applied messages, the outbox, and the messages that have
 * failed. Get one from {@code MongoStore}, {@code DynamoStore}, {@code MemoryStore} or a config
 * file, and give it to an {@link Inbox}. It is safe across threads, and throws {@link Outage} while
 * the database is down.
 */
public interface Store extends AutoCloseable {
  /** The topics that can be published to, and the relay that sends to them. */
  Outbox outbox();

  /**
   * Inserts one document, or each of a collection, into {@code outbox}, adding {@code createdAt}.
   */
  void addToOutbox(Object documents);

  /** Publishes one document, or each of a collection, to a topic. A null key promises no order. */
  void addToOutbox(String topic, @Nullable Object key, Object documents);

  /** Up to {@code limit} failed messages, the oldest first. */
  List<FailedMessage> failed(int limit);

  /** Where you state what a new name of a topic, a channel or a key means. */
  Names names();

  /**
   * This store, or a part of it such as its connection, as the given type. A store that wraps
   * another passes the question on.
   */
  default <T> Optional<T> unwrap(Class<T> type) {
    return type.isInstance(this) ? Optional.of(type.cast(this)) : Optional.empty();
  }

  @Override
  void close();
}
