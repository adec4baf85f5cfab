package dev.mailroom.mongodb.internal.store;

import com.mongodb.client.ClientSession;
import com.mongodb.client.model.Filters;
import com.mongodb.client.model.InsertOneModel;
import com.mongodb.client.model.ReplaceOneModel;
import com.mongodb.client.model.UpdateOneModel;
import com.mongodb.client.model.UpdateOptions;
import com.mongodb.client.model.Updates;
import com.mongodb.client.model.WriteModel;
import dev.mailroom.mongodb.internal.MongoExpressions;
import dev.mailroom.store.internal.bson.ObjectIds;
import dev.mailroom.store.internal.merge.MergeWorkspace;
import dev.mailroom.store.internal.merge.MergedDocument;
import dev.mailroom.store.spi.DocKey;
import dev.mailroom.store.spi.Target;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.bson.BsonDateTime;
import org.bson.BsonDocument;
import org.bson.BsonString;

/**
 * Makes racing transactions conflict when they write no common document. That happens when an
 * insert races with the delete of a missing document, and when each writes what the other only
 * read. Both sides then write the document's guard. A deleted document's guard is its tombstone.
 */
final class ConflictGuards {
  static final String DELETED = "deleted";
  private static final String NONCE = "nonce";

  /** A guard must outlive any transaction. */
  private static final Duration LIFETIME = Duration.ofHours(1);

  private final MongoSchema schema;
  private final ClientSession session;
  private final BsonDateTime expiry = MongoExpressions.date(Instant.now().plus(LIFETIME));

  /** The keys that {@link #load} found no guard for, each with the id that its guard would have. */
  private final Map<DocKey, String> unguarded = new HashMap<>();

  private final Map<String, List<Target>> indexed = new HashMap<>();

  ConflictGuards(MongoSchema schema, ClientSession session) {
    this.schema = schema;
    this.session = session;
  }

  /** Reads the guards of keys that have no document, and returns the tombstones among them. */
  Map<DocKey, BsonDocument> load(IdReader reader, Stream<DocKey> missing) {
    Map<String, DocKey> byId = new HashMap<>();
    missing.forEach(key -> byId.put(key.digest(), key));
    Map<String, BsonDocument> guards = reader.find(schema.guards, session, byId.keySet());
    Map<DocKey, BsonDocument> tombstones = new HashMap<>();
    byId.forEach(
        (id, key) -> {
          BsonDocument guard = guards.get(id);
          if (guard == null) {
            unguarded.put(key, id);
          } else if (guard.containsKey(DELETED)) {
            tombstones.put(key, guard.getDocument(DELETED));
          }
        });
    return tombstones;
  }

  void write(MergeWorkspace workspace) {
    List<MergedDocument> guarded = new ArrayList<>(workspace.onlyRead());
    boolean reliesOnReads = workspace.reliesOnReads();
    for (MergedDocument merged : workspace.changed()) {
      if (reliesOnReads || merged.before().isEmpty() || merged.tombstone().isPresent()) {
        guarded.add(merged);
      }
    }
    List<WriteModel<BsonDocument>> inserts = new ArrayList<>();
    List<WriteModel<BsonDocument>> writes = new ArrayList<>();
    for (MergedDocument merged : guarded) {
      String newId = unguarded.remove(merged.key());
      String id = newId == null ? merged.key().digest() : newId;
      // MongoDB sees no conflict in a write that changes nothing, so each has a new nonce.
      BsonDocument guard =
          new BsonDocument(Target.ID, new BsonString(id)).append(NONCE, ObjectIds.next());
      merged
          .tombstone()
          .ifPresentOrElse(
              version -> guard.put(DELETED, version),
              () -> guard.put(MongoSchema.EXPIRE_AT, expiry));
      if (newId != null) {
        inserts.add(new InsertOneModel<>(guard));
      } else {
        writes.add(new ReplaceOneModel<>(Filters.eq(id), guard, MongoExpressions.UPSERT));
      }
    }
    writes.addAll(0, inserts);
    if (reliesOnReads) {
      guarded.stream().flatMap(this::otherKeys).map(this::touch).forEach(writes::add);
    }
    if (!writes.isEmpty()) {
      schema.guards.bulkWrite(session, writes);
    }
  }

  /**
   * Returns the further keys to guard, since another transaction may use another docIdField. A
   * stored document is also guarded by its _id. A key that a document gains, or that a read missed,
   * is guarded under each unique index, in that index's order of fields.
   */
  private Stream<DocKey> otherKeys(MergedDocument merged) {
    DocKey own = merged.key();
    BsonDocument before = merged.before().orElseGet(BsonDocument::new);
    BsonDocument after = merged.after().orElseGet(BsonDocument::new);
    if (after.isEmpty()) {
      own.putInto(after);
    }
    // Listing indexes takes no lock, and no index build can finish while this transaction is open.
    Stream<DocKey> gained =
        indexed.computeIfAbsent(own.target().name(), schema::indexedTargets).stream()
            .flatMap(target -> DocKey.in(after, target).stream())
            .filter(key -> !key.isIn(before));
    return Stream.concat(own.byIdOf(before).stream(), gained).filter(key -> !key.equals(own));
  }

  /** Writes a key's guard, and keeps its tombstone if it has one. */
  private WriteModel<BsonDocument> touch(DocKey key) {
    return new UpdateOneModel<>(
        Filters.eq(key.digest()),
        Updates.combine(
            Updates.set(NONCE, ObjectIds.next()),
            Updates.setOnInsert(MongoSchema.EXPIRE_AT, expiry)),
        new UpdateOptions().upsert(true));
  }
}
