package dev.mailroom.mongodb.internal.store;

import com.mongodb.MongoCommandException;
import com.mongodb.MongoException;
import com.mongodb.client.MongoCollection;
import com.mongodb.client.model.Accumulators;
import com.mongodb.client.model.Aggregates;
import com.mongodb.client.model.Filters;
import com.mongodb.client.model.Projections;
import dev.mailroom.Outage;
import dev.mailroom.internal.Backoff;
import dev.mailroom.internal.Text;
import dev.mailroom.mongodb.internal.CollectionInfo;
import dev.mailroom.mongodb.internal.IndexBuilds;
import dev.mailroom.mongodb.internal.MongoErrors;
import dev.mailroom.mongodb.internal.MongoExpressions;
import dev.mailroom.store.internal.bson.BsonToJson;
import dev.mailroom.store.internal.bson.FieldPaths;
import dev.mailroom.store.internal.names.NameRegistry;
import dev.mailroom.store.spi.Target;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;
import org.bson.BsonArray;
import org.bson.BsonBoolean;
import org.bson.BsonDocument;
import org.bson.BsonInt32;
import org.bson.BsonNull;
import org.bson.BsonString;
import org.bson.BsonValue;
import org.bson.conversions.Bson;
import org.jspecify.annotations.Nullable;

/** Checks that a collection can be a target, and creates its unique index. */
public final class TargetSetup {
  private static final int CANNOT_CREATE_INDEX = 67;
  private static final int BAD_HINT = 2;
  private static final int SAMPLE = 100;
  private static final Backoff BACKOFF = new Backoff(200, 2000);

  private final MongoSchema schema;
  private final Target target;
  private final MongoCollection<BsonDocument> collection;
  private final CollectionInfo info;

  public TargetSetup(MongoSchema schema, Target target) {
    this.schema = schema;
    this.target = target;
    this.collection = schema.collection(target.name());
    this.info = CollectionInfo.of(schema.connection.database, target.name());
  }

  /** Creates the index, or waits for another process's build, and returns a lookup that uses it. */
  IdLookup prepare() {
    if (info.kind().equals(CollectionInfo.VIEW) && target.isKeyedById()) {
      // An iterator may read from a view, which needs no index for _id.
      return new IdLookup(target, false, false);
    }
    info.checkIsPlain("a target");
    for (int checks = 1; ; checks++) {
      List<UniqueIndex> indexes = indexes();
      boolean isLoose = checkCollation(indexes);
      Optional<UniqueIndex> index = usable(indexes, isLoose);
      if (target.isKeyedById() || index.filter(this::isReady).isPresent()) {
        boolean isExact = index.filter(one -> one.collation().isEmpty()).isPresent();
        return new IdLookup(target, isExact && !info.collation().isEmpty(), isLoose && !isExact);
      }
      if (index.isEmpty()) {
        build(indexes);
      } else {
        if (checks == 1) {
          IndexBuilds.logWait(collection);
        }
        BACKOFF.sleepAfter(checks);
      }
    }
  }

  /** Throws what {@link #prepare} or a write would throw, and changes nothing. */
  public void verify() {
    info.checkIsPlain("a target");
    List<UniqueIndex> indexes = indexes();
    if (usable(indexes, checkCollation(indexes)).isEmpty() && !target.isKeyedById()) {
      checkCanBuild(indexes);
      List<String> key = shardKey();
      if (!key.equals(target.docIdFields().stream().limit(key.size()).toList())) {
        throw cannotIndex(shardedOn(String.join(", ", key)), null);
      }
      List<String> duplicates = duplicateIds();
      if (!duplicates.isEmpty()) {
        throw cannotIndex(describeDuplicates(duplicates), null);
      }
    }
  }

  /** Returns the unique indexes, starting with those that have no collation. */
  private List<UniqueIndex> indexes() {
    return target.isKeyedById()
        ? List.of()
        : UniqueIndex.of(collection).stream()
            .sorted(Comparator.comparing(one -> !one.collation().isEmpty()))
            .toList();
  }

  /** Picks an index for lookups. Any collation will do if the ids are not text. */
  private Optional<UniqueIndex> usable(List<UniqueIndex> indexes, boolean hasNoTextIds) {
    List<BsonDocument> collations = List.of(new BsonDocument(), info.collation());
    return indexes.stream()
        .filter(one -> one.covers(target) && !one.isHidden())
        .filter(one -> hasNoTextIds || collations.contains(one.collation()))
        .findFirst();
  }

  /**
   * Returns whether the target's collation is loose, so that "abc" and "ABC" are one id. Mailroom
   * orders writes by the exact id, so this throws if such a target may have text for ids.
   */
  private boolean checkCollation(List<UniqueIndex> indexes) {
    if (indexes.stream().anyMatch(one -> one.covers(target) && one.collation().isEmpty())) {
      return false;
    }
    boolean isLoose =
        isLoose(info.collation())
            || indexes.stream()
                .anyMatch(one -> one.hasFieldsOf(target) && isLoose(one.collation()));
    if (isLoose && mayHaveTextIds()) {
      throw new Outage(IdLookup.looseCollation(target));
    }
    return isLoose;
  }

  private static boolean isLoose(BsonDocument collation) {
    return collation.getNumber("strength", new BsonInt32(3)).intValue() < 3
        || BsonBoolean.TRUE.equals(collation.get("numericOrdering"))
        || new BsonString("shifted").equals(collation.get("alternate"));
  }

  private boolean mayHaveTextIds() {
    Stream<String> roots = target.docIdFields().stream().map(path -> FieldPaths.steps(path).get(0));
    Bson fields = Projections.include(roots.distinct().toList());
    List<BsonDocument> sample = new ArrayList<>();
    collection.find(UniqueIndex.hasId(target)).projection(fields).limit(SAMPLE).into(sample);
    List<BsonValue> ids = sample.stream().map(target::idIn).filter(Objects::nonNull).toList();
    return ids.isEmpty() || ids.stream().anyMatch(IdLookup::holdsText);
  }

  /** MongoDB lists an index that is being built like any other, but refuses a hint of it. */
  private boolean isReady(UniqueIndex index) {
    try {
      collection.find().projection(Projections.include(Target.ID)).hintString(index.name()).first();
      return true;
    } catch (MongoException e) {
      if (MongoErrors.code(e) == BAD_HINT) {
        return false;
      }
      throw e;
    }
  }

  private void checkCanBuild(List<UniqueIndex> indexes) {
    checkHasNoNarrowerKey(indexes);
    if (indexes.stream().anyMatch(one -> one.covers(target) && one.isHidden())) {
      throw cannotIndex("there is one, and it is hidden; unhide it", null);
    }
  }

  private void build(List<UniqueIndex> indexes) {
    checkCanBuild(indexes);
    try {
      IndexBuilds.create(collection, UniqueIndex.modelFor(target));
    } catch (MongoException e) {
      String cause =
          switch (MongoErrors.code(e)) {
            case MongoErrors.DUPLICATE_KEY -> describeDuplicates(duplicateIds());
            case CANNOT_CREATE_INDEX ->
                String.valueOf(e.getMessage()).contains("shard key")
                    ? shardedOn("another key")
                    : "MongoDB refuses it; the collection may have too many indexes";
            default -> MongoErrors.describe(e);
          };
      throw cannotIndex(cause, e);
    }
  }

  private Outage cannotIndex(String cause, @Nullable Throwable error) {
    return new Outage(
        "cannot make the unique index on \"%s\" of \"%s\": %s"
            .formatted(target.docIdField(), target.name(), cause),
        error);
  }

  private static String shardedOn(String key) {
    return "it is sharded on %s, and MongoDB keeps only ids unique that start with the shard key; put that key first in docIdField"
        .formatted(key);
  }

  private static String describeDuplicates(List<String> ids) {
    return "some of its documents share a value there"
        + (ids.isEmpty() ? "" : ", such as " + Text.oneLine(String.join(" and ", ids)))
        + "; merge them, or choose another docIdField";
  }

  /** Returns a few of the ids that more than one document has. */
  private List<String> duplicateIds() {
    BsonArray id =
        new BsonArray(target.docIdFields().stream().map(MongoExpressions::valueAt).toList());
    return collection
        .withTimeout(0, TimeUnit.SECONDS)
        .aggregate(
            List.of(
                Aggregates.match(UniqueIndex.hasId(target)),
                Aggregates.group(id.size() == 1 ? id.get(0) : id, Accumulators.sum("count", 1)),
                Aggregates.match(Filters.gt("count", 1)),
                Aggregates.limit(3)))
        .collation(IdLookup.EXACT)
        .allowDiskUse(true)
        .map(group -> Text.shorten(BsonToJson.text(group.get(Target.ID, BsonNull.VALUE)), 100))
        .into(new ArrayList<>());
  }

  /** Returns no fields if the collection is not sharded, or the user may not read the config. */
  private List<String> shardKey() {
    MongoCollection<BsonDocument> sharded =
        schema.connection.otherDatabase("config").getCollection("collections", BsonDocument.class);
    String name = collection.getNamespace().getFullName();
    try {
      BsonDocument entry =
          sharded.find(Filters.and(Filters.eq(name), Filters.ne("unsplittable", true))).first();
      return entry == null ? List.of() : List.copyOf(entry.getDocument("key").keySet());
    } catch (MongoCommandException notAllowed) {
      return List.of();
    }
  }

  /** An index for an old, shorter docIdField would refuse documents that differ in a new field. */
  private void checkHasNoNarrowerKey(List<UniqueIndex> indexes) {
    for (UniqueIndex index : indexes) {
      Target old = index.isOwn() ? index.target(target.name()).orElse(null) : null;
      if (old != null
          && old.docIdFields().size() < target.docIdFields().size()
          && !schema.isPrepared(old)
          && target.docIdFields().containsAll(old.docIdFields())) {
        String cause =
            NameRegistry.keyHasChanged(target.name(), old.docIdField(), target.docIdField())
                .getMessage();
        throw new Outage("the index mailroom_" + old.docIdField() + " is still there: " + cause);
      }
    }
  }
}
