package dev.mailroom.mongodb.internal.store;

import com.mongodb.MongoException;
import com.mongodb.client.MongoCollection;
import com.mongodb.client.MongoDatabase;
import com.mongodb.client.model.Filters;
import com.mongodb.client.model.IndexModel;
import com.mongodb.client.model.IndexOptions;
import com.mongodb.client.model.Indexes;
import dev.mailroom.internal.SteadyClock;
import dev.mailroom.mongodb.internal.Database;
import dev.mailroom.mongodb.internal.IndexBuilds;
import dev.mailroom.mongodb.internal.MongoErrors;
import dev.mailroom.mongodb.internal.MongoExpressions;
import dev.mailroom.store.spi.DocKey;
import dev.mailroom.store.spi.Mark;
import dev.mailroom.store.spi.Target;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.bson.BsonDocument;
import org.bson.BsonString;
import org.bson.BsonValue;

/** The store's collections and their indexes. */
public final class MongoSchema {
  static final String EXPIRE_AT = "expireAt";

  /** How long the list of a collection's indexes is cached. */
  private static final long LISTING_MILLIS = 10_000;

  private record Listing(List<Target> targets, long at) {}

  final Database connection;
  public final MongoCollection<BsonDocument> marks;

  /** Tombstones, and short-lived records that make two transactions conflict. */
  final MongoCollection<BsonDocument> guards;

  final MongoCollection<BsonDocument> failed;
  final MongoCollection<BsonDocument> outbox;

  /** The last sequence of each topic and key. */
  final MongoCollection<BsonDocument> lanes;

  final MongoCollection<BsonDocument> timers;
  final MongoCollection<BsonDocument> leases;
  final MongoCollection<BsonDocument> notes;

  private final MongoDatabase database;
  private final Map<String, Listing> listings = new ConcurrentHashMap<>();
  private final Map<Target, IdLookup> prepared = new ConcurrentHashMap<>();

  public MongoSchema(Database connection, MongoDatabase database, String failed) {
    this.connection = connection;
    this.database = database;
    this.marks = collection("mailroom_marks");
    this.guards = collection("mailroom_guards");
    this.failed = collection(failed);
    this.outbox = collection("mailroom_outbox");
    this.lanes = collection("mailroom_lanes");
    this.timers = collection("mailroom_timers");
    this.leases = collection("mailroom_leases");
    this.notes = collection("mailroom_notes");
  }

  public MongoCollection<BsonDocument> collection(String name) {
    return database.getCollection(name, BsonDocument.class);
  }

  public Optional<BsonDocument> tombstone(DocKey key) {
    return Optional.ofNullable(guards.find(Filters.eq(key.digest())).first())
        .map(guard -> guard.get(ConflictGuards.DELETED))
        .map(BsonValue::asDocument);
  }

  static BsonDocument toBson(Mark mark) {
    return new BsonDocument(Target.ID, new BsonString(mark.key()))
        .append(EXPIRE_AT, MongoExpressions.date(Instant.now().plus(Mark.LIFETIME)));
  }

  public void create() {
    IndexOptions expiring = new IndexOptions().expireAfter(0L, TimeUnit.SECONDS);
    for (MongoCollection<BsonDocument> collection : List.of(marks, guards, lanes, notes)) {
      IndexBuilds.create(collection, IndexBuilds.index(EXPIRE_AT, expiring));
    }
    IndexBuilds.create(failed, new IndexModel(Indexes.ascending(MongoFailed.FAILED_AT, Target.ID)));
    IndexBuilds.create(outbox, new IndexModel(Indexes.ascending("topic", "sequence", "lane")));
    IndexBuilds.create(
        timers, new IndexModel(Indexes.ascending(MongoTimers.DUE_AT, MongoTimers.ORDER)));
  }

  /** Creates a target's unique index once. A failure affects all messages, so it is an outage. */
  public IdLookup prepare(Target target) {
    if (target.name().equals(failed.getNamespace().getCollectionName())) {
      throw new IllegalArgumentException(
          "\"" + target.name() + "\" holds failed messages, so it cannot be a target");
    }
    IdLookup known = prepared.get(target);
    if (known != null) {
      return known;
    }
    synchronized (prepared) {
      IdLookup ids = prepared.get(target);
      if (ids == null) {
        ids = MongoErrors.orOutage(() -> new TargetSetup(this, target).prepare());
        prepared.put(target, ids);
        listings.remove(target.name());
      }
      return ids;
    }
  }

  boolean isPrepared(Target target) {
    return prepared.containsKey(target);
  }

  /** Returns every docIdField but {@code _id} that the collection's unique indexes allow for. */
  List<Target> indexedTargets(String name) {
    return indexedTargets(name, index -> true);
  }

  private List<Target> indexedTargets(String name, Predicate<UniqueIndex> wanted) {
    try {
      return UniqueIndex.of(collection(name)).stream()
          .filter(wanted)
          .flatMap(index -> index.target(name).stream())
          .toList();
    } catch (MongoException e) {
      if (MongoErrors.code(e) == MongoErrors.NOT_ON_A_VIEW) {
        return List.of();
      }
      throw e;
    }
  }

  /** Returns this process's docIdFields for a collection, and those with a Mailroom index. */
  List<Target> recentDocIdFields(String name) {
    long now = SteadyClock.INSTANCE.millis();
    Listing known = listings.get(name);
    if (known == null || now - known.at > LISTING_MILLIS) {
      Stream<Target> own = prepared.keySet().stream().filter(target -> target.name().equals(name));
      List<Target> indexed = indexedTargets(name, UniqueIndex::isOwn);
      known = new Listing(Stream.concat(own, indexed.stream()).distinct().toList(), now);
      listings.put(name, known);
    }
    return known.targets;
  }
}
