package dev.mailroom.mongodb;

import com.mongodb.MongoException;
import com.mongodb.client.MongoCollection;
import com.mongodb.client.MongoDatabase;
import com.mongodb.client.model.IndexOptions;
import com.mongodb.client.model.Indexes;
import dev.mailroom.Outage;
import dev.mailroom.names.NameRegistry;
import dev.mailroom.store.Target;
import dev.mailroom.support.SteadyClock;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.bson.BsonBoolean;
import org.bson.BsonDocument;

/** The store's collections and their indexes. */
final class Layout {
  static final String EXPIRE_AT = "expireAt";

  private static final long LISTING_MILLIS = 10_000;

  private record Listing(List<Target> targets, long at) {}

  final MongoConnection connection;
  final MongoCollection<BsonDocument> marks;

  /** Tombstones, and short-lived records that make two transactions conflict. */
  final MongoCollection<BsonDocument> guards;

  final MongoCollection<BsonDocument> failed;
  final MongoCollection<BsonDocument> outbox;

  /** The last sequence of each topic and key. */
  final MongoCollection<BsonDocument> lanes;

  final MongoCollection<BsonDocument> leases;
  final MongoCollection<BsonDocument> notes;

  private final MongoDatabase database;
  private final Map<String, Listing> listings = new ConcurrentHashMap<>();
  private final Set<Target> prepared = ConcurrentHashMap.newKeySet();

  Layout(MongoConnection connection, MongoDatabase database, String failed) {
    this.connection = connection;
    this.database = database;
    this.marks = collection("mailroom_marks");
    this.guards = collection("mailroom_guards");
    this.failed = collection(failed);
    this.outbox = collection("mailroom_outbox");
    this.lanes = collection("mailroom_lanes");
    this.leases = collection("mailroom_leases");
    this.notes = collection("mailroom_notes");
  }

  MongoCollection<BsonDocument> collection(String name) {
    return database.getCollection(name, BsonDocument.class);
  }

  void create() {
    for (MongoCollection<BsonDocument> expiring : List.of(marks, guards, lanes, notes)) {
      expiring.createIndex(
          Indexes.ascending(EXPIRE_AT), new IndexOptions().expireAfter(0L, TimeUnit.SECONDS));
    }
    failed.createIndex(Indexes.ascending(MongoFailed.FAILED_AT, Target.ID));
    outbox.createIndex(Indexes.ascending("topic", "sequence", "lane"));
  }

  /**
   * Makes the target's unique index, once. Its absence would fail every message, so it is an
   * outage.
   */
  void prepare(Target target) {
    if (target.name().equals(failed.getNamespace().getCollectionName())) {
      throw new IllegalArgumentException(
          "\"" + target.name() + "\" holds failed messages, so it cannot be a target");
    }
    if (prepared.contains(target)) {
      return;
    }
    synchronized (prepared) {
      if (!prepared.contains(target)) {
        if (!target.isKeyedById()) {
          index(target);
        }
        prepared.add(target);
        listings.remove(target.name());
      }
    }
  }

  private void index(Target target) {
    String field = target.docIdField();
    MongoCollection<BsonDocument> collection = collection(target.name());
    try {
      if (indexes(target.name()).noneMatch(index -> serves(index, target))) {
        checkHasNoNarrowerKey(target);
        // Partial, because documents that other routes made may lack the field. A build over a
        // large collection takes as long as it takes.
        collection
            .withTimeout(0, TimeUnit.SECONDS)
            .createIndex(
                Indexes.ascending(target.docIdFields()),
                new IndexOptions()
                    .name("mailroom_" + field)
                    .unique(true)
                    .partialFilterExpression(hasId(target)));
      }
    } catch (MongoException e) {
      String cause =
          MongoErrors.code(e) == MongoErrors.DUPLICATE_KEY
              ? "some of its documents share a value there; merge them, or choose another docIdField"
              : MongoErrors.describe(e);
      throw new Outage(
          "cannot make the unique index on \"%s\" of \"%s\": %s"
              .formatted(field, target.name(), cause),
          e);
    }
  }

  /**
   * The index of an earlier docIdField would refuse documents that differ only in the new fields.
   */
  private void checkHasNoNarrowerKey(Target target) {
    indexedTargets(target.name(), Layout::isOwn).stream()
        // Another replica may just have made the target's own index.
        .filter(old -> old.docIdFields().size() < target.docIdFields().size())
        .filter(
            old -> !prepared.contains(old) && target.docIdFields().containsAll(old.docIdFields()))
        .findFirst()
        .ifPresent(
            old -> {
              throw new Outage(
                  "the index mailroom_"
                      + old.docIdField()
                      + " is still there: "
                      + NameRegistry.keyHasChanged(
                              target.name(), old.docIdField(), target.docIdField())
                          .getMessage());
            });
  }

  /**
   * Each docIdField but {@code _id} that any process may be using on a collection, by its indexes.
   */
  List<Target> indexedTargets(String name) {
    return indexedTargets(name, index -> true);
  }

  private List<Target> indexedTargets(String name, Predicate<BsonDocument> wanted) {
    try {
      return indexes(name).filter(wanted).flatMap(index -> targetOf(name, index).stream()).toList();
    } catch (MongoException e) {
      if (MongoErrors.code(e) == MongoErrors.NOT_ON_A_VIEW) {
        return List.of();
      }
      throw e;
    }
  }

  /**
   * A collection's docIdFields: this process's, and those that Mailroom had indexed a moment ago.
   */
  List<Target> recentDocIdFields(String name) {
    long now = SteadyClock.INSTANCE.millis();
    Listing known = listings.get(name);
    if (known == null || now - known.at > LISTING_MILLIS) {
      known =
          new Listing(
              Stream.concat(
                      prepared.stream().filter(target -> target.name().equals(name)),
                      indexedTargets(name, Layout::isOwn).stream())
                  .distinct()
                  .toList(),
              now);
      listings.put(name, known);
    }
    return known.targets;
  }

  private static boolean isOwn(BsonDocument index) {
    return index.getString("name").getValue().startsWith("mailroom_");
  }

  private Stream<BsonDocument> indexes(String name) {
    return collection(name).listIndexes(BsonDocument.class).into(new ArrayList<>()).stream();
  }

  private static Optional<Target> targetOf(String name, BsonDocument index) {
    try {
      return Optional.of(new Target(name, List.copyOf(index.getDocument("key").keySet())))
          .filter(target -> serves(index, target));
    } catch (IllegalArgumentException cannotBeADocIdField) {
      return Optional.empty();
    }
  }

  private static boolean serves(BsonDocument index, Target target) {
    BsonDocument everyValue = hasId(target);
    return index.getDocument("key").keySet().equals(Set.copyOf(target.docIdFields()))
        && index.get("unique", BsonBoolean.FALSE).equals(BsonBoolean.TRUE)
        && index.getDocument("partialFilterExpression", everyValue).equals(everyValue);
  }

  private static BsonDocument hasId(Target target) {
    BsonDocument filter = new BsonDocument();
    target
        .docIdFields()
        .forEach(path -> filter.put(path, new BsonDocument("$exists", BsonBoolean.TRUE)));
    return filter;
  }
}
