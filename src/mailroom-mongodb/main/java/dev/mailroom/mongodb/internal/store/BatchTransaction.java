package dev.mailroom.mongodb.internal.store;

import static java.util.stream.Collectors.groupingBy;
import static java.util.stream.Collectors.toSet;

import com.mongodb.client.ClientSession;
import com.mongodb.client.model.DeleteOneModel;
import com.mongodb.client.model.InsertOneModel;
import com.mongodb.client.model.UpdateOneModel;
import com.mongodb.client.model.WriteModel;
import dev.mailroom.outbox.internal.StoreOutbox;
import dev.mailroom.store.internal.bson.Storable;
import dev.mailroom.store.internal.merge.MergeWorkspace;
import dev.mailroom.store.internal.merge.MergedDocument;
import dev.mailroom.store.spi.Commit;
import dev.mailroom.store.spi.DocKey;
import dev.mailroom.store.spi.InboxStore.Outcome;
import dev.mailroom.store.spi.NumberAddition;
import dev.mailroom.store.spi.Publication;
import dev.mailroom.store.spi.Removal;
import dev.mailroom.store.spi.Target;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Stream;
import org.bson.BsonDocument;

/**
 * The body of one transaction: it reads what its commits touch, merges in the JVM, and writes back.
 * If anyone changed a written document since the read, MongoDB raises a write conflict. {@link
 * ConflictGuards} cover the other races.
 */
final class BatchTransaction {
  private final MongoSchema schema;
  private final StoreOutbox outbox;
  private final ClientSession session;
  private final IdReader reader;
  private final ConflictGuards guards;

  BatchTransaction(MongoSchema schema, StoreOutbox outbox, ClientSession session, IdReader reader) {
    this.reader = reader;
    this.outbox = outbox;
    this.schema = schema;
    this.session = session;
    this.guards = new ConflictGuards(schema, session);
  }

  List<Outcome> run(List<Commit> commits) {
    MergeWorkspace workspace = load(commits);
    List<Outcome> outcomes = new ArrayList<>();
    List<BsonDocument> marks = new ArrayList<>();
    List<Publication> publications = new ArrayList<>();
    List<Removal> removals = new ArrayList<>();
    for (Commit commit : commits) {
      Outcome outcome = workspace.apply(commit);
      outcomes.add(outcome);
      if (outcome != Outcome.CONFLICT && commit.removal() != null) {
        removals.add(commit.removal());
      }
      if (outcome.isApplied()) {
        marks.add(MongoSchema.toBson(commit.mark()));
        publications.addAll(commit.publications());
      }
    }
    if (!marks.isEmpty()) {
      // Targets are written first, so that a conflict on them wastes the least work.
      writeTargets(workspace.changed());
      guards.write(workspace);
      MongoOutbox.write(schema, outbox, session, reader, publications);
      schema.marks.insertMany(session, marks);
    }
    Removals.apply(schema, session, removals);
    return outcomes;
  }

  private MergeWorkspace load(List<Commit> commits) {
    List<String> markKeys = commits.stream().map(commit -> commit.mark().key()).toList();
    Set<String> storedMarks = new HashSet<>(reader.find(schema.marks, session, markKeys).keySet());
    storedMarks.addAll(
        new IdReader(false).find(schema.marks, session, Commit.awaitedBy(commits)).keySet());
    MergeWorkspace workspace =
        new MergeWorkspace(storedMarks, NumberAddition.TYPED, schema::recentDocIdFields);
    Set<DocKey> keys = commits.stream().flatMap(commit -> commit.keys().stream()).collect(toSet());
    Map<DocKey, BsonDocument> stored = new HashMap<>();
    keys.stream()
        .collect(groupingBy(DocKey::target))
        .forEach(
            (target, wanted) ->
                stored.putAll(
                    schema
                        .prepare(target)
                        .find(
                            wanted,
                            filter -> schema.collection(target.name()).find(session, filter))));
    Map<DocKey, BsonDocument> tombstones =
        guards.load(reader, keys.stream().filter(key -> !stored.containsKey(key)));
    keys.forEach(key -> workspace.loadById(key, stored.get(key), tombstones.get(key)));
    Stream<DocKey> others =
        commits.stream()
            .flatMap(commit -> commit.writes().stream())
            .filter(write -> !stored.containsKey(write.key()))
            .flatMap(workspace::otherKeysOf);
    // These are always read, as the transaction inserts nothing that would collide with them.
    guards.load(new IdReader(false), others).forEach(workspace::loadOtherTombstone);
    return workspace;
  }

  private void writeTargets(List<MergedDocument> changed) {
    Map<String, List<WriteModel<BsonDocument>>> writes = new TreeMap<>();
    // The driver sends one command for each run of writes of a kind, so keep the kinds together.
    List<MergedDocument> byKind = new ArrayList<>(changed);
    byKind.sort(Comparator.comparingInt(BatchTransaction::writeOrder));
    for (MergedDocument merged : byKind) {
      toWrite(merged)
          .ifPresent(
              write ->
                  writes
                      .computeIfAbsent(merged.key().target().name(), name -> new ArrayList<>())
                      .add(write));
    }
    writes.forEach((name, models) -> schema.collection(name).bulkWrite(session, models));
  }

  /** Deletes and updates go first, as they may free a unique value for an insert. */
  private static int writeOrder(MergedDocument merged) {
    if (merged.tombstone().isPresent()) {
      return 0;
    }
    return merged.before().isPresent() ? 1 : 2;
  }

  private static Optional<WriteModel<BsonDocument>> toWrite(MergedDocument merged) {
    Optional<BsonDocument> after = merged.after().map(Storable::encode);
    if (merged.before().isEmpty()) {
      return after.map(InsertOneModel::new);
    }
    BsonDocument filter =
        new BsonDocument(Target.ID, new BsonDocument("$eq", merged.before().get().get(Target.ID)));
    if (after.isEmpty()) {
      return Optional.of(new DeleteOneModel<>(filter));
    }
    // Only inside $literal is every key and string plain data. MongoDB logs just the difference.
    BsonDocument stage =
        new BsonDocument("$replaceWith", new BsonDocument("$literal", after.get()));
    return Optional.of(new UpdateOneModel<>(filter, List.of(stage)));
  }
}
