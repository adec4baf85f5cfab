package dev.mailroom.mongodb;

import static dev.mailroom.mongodb.internal.MongoErrors.orOutage;
import static dev.mailroom.mongodb.internal.queue.QueueFormat.ACK;
import static dev.mailroom.mongodb.internal.queue.QueueFormat.DELETED;
import static dev.mailroom.mongodb.internal.queue.QueueFormat.VISIBLE;

import com.mongodb.client.MongoCollection;
import com.mongodb.client.model.Filters;
import com.mongodb.client.model.FindOneAndDeleteOptions;
import com.mongodb.client.model.FindOneAndUpdateOptions;
import com.mongodb.client.model.IndexModel;
import com.mongodb.client.model.IndexOptions;
import com.mongodb.client.model.Indexes;
import dev.mailroom.MessageIterator;
import dev.mailroom.Outage;
import dev.mailroom.Publisher;
import dev.mailroom.consume.ConsumerLoop;
import dev.mailroom.consume.LoopOptions;
import dev.mailroom.mongodb.internal.Database;
import dev.mailroom.mongodb.internal.IndexBuilds;
import dev.mailroom.mongodb.internal.MongoErrors;
import dev.mailroom.mongodb.internal.queue.QueueFormat;
import dev.mailroom.mongodb.internal.queue.QueueLeases;
import dev.mailroom.spi.Source;
import dev.mailroom.store.internal.BsonMapper;
import dev.mailroom.store.spi.Target;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.NoSuchElementException;
import java.util.Optional;
import java.util.concurrent.TimeUnit;
import java.util.function.Supplier;
import org.bson.BsonBoolean;
import org.bson.BsonDocument;
import org.bson.BsonString;
import org.bson.BsonValue;
import org.bson.conversions.Bson;
import org.jspecify.annotations.Nullable;

/**
 * A queue in a MongoDB collection, which Node's ts-mongo-queue can share. It is safe across
 * threads. While MongoDB is down its methods throw {@link Outage}.
 */
public final class MongoQueue {
  private static final BsonDocument ID_ONLY = new BsonDocument(Target.ID, BsonBoolean.TRUE);

  final Database connection;
  final String name;
  final QueueOptions options;
  final MongoCollection<BsonDocument> collection;
  final QueueLeases claims;
  private volatile boolean indexed;

  /**
   * A message that {@link #get} has hidden.
   *
   * @param ack the token for {@link #ack} and {@link #ping}, good until the next get of it
   * @param tries how often it has been got, from 1
   */
  public record Received(String id, String ack, BsonValue payload, int tries) {
    public <T> T payload(Class<T> type) {
      return BsonMapper.standard().fromBson(payload, type);
    }

    @Override
    public String toString() {
      return "message " + id;
    }
  }

  private MongoQueue(Database connection, String name, QueueOptions options) {
    if (name.equals(options.deadQueue)) {
      throw new IllegalArgumentException("a queue cannot be its own dead queue");
    }
    this.connection = connection;
    this.name = Target.checkName("a queue", name);
    this.options = options;
    this.collection = connection.collection(name);
    this.claims = new QueueLeases(collection, message -> "");
  }

  /** The queue in the collection of this name, with the default options. */
  public static MongoQueue of(MongoConnection connection, String name) {
    return of(connection, name, QueueOptions.builder().build());
  }

  public static MongoQueue of(MongoConnection connection, String name, QueueOptions options) {
    return new MongoQueue(Database.of(connection), name, options);
  }

  /** The first use does this too. */
  public void createIndexes() {
    if (indexed) {
      return;
    }
    MongoErrors.runOrOutage(
        () -> {
          verify();
          if (options.deadQueue != null) {
            of(connection, options.deadQueue).createIndexes();
          }
          IndexBuilds.create(
              collection,
              new IndexModel(Indexes.ascending(DELETED, VISIBLE)),
              IndexBuilds.index(ACK, new IndexOptions().unique(true).sparse(true)));
        });
    indexed = true;
  }

  /** Throws an {@link Outage} unless its collection and its server will do. */
  void verify() {
    connection.checkIsPlain(name, "a queue");
    if (options.deadQueue != null) {
      orOutage(connection::checkReplicaSet);
    }
  }

  /** Adds any value that Jackson or BSON can write, and gives its id. */
  public String add(Object payload) {
    return add(payload, options.delay);
  }

  /** With a delay in place of the queue's. */
  public String add(Object payload, Duration delay) {
    return addMany(List.of(payload), delay).get(0);
  }

  public List<String> addMany(Collection<?> payloads) {
    return addMany(payloads, options.delay);
  }

  public List<String> addMany(Collection<?> payloads, Duration delay) {
    QueueOptions.checked("delay", delay);
    List<BsonDocument> messages =
        payloads.stream()
            .map(BsonMapper.standard()::toBson)
            .map(
                payload ->
                    QueueFormat.checked(
                        QueueFormat.create(payload, Map.of(), delay, options.dates)))
            .toList();
    insert(messages);
    return messages.stream().map(QueueFormat::id).toList();
  }

  /** Hides and gives the message that has been visible the longest. */
  public Optional<Received> get() {
    return get(options.visibility);
  }

  public Optional<Received> get(Duration visibility) {
    return claim(1, QueueOptions.checked("visibility", visibility), new BsonDocument()).stream()
        .map(
            one ->
                new Received(
                    QueueFormat.id(one),
                    QueueLeases.token(one),
                    QueueFormat.payload(one),
                    QueueFormat.tries(one)))
        .findFirst();
  }

  /**
   * Marks a message as done, and gives its id.
   *
   * @throws NoSuchElementException if the token is unknown or used, or a later get has replaced it
   */
  public String ack(String token) {
    return options.removeDone
        ? idOf(
            () ->
                collection.findOneAndDelete(
                    QueueLeases.held(List.of(token)),
                    new FindOneAndDeleteOptions().projection(ID_ONLY)))
        : update(token, DELETED, Instant.now());
  }

  /** Hides a message for longer, and gives its id. It throws as {@link #ack} does. */
  public String ping(String token) {
    return ping(token, options.visibility);
  }

  public String ping(String token, Duration visibility) {
    return update(
        token, VISIBLE, Instant.now().plus(QueueOptions.checked("visibility", visibility)));
  }

  /** How many messages there are, done or not. */
  public long total() {
    return count(Filters.empty());
  }

  /** How many are visible now. */
  public long size() {
    return count(QueueFormat.visibleAt(Instant.now()));
  }

  /** How many were got, and are still hidden. */
  public long inFlight() {
    return count(QueueFormat.inFlightAt(Instant.now()));
  }

  /** How many were acknowledged, and not cleaned yet. */
  public long done() {
    return count(Filters.ne(DELETED, null));
  }

  /** Deletes those that are done. */
  public void clean() {
    orOutage(
        () -> collection.withTimeout(0, TimeUnit.SECONDS).deleteMany(Filters.ne(DELETED, null)));
  }

  /** A loop that runs an iterator on this queue's messages. It has not started. */
  public ConsumerLoop consumer(MessageIterator iterator) {
    return consumer(iterator, LoopOptions.builder().build());
  }

  public ConsumerLoop consumer(MessageIterator iterator, LoopOptions loop) {
    return new ConsumerLoop(source(), iterator, loop);
  }

  public Source source() {
    return new QueueSource(this, name);
  }

  /** For an outbox. On the store's own client and database, the commit itself adds the message. */
  public Publisher publisher() {
    return QueueTransport.of(this);
  }

  List<BsonDocument> claim(int max, Duration visibility, BsonDocument alsoSet) {
    createIndexes();
    for (int moved = 0; moved < options.recursionLimit; ) {
      List<BsonDocument> claimed =
          orOutage(() -> claims.claim(QueueFormat::visibleAt, max, visibility, alsoSet));
      List<BsonDocument> living = new ArrayList<>();
      for (BsonDocument message : claimed) {
        if (options.deadQueue == null || QueueFormat.tries(message) <= options.maxRetries) {
          living.add(message);
        } else {
          bury(message, options.deadQueue);
          moved++;
        }
      }
      if (claimed.isEmpty() || !living.isEmpty()) {
        return living;
      }
    }
    return List.of();
  }

  private void bury(BsonDocument message, String deadQueue) {
    BsonDocument payload =
        new BsonDocument("id", new BsonString(QueueFormat.id(message)))
            .append(ACK, message.get(ACK))
            .append(QueueFormat.PAYLOAD, QueueFormat.payload(message))
            .append(QueueFormat.TRIES, message.get(QueueFormat.TRIES));
    BsonDocument dead =
        QueueFormat.create(payload, Map.of(), Duration.ZERO, message.isDateTime(VISIBLE));
    Bson held = QueueLeases.held(List.of(QueueLeases.token(message)));
    orOutage(
        () ->
            connection.transact(
                session -> {
                  long settled =
                      options.removeDone
                          ? collection.deleteOne(session, held).getDeletedCount()
                          : collection.updateOne(session, held, doneNow()).getMatchedCount();
                  return settled == 1
                      && connection
                          .collection(deadQueue)
                          .insertOne(session, dead)
                          .wasAcknowledged();
                }));
  }

  static List<BsonDocument> doneNow() {
    return QueueLeases.set(DELETED, QueueFormat.inOwnForm(Instant.now()));
  }

  void insert(List<BsonDocument> messages) {
    createIndexes();
    if (!messages.isEmpty()) {
      orOutage(() -> collection.insertMany(messages));
    }
  }

  long count(Bson filter) {
    return orOutage(() -> collection.countDocuments(filter));
  }

  private String update(String token, String field, Instant time) {
    return idOf(
        () ->
            collection.findOneAndUpdate(
                QueueLeases.held(List.of(token)),
                QueueLeases.set(field, QueueFormat.inOwnForm(time)),
                new FindOneAndUpdateOptions().projection(ID_ONLY)));
  }

  private String idOf(Supplier<@Nullable BsonDocument> request) {
    return orOutage(() -> Optional.ofNullable(request.get()))
        .map(QueueFormat::id)
        .orElseThrow(
            () ->
                new NoSuchElementException(
                    "no message of the queue \""
                        + name
                        + "\" has this token: it was acknowledged, or got again after its visibility ended"));
  }
}
