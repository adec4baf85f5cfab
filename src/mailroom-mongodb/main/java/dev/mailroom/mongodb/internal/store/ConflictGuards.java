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
 * One transaction's guards. In two races the transactions write no common document: an insert
 * against the delete of a missing document, and two that each write what the other only read. For
 * those, both sides write the document's guard. A deleted document's guard is its tombstone.
 */
final class ConflictGuards {
  private static final String DELETED = "deleted";
  private static final String NONCE = "nonce";

  /** Longer than any transaction. */
  private static final Duration LIFETIME = Duration.ofHours(1);

  private final MongoSchema schema;
  private final ClientSession session;
  private final BsonDateTime expiry = MongoExpressions.date(Instant.now().plus(LIFETIME));

  /** The keys that were looked for and have no guard, with the id that it would have. */
  private final Map<DocKey, String> unguarded = new HashMap<>();

  private final Map<String, List<Target>> indexed = new HashMap<>();

  ConflictGuards(MongoSchema schema, ClientSession session) {
    this.schema = schema;
    this.session = session;
  }

  /** Reads the guards of keys that have no document, and returns the tombstones among them. */
  Map<DocKey, BsonDocument> load(Stream<DocKey> missing) {
    Map<String, DocKey> byId = new HashMap<>();
    missing.forEach(key -> byId.put(key.digest(), key));
    Map<String, BsonDocument> guards = MongoSchema.findByIds(schema.guards, session, byId.keySet());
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
    for (MergedDocument draft : workspace.changed()) {
      if (reliesOnReads || draft.before().isEmpty() || draft.tombstone().isPresent()) {
        guarded.add(draft);
      }
    }
    List<WriteModel<BsonDocument>> inserts = new ArrayList<>();
    List<WriteModel<BsonDocument>> writes = new ArrayList<>();
    for (MergedDocument draft : guarded) {
      String newId = unguarded.remove(draft.key());
      String id = newId == null ? draft.key().digest() : newId;
      // A write that changes nothing conflicts with nothing, hence the nonce.
      BsonDocument guard =
          new BsonDocument(Target.ID, new BsonString(id)).append(NONCE, ObjectIds.next());
      draft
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
   * Another transaction may use another docIdField. So a stored document is also guarded by its
   * _id. A key that a document gains, or that a read missed, is guarded under each unique index, in
   * that index's order of fields.
   */
  private Stream<DocKey> otherKeys(MergedDocument draft) {
    DocKey own = draft.key();
    BsonDocument before = draft.before().orElseGet(BsonDocument::new);
    BsonDocument after = draft.after().orElseGet(BsonDocument::new);
    if (after.isEmpty()) {
      own.putInto(after);
    }
    // Listing takes no lock, and no new index can be finished while this transaction is open.
    Stream<DocKey> gained =
        indexed.computeIfAbsent(own.target().name(), schema::indexedTargets).stream()
            .flatMap(target -> DocKey.in(after, target).stream())
            .filter(key -> !key.isIn(before));
    return Stream.concat(own.byIdOf(before).stream(), gained).filter(key -> !key.equals(own));
  }

  /** A tombstone there stays. */
  private WriteModel<BsonDocument> touch(DocKey key) {
    return new UpdateOneModel<>(
        Filters.eq(key.digest()),
        Updates.combine(
            Updates.set(NONCE, ObjectIds.next()),
            Updates.setOnInsert(MongoSchema.EXPIRE_AT, expiry)),
        new UpdateOptions().upsert(true));
  }
}
