package dev.mailroom.mongodb;

import com.mongodb.client.ClientSession;
import com.mongodb.client.MongoCollection;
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
import java.util.Optional;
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

  private final MongoCollection<BsonDocument> collection;
  private final ClientSession session;
  private final BsonDateTime expiry = Syntax.date(Instant.now().plus(LIFETIME));
  private final Map<String, BsonDocument> found = new HashMap<>();

  Guards(Layout layout, ClientSession session) {
    this.collection = layout.guards;
    this.session = session;
  }

  void load(Finder finder, Stream<DocKey> missing) {
    finder
        .find(collection, missing.map(DocKey::digest))
        .forEach(guard -> found.put(guard.getString(Target.ID).getValue(), guard));
  }

  @Nullable BsonDocument tombstone(DocKey key) {
    BsonDocument guard = found.isEmpty() ? null : found.get(key.digest());
    return guard != null && guard.containsKey(DELETED) ? guard.getDocument(DELETED) : null;
  }

  void write(Workspace workspace) {
    List<Draft> guarded = new ArrayList<>(workspace.onlyRead());
    boolean reliesOnReads = !guarded.isEmpty();
    for (Draft draft : workspace.changed()) {
      if (reliesOnReads || draft.before().isEmpty() || draft.tombstone().isPresent()) {
        guarded.add(draft);
      }
    }
    List<WriteModel<BsonDocument>> inserts = new ArrayList<>();
    List<WriteModel<BsonDocument>> writes = new ArrayList<>();
    for (Draft draft : guarded) {
      String id = draft.key().digest();
      // A write that changes nothing conflicts with nothing, hence the nonce.
      BsonDocument guard =
          new BsonDocument(Target.ID, new BsonString(id)).append(NONCE, ObjectIds.next());
      draft
          .tombstone()
          .ifPresentOrElse(
              version -> guard.put(DELETED, version), () -> guard.put(Layout.EXPIRE_AT, expiry));
      if (draft.before().isEmpty() && !found.containsKey(id)) {
        inserts.add(new InsertOneModel<>(guard));
      } else {
        writes.add(new ReplaceOneModel<>(Filters.eq(id), guard, MongoStore.UPSERT));
      }
    }
    writes.addAll(0, inserts);
    if (reliesOnReads) {
      guarded.forEach(draft -> guardById(draft).ifPresent(writes::add));
    }
    if (!writes.isEmpty()) {
      collection.bulkWrite(session, writes);
    }
  }

  /** Another transaction may know the document by another docIdField. A tombstone there stays. */
  private Optional<WriteModel<BsonDocument>> guardById(Draft draft) {
    return draft
        .before()
        .filter(stored -> !draft.key().target().isKeyedById())
        .flatMap(draft.key()::byIdOf)
        .map(
            key ->
                new UpdateOneModel<>(
                    Filters.eq(key.digest()),
                    Updates.combine(
                        Updates.set(NONCE, ObjectIds.next()),
                        Updates.setOnInsert(Layout.EXPIRE_AT, expiry)),
                    new UpdateOptions().upsert(true)));
  }
}
