package dev.mailroom.mongodb;

import com.mongodb.client.ClientSession;
import com.mongodb.client.model.Filters;
import com.mongodb.client.model.InsertOneModel;
import com.mongodb.client.model.ReplaceOneModel;
import com.mongodb.client.model.UpdateOneModel;
import com.mongodb.client.model.UpdateOptions;
import com.mongodb.client.model.Updates;
import com.mongodb.client.model.WriteModel;
import dev.mailroom.bson.ObjectIds;
import dev.mailroom.store.DocKey;
import dev.mailroom.store.Draft;
import dev.mailroom.store.Target;
import dev.mailroom.store.Workspace;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.bson.BsonDateTime;
import org.bson.BsonDocument;
import org.bson.BsonString;
import org.jspecify.annotations.Nullable;

/**
 * One transaction's guards. In two races the transactions write no common document: an insert
 * against the delete of a missing document, and two that each write what the other only read. For
 * those, both sides write the document's guard. A deleted document's guard is its tombstone.
 */
final class Guards {
  private static final String DELETED = "deleted";
  private static final String NONCE = "nonce";

  /** Longer than any transaction. */
  private static final Duration LIFETIME = Duration.ofHours(1);

  private final Layout layout;
  private final ClientSession session;
  private final BsonDateTime expiry = Syntax.date(Instant.now().plus(LIFETIME));
  private final Map<DocKey, BsonDocument> tombstones = new HashMap<>();

  /** The keys that were looked for and have no guard, with the id that it would have. */
  private final Map<DocKey, String> unguarded = new HashMap<>();

  private final Map<String, List<Target>> indexed = new HashMap<>();

  Guards(Layout layout, ClientSession session) {
    this.layout = layout;
    this.session = session;
  }

  void load(Finder finder, Stream<DocKey> missing) {
    Map<String, DocKey> byId = new HashMap<>();
    missing.forEach(key -> byId.put(key.digest(), key));
    for (BsonDocument guard : finder.find(layout.guards, byId.keySet().stream())) {
      DocKey key = byId.remove(guard.getString(Target.ID).getValue());
      if (guard.containsKey(DELETED)) {
        tombstones.put(key, guard.getDocument(DELETED));
      }
    }
    byId.forEach((id, key) -> unguarded.put(key, id));
  }

  /** It always reads, as no insert would show a wrong guess. */
  Map<DocKey, BsonDocument> tombstonesOf(List<DocKey> keys) {
    Map<String, DocKey> byId = new HashMap<>();
    keys.forEach(key -> byId.put(key.digest(), key));
    return Finder.reading(session).find(layout.guards, byId.keySet().stream()).stream()
        .filter(guard -> guard.containsKey(DELETED))
        .collect(
            Collectors.toMap(
                guard -> byId.get(guard.getString(Target.ID).getValue()),
                guard -> guard.getDocument(DELETED)));
  }

  @Nullable BsonDocument tombstone(DocKey key) {
    return tombstones.get(key);
  }

  void write(Workspace workspace) {
    List<Draft> guarded = new ArrayList<>(workspace.onlyRead());
    boolean reliesOnReads = workspace.reliesOnReads();
    for (Draft draft : workspace.changed()) {
      if (reliesOnReads || draft.before().isEmpty() || draft.tombstone().isPresent()) {
        guarded.add(draft);
      }
    }
    List<WriteModel<BsonDocument>> inserts = new ArrayList<>();
    List<WriteModel<BsonDocument>> writes = new ArrayList<>();
    for (Draft draft : guarded) {
      String newId = unguarded.remove(draft.key());
      String id = newId == null ? draft.key().digest() : newId;
      // A write that changes nothing conflicts with nothing, hence the nonce.
      BsonDocument guard =
          new BsonDocument(Target.ID, new BsonString(id)).append(NONCE, ObjectIds.next());
      draft
          .tombstone()
          .ifPresentOrElse(
              version -> guard.put(DELETED, version), () -> guard.put(Layout.EXPIRE_AT, expiry));
      if (newId != null) {
        inserts.add(new InsertOneModel<>(guard));
      } else {
        writes.add(new ReplaceOneModel<>(Filters.eq(id), guard, MongoStore.UPSERT));
      }
    }
    writes.addAll(0, inserts);
    if (reliesOnReads) {
      guarded.stream().flatMap(this::otherKeys).map(this::touch).forEach(writes::add);
    }
    if (!writes.isEmpty()) {
      layout.guards.bulkWrite(session, writes);
    }
  }

  /**
   * Another transaction may use another docIdField. So a stored document is also guarded by its
   * _id. A key that a document gains, or that a read missed, is guarded under each unique index, in
   * that index's order of fields.
   */
  private Stream<DocKey> otherKeys(Draft draft) {
    DocKey own = draft.key();
    BsonDocument before = draft.before().orElseGet(BsonDocument::new);
    BsonDocument after = draft.after().orElseGet(BsonDocument::new);
    if (after.isEmpty()) {
      own.putInto(after);
    }
    // Listing takes no lock, and no new index can be finished while this transaction is open.
    Stream<DocKey> gained =
        indexed.computeIfAbsent(own.target().name(), layout::indexedTargets).stream()
            .flatMap(target -> DocKey.in(after, target).stream())
            .filter(key -> !key.isIn(before));
    return Stream.concat(own.byIdOf(before).stream(), gained).filter(key -> !key.equals(own));
  }

  /** A tombstone there stays. */
  private WriteModel<BsonDocument> touch(DocKey key) {
    return new UpdateOneModel<>(
        Filters.eq(key.digest()),
        Updates.combine(
            Updates.set(NONCE, ObjectIds.next()), Updates.setOnInsert(Layout.EXPIRE_AT, expiry)),
        new UpdateOptions().upsert(true));
  }
}
