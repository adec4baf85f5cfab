package dev.mailroom.mongodb.internal.queue;

import static dev.mailroom.mongodb.internal.MongoErrors.orOutage;
import static dev.mailroom.mongodb.internal.queue.QueueFormat.ACK;
import static dev.mailroom.mongodb.internal.queue.QueueFormat.DELETED;
import static dev.mailroom.mongodb.internal.queue.QueueFormat.VISIBLE;

import com.mongodb.client.ClientSession;
import com.mongodb.client.MongoCollection;
import com.mongodb.client.model.IndexModel;
import com.mongodb.client.model.IndexOptions;
import com.mongodb.client.model.Indexes;
import dev.mailroom.Publisher.Outgoing;
import dev.mailroom.mongodb.internal.Database;
import dev.mailroom.mongodb.internal.IndexBuilds;
import dev.mailroom.mongodb.internal.MongoErrors;
import dev.mailroom.store.internal.bson.Payloads;
import dev.mailroom.store.spi.Target;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.bson.BsonDocument;
import org.bson.BsonString;
import org.bson.conversions.Bson;

/** The operations on a queue's collection that its API, its source and its publisher share. */
public final class QueueCollection {
  public final Database connection;
  public final String name;
  public final QueueSettings options;
  public final MongoCollection<BsonDocument> collection;
  final QueueLeases leases;
  private volatile boolean indexed;

  public QueueCollection(Database connection, String name, QueueSettings options) {
    if (name.equals(options.deadQueue())) {
      throw new IllegalArgumentException("a queue cannot be its own dead queue");
    }
    this.connection = connection;
    this.name = Target.checkName("a queue", name);
    this.options = options;
    this.collection = connection.collection(name);
    this.leases = new QueueLeases(collection, message -> "");
  }

  /** Throws an outage unless the collection is plain, and a dead queue has its replica set. */
  public void verify() {
    connection.checkIsPlain(name, "a queue");
    if (options.deadQueue() != null) {
      orOutage(connection::checkReplicaSet);
    }
  }

  public void createIndexes() {
    if (indexed) {
      return;
    }
    verify();
    if (options.deadQueue() != null) {
      connection.checkIsPlain(options.deadQueue(), "a queue");
      createIndexes(connection.collection(options.deadQueue()));
    }
    createIndexes(collection);
    indexed = true;
  }

  private static void createIndexes(MongoCollection<BsonDocument> queue) {
    IndexModel due = new IndexModel(Indexes.ascending(DELETED, VISIBLE));
    IndexModel tokens = IndexBuilds.index(ACK, new IndexOptions().unique(true).sparse(true));
    MongoErrors.runOrOutage(() -> IndexBuilds.create(queue, due, tokens));
  }

  /** Leases up to {@code max} messages, and moves those with too many tries to the dead queue. */
  public List<BsonDocument> claim(int max, Duration visibility, BsonDocument alsoSet) {
    createIndexes();
    String deadQueue = options.deadQueue();
    for (int moved = 0; moved < options.recursionLimit(); ) {
      List<BsonDocument> claimed =
          orOutage(() -> leases.claim(QueueFormat::visibleAt, max, visibility, alsoSet));
      List<BsonDocument> deliverable = new ArrayList<>();
      for (BsonDocument message : claimed) {
        if (deadQueue == null || QueueFormat.tries(message) <= options.maxRetries()) {
          deliverable.add(message);
        } else {
          orOutage(() -> connection.transact(session -> moveTo(deadQueue, message, session)));
          moved++;
        }
      }
      if (claimed.isEmpty() || !deliverable.isEmpty()) {
        return deliverable;
      }
    }
    return List.of();
  }

  private boolean moveTo(String deadQueue, BsonDocument message, ClientSession session) {
    BsonDocument payload =
        new BsonDocument("id", new BsonString(QueueFormat.id(message)))
            .append(ACK, message.get(ACK))
            .append(QueueFormat.PAYLOAD, QueueFormat.payload(message))
            .append(QueueFormat.TRIES, message.get(QueueFormat.TRIES));
    BsonDocument dead =
        QueueFormat.create(payload, Map.of(), Duration.ZERO, message.isDateTime(VISIBLE));
    Bson held = QueueLeases.held(List.of(QueueLeases.token(message)));
    long settled =
        options.removeDone()
            ? collection.deleteOne(session, held).getDeletedCount()
            : collection.updateOne(session, held, QueueFormat.markDone()).getMatchedCount();
    return settled == 1
        && connection.collection(deadQueue).insertOne(session, dead).wasAcknowledged();
  }

  public void insert(List<BsonDocument> messages) {
    createIndexes();
    if (!messages.isEmpty()) {
      orOutage(() -> collection.insertMany(messages));
    }
  }

  public long count(Bson filter) {
    return orOutage(() -> collection.countDocuments(filter));
  }

  /** Builds the document for a published message, or for a ticket that redrives a failed one. */
  public BsonDocument toDocument(Outgoing message, Duration delay) {
    return QueueFormat.create(
        Payloads.fromBody(message.body()), message.attributes(), delay, options.dates());
  }
}
