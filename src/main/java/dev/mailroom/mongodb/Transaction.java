package dev.mailroom.mongodb;

import static java.util.stream.Collectors.groupingBy;
import static java.util.stream.Collectors.toSet;

import com.mongodb.client.ClientSession;
import com.mongodb.client.model.DeleteOneModel;
import com.mongodb.client.model.Filters;
import com.mongodb.client.model.InsertOneModel;
import com.mongodb.client.model.ReplaceOneModel;
import com.mongodb.client.model.UpdateOneModel;
import com.mongodb.client.model.WriteModel;
import dev.mailroom.bson.ObjectIds;
import dev.mailroom.bson.Storable;
import dev.mailroom.outbox.Outbox;
import dev.mailroom.store.Commit;
import dev.mailroom.store.DocKey;
import dev.mailroom.store.Draft;
import dev.mailroom.store.Mark;
import dev.mailroom.store.Publication;
import dev.mailroom.store.Removal;
import dev.mailroom.store.Store.Outcome;
import dev.mailroom.store.Target;
import dev.mailroom.store.Workspace;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Stream;
import org.bson.BsonDateTime;
import org.bson.BsonDocument;
import org.bson.BsonString;

/**
 * The body of one transaction: it reads what its commits touch, merges in the JVM, and writes back.
 * If anyone changed a written document since the read, MongoDB raises a write conflict.
 *
 * <p>That leaves two races in which the transactions write no common document: an insert against
 * the delete of a missing document, and two that each write what the other only read. For those,
 * both sides write the document's guard.
 */
final class Transaction {
  private static final String DELETED = "deleted";

  /** Longer than any transaction. */
  private static final Duration GUARD_LIFETIME = Duration.ofHours(1);

  private final Layout layout;
  private final Outbox outbox;
  private final ClientSession session;
  private final Finder markFinder;
  private final Finder keyFinder;
  private final Instant now = Instant.now();
  private final Map<String, BsonDocument> guards = new HashMap<>();

  /** What a try takes for granted, to spare reads. */
  enum Guess {
    NONE,
    /** An inbox has looked for the marks already, or sees few repeats. */
    NO_MARKS,
    /** Also that no missing document has a guard, and no outbox key a counter. */
    ALL_NEW
  }

  Transaction(Layout layout, Outbox outbox, ClientSession session, Guess guess) {
    this.outbox = outbox;
    this.layout = layout;
    this.session = session;
    this.markFinder = guess == Guess.NONE ? Finder.reading(session) : Finder.assumingNone(session);
    this.keyFinder =
        guess == Guess.ALL_NEW ? Finder.assumingNone(session) : Finder.reading(session);
  }

  /** Whether it came upon a guard or a counter. */
  boolean metKnownKeys() {
    return keyFinder.foundAny();
  }

  List<Outcome> run(List<Commit> commits) {
    Workspace workspace = load(commits);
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
      if (outcome == Outcome.APPLIED) {
        marks.add(toBson(commit.mark()));
        publications.addAll(commit.publications());
      }
    }
    if (!marks.isEmpty()) {
      // Targets first: if they conflict, the least work is wasted.
      writeTargets(workspace.changed());
      writeGuards(workspace);
      MongoOutbox.write(layout, outbox, session, keyFinder, publications);
      layout.marks.insertMany(session, marks);
    }
    Removals.apply(layout, session, removals);
    return outcomes;
  }

  private Workspace load(List<Commit> commits) {
    Stream<String> markKeys = commits.stream().map(commit -> commit.mark().key());
    Workspace workspace =
        new Workspace(
            markFinder.find(layout.marks, markKeys).stream().map(Transaction::id).collect(toSet()));
    Set<DocKey> keys = commits.stream().flatMap(commit -> commit.keys().stream()).collect(toSet());
    Map<DocKey, BsonDocument> stored = new HashMap<>();
    keys.stream()
        .collect(groupingBy(DocKey::target))
        .forEach(
            (target, wanted) -> {
              for (BsonDocument found :
                  layout
                      .collection(target.name())
                      .find(session, Ids.filter(target, wanted))
                      .batchSize(wanted.size() + 1)
                      .into(new ArrayList<>())) {
                DocKey.in(found, target).ifPresent(key -> stored.put(key, found));
              }
            });
    Stream<String> missing =
        keys.stream().filter(key -> !stored.containsKey(key)).map(DocKey::digest);
    keyFinder.find(layout.guards, missing).forEach(guard -> guards.put(id(guard), guard));
    for (DocKey key : keys) {
      BsonDocument guard = guards.isEmpty() ? null : guards.get(key.digest());
      workspace.loadById(
          key,
          stored.get(key),
          guard != null && guard.containsKey(DELETED) ? guard.getDocument(DELETED) : null);
    }
    return workspace;
  }

  private void writeTargets(List<Draft> changed) {
    Map<String, List<WriteModel<BsonDocument>>> writes = new TreeMap<>();
    // The driver sends one command for each run of writes of a kind, so keep the kinds together.
    List<Draft> byKind = new ArrayList<>(changed);
    byKind.sort(Comparator.comparingInt(Transaction::kind));
    for (Draft draft : byKind) {
      toWrite(draft)
          .ifPresent(
              write ->
                  writes
                      .computeIfAbsent(draft.key().target().name(), name -> new ArrayList<>())
                      .add(write));
    }
    writes.forEach((name, models) -> layout.collection(name).bulkWrite(session, models));
  }

  /** Deletes and updates go first, as they may free a unique value for an insert. */
  private static int kind(Draft draft) {
    if (draft.tombstone().isPresent()) {
      return 0;
    }
    return draft.before().isPresent() ? 1 : 2;
  }

  private static Optional<WriteModel<BsonDocument>> toWrite(Draft draft) {
    Optional<BsonDocument> after = draft.after().map(Storable::encode);
    if (draft.before().isEmpty()) {
      return after.map(InsertOneModel::new);
    }
    BsonDocument filter =
        new BsonDocument(Target.ID, new BsonDocument("$eq", draft.before().get().get(Target.ID)));
    if (after.isEmpty()) {
      return Optional.of(new DeleteOneModel<>(filter));
    }
    // Only inside $literal is every key and string plain data. MongoDB logs just the difference.
    BsonDocument stage =
        new BsonDocument("$replaceWith", new BsonDocument("$literal", after.get()));
    return Optional.of(new UpdateOneModel<>(filter, List.of(stage)));
  }

  private void writeGuards(Workspace workspace) {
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
          new BsonDocument(Target.ID, new BsonString(id)).append("nonce", ObjectIds.next());
      draft
          .tombstone()
          .ifPresentOrElse(
              version -> guard.put(DELETED, version),
              () -> guard.put(Layout.EXPIRE_AT, after(GUARD_LIFETIME)));
      if (draft.before().isEmpty() && !guards.containsKey(id)) {
        inserts.add(new InsertOneModel<>(guard));
      } else {
        writes.add(new ReplaceOneModel<>(Filters.eq(id), guard, MongoStore.UPSERT));
      }
    }
    writes.addAll(0, inserts);
    if (!writes.isEmpty()) {
      layout.guards.bulkWrite(session, writes);
    }
  }

  private BsonDocument toBson(Mark mark) {
    return new BsonDocument(Target.ID, new BsonString(mark.key()))
        .append(Layout.EXPIRE_AT, after(Mark.LIFETIME));
  }

  private BsonDateTime after(Duration lifetime) {
    return Syntax.date(now.plus(lifetime));
  }

  private static String id(BsonDocument document) {
    return document.getString(Target.ID).getValue();
  }
}
