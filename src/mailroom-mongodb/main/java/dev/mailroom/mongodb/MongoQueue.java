package dev.mailroom.mongodb;

import static dev.mailroom.mongodb.internal.MongoErrors.orOutage;

import com.mongodb.client.model.Filters;
import com.mongodb.client.model.FindOneAndDeleteOptions;
import com.mongodb.client.model.FindOneAndUpdateOptions;
import com.mongodb.client.model.Projections;
import dev.mailroom.MessageIterator;
import dev.mailroom.Outage;
import dev.mailroom.Publisher;
import dev.mailroom.consume.ConsumerLoop;
import dev.mailroom.consume.LoopOptions;
import dev.mailroom.mongodb.internal.Database;
import dev.mailroom.mongodb.internal.queue.QueueCollection;
import dev.mailroom.mongodb.internal.queue.QueueFormat;
import dev.mailroom.mongodb.internal.queue.QueueLeases;
import dev.mailroom.mongodb.internal.queue.QueueSettings;
import dev.mailroom.mongodb.internal.queue.QueueSource;
import dev.mailroom.spi.Source;
import dev.mailroom.store.internal.BsonMapper;
import dev.mailroom.store.spi.Target;
import java.time.Duration;
import java.time.Instant;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.NoSuchElementException;
import java.util.Optional;
import java.util.concurrent.TimeUnit;
import java.util.function.Supplier;
import org.bson.BsonDocument;
import org.bson.BsonValue;
import org.bson.conversions.Bson;
import org.jspecify.annotations.Nullable;

/**
 * A queue in a MongoDB collection, in the format of the npm package ts-mongo-queue. It is
 * thread-safe. While MongoDB is down, its methods throw {@link Outage}.
 *
 * <pre>{@code
 * MongoQueue queue = MongoQueue.of(store.connection(), "jobs");
 * queue.add(new Job("resize", 7));
 * queue.consumer(iterator).start();
 * }</pre>
 */
public final class MongoQueue {
  private static final Bson ID_ONLY = Projections.include(Target.ID);
  private static final Bson DONE = Filters.ne(QueueFormat.DELETED, null);

  final QueueCollection queue;
  private final QueueSettings options;

  /**
   * A message that {@link #get} has returned and hidden.
   *
   * @param ack the token for {@link #ack} and {@link #ping}, valid until the next delivery
   * @param tries how often the message has been delivered, counting this time
   */
  public record Received(String id, String ack, BsonValue payload, int tries) {
    private static Received of(BsonDocument claimed) {
      return new Received(
          QueueFormat.id(claimed),
          QueueLeases.token(claimed),
          QueueFormat.payload(claimed),
          QueueFormat.tries(claimed));
    }

    public <T> T payload(Class<T> type) {
      return BsonMapper.standard().fromBson(payload, type);
    }

    @Override
    public String toString() {
      return "message " + id;
    }
  }

  private MongoQueue(QueueCollection queue) {
    this.queue = queue;
    this.options = queue.options;
  }

  /** Returns the queue in the collection of this name, with the default options. */
  public static MongoQueue of(MongoConnection connection, String name) {
    return of(connection, name, QueueOptions.builder().build());
  }

  public static MongoQueue of(MongoConnection connection, String name, QueueOptions options) {
    return new MongoQueue(new QueueCollection(Database.of(connection), name, options.settings));
  }

  /** Creates the queue's indexes now. Otherwise the first add or get creates them. */
  public void createIndexes() {
    queue.createIndexes();
  }

  /** Adds any value that Jackson or BSON can write, and returns the message's id. */
  public String add(Object payload) {
    return add(payload, options.delay());
  }

  /** Adds a message with this delay in place of the queue's, even if it is zero. */
  public String add(Object payload, Duration delay) {
    return addMany(List.of(payload), delay).get(0);
  }

  public List<String> addMany(Collection<?> payloads) {
    return addMany(payloads, options.delay());
  }

  public List<String> addMany(Collection<?> payloads, Duration delay) {
    QueueOptions.checked("delay", delay);
    List<BsonDocument> messages =
        payloads.stream()
            .map(BsonMapper.standard()::toBson)
            .map(payload -> QueueFormat.create(payload, Map.of(), delay, options.dates()))
            .map(QueueFormat::checked)
            .toList();
    queue.insert(messages);
    return messages.stream().map(QueueFormat::id).toList();
  }

  /** Hides and returns the message that has been visible the longest. It does not wait for one. */
  public Optional<Received> get() {
    return get(options.visibility());
  }

  public Optional<Received> get(Duration visibility) {
    QueueOptions.checked("visibility", visibility);
    return queue.claim(1, visibility, new BsonDocument()).stream().findFirst().map(Received::of);
  }

  /**
   * Marks a message as done, and returns its id.
   *
   * @throws NoSuchElementException if the token is unknown or used, or a later get has replaced it
   */
  public String ack(String token) {
    if (!options.removeDone()) {
      return update(token, QueueFormat.markDone());
    }
    FindOneAndDeleteOptions idOnly = new FindOneAndDeleteOptions().projection(ID_ONLY);
    return idOf(() -> queue.collection.findOneAndDelete(QueueLeases.held(List.of(token)), idOnly));
  }

  /** Renews a message's visibility timeout, and returns its id. It throws as {@link #ack} does. */
  public String ping(String token) {
    return ping(token, options.visibility());
  }

  public String ping(String token, Duration visibility) {
    QueueOptions.checked("visibility", visibility);
    return update(token, QueueFormat.setTime(QueueFormat.VISIBLE, Instant.now().plus(visibility)));
  }

  /** Counts all messages, including those that are delayed or done. */
  public long total() {
    return queue.count(Filters.empty());
  }

  /** Counts the messages that are visible now. */
  public long size() {
    return queue.count(QueueFormat.visibleAt(Instant.now()));
  }

  /** Counts the messages that were delivered and are still hidden. */
  public long inFlight() {
    return queue.count(QueueFormat.inFlightAt(Instant.now()));
  }

  /** Counts the messages that were acknowledged and not cleaned yet. */
  public long done() {
    return queue.count(DONE);
  }

  /** Deletes the messages that were acknowledged. */
  public void clean() {
    orOutage(() -> queue.collection.withTimeout(0, TimeUnit.SECONDS).deleteMany(DONE));
  }

  /** Returns a loop that runs an iterator on this queue's messages. The caller starts it. */
  public ConsumerLoop consumer(MessageIterator iterator) {
    return consumer(iterator, LoopOptions.builder().build());
  }

  public ConsumerLoop consumer(MessageIterator iterator, LoopOptions loop) {
    return new ConsumerLoop(source(), iterator, loop);
  }

  public Source source() {
    return new QueueSource(queue, queue.name);
  }

  /**
   * Returns a publisher for an outbox topic. If the queue is on the store's own client and
   * database, the commit itself adds the message, and no relay is involved.
   */
  public Publisher publisher() {
    return QueueTransport.of(this);
  }

  private String update(String token, List<BsonDocument> update) {
    Bson held = QueueLeases.held(List.of(token));
    FindOneAndUpdateOptions idOnly = new FindOneAndUpdateOptions().projection(ID_ONLY);
    return idOf(() -> queue.collection.findOneAndUpdate(held, update, idOnly));
  }

  private String idOf(Supplier<@Nullable BsonDocument> request) {
    Optional<BsonDocument> found = orOutage(() -> Optional.ofNullable(request.get()));
    if (found.isEmpty()) {
      throw new NoSuchElementException(
          "no message of the queue \"%s\" has this token: it was acknowledged, or got again after its visibility ended"
              .formatted(queue.name));
    }
    return QueueFormat.id(found.get());
  }
}
