package dev.mailroom.memory;

import dev.mailroom.store.Bookkeeping;
import dev.mailroom.store.Commit;
import dev.mailroom.store.DocKey;
import dev.mailroom.store.Draft;
import dev.mailroom.store.FailedMessage;
import dev.mailroom.store.Mark;
import dev.mailroom.store.Store;
import dev.mailroom.store.Target;
import dev.mailroom.store.Workspace;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.bson.BsonDocument;

/** A store that forgets everything when the process ends, and nothing before. */
public final class MemoryStore implements Store {
  private final Set<String> marks = new HashSet<>();
  private final Map<String, MemoryCollection> collections = new HashMap<>();
  private final Map<DocKey, BsonDocument> tombstones = new HashMap<>();
  private final Map<String, BsonDocument> failed = new LinkedHashMap<>();

  /** A target's documents in the order that they were made, without bookkeeping. */
  public synchronized List<BsonDocument> documents(String target) {
    return collection(target).all().stream().map(Bookkeeping::without).toList();
  }

  /** Puts a document with an {@code _id} into a target, as if another program had. */
  public synchronized void put(String target, BsonDocument document) {
    MemoryCollection collection = collection(target);
    DocKey key = DocKey.of(Target.named(target), document.get(Target.ID));
    collection.replace(collection.get(key), Optional.of(document));
  }

  @Override
  public synchronized void prepare(Target target) {
    collection(target.name()).index(target);
  }

  @Override
  public synchronized boolean isMarked(Mark mark) {
    return marks.contains(mark.key());
  }

  @Override
  public synchronized Optional<BsonDocument> get(DocKey key) {
    return collection(key.target().name()).get(key);
  }

  @Override
  public synchronized Outcome commit(Commit commit) {
    String mark = commit.mark().key();
    Workspace workspace = new Workspace(marks.contains(mark) ? Set.of(mark) : Set.of());
    commit.keys().forEach(key -> workspace.load(key, get(key).orElse(null), tombstones.get(key)));
    Outcome outcome = workspace.apply(commit);
    if (outcome == Outcome.APPLIED) {
      write(workspace.changed());
      marks.add(mark);
    }
    return outcome;
  }

  private void write(List<Draft> drafts) {
    Deque<Runnable> undo = new ArrayDeque<>();
    try {
      for (Draft draft : drafts) {
        MemoryCollection collection = collection(draft.key().target().name());
        Optional<BsonDocument> after = draft.after();
        collection.replace(draft.before(), after);
        undo.push(() -> collection.replace(after, draft.before()));
      }
    } catch (RuntimeException e) {
      undo.forEach(Runnable::run);
      throw e;
    }
    drafts.forEach(
        draft -> tombstones.compute(draft.key(), (key, old) -> draft.tombstone().orElse(null)));
  }

  @Override
  public synchronized void addFailed(FailedMessage message) {
    failed.remove(message.key());
    failed.put(message.key(), message.toBson());
  }

  @Override
  public synchronized List<FailedMessage> failed(int limit) {
    return failed.values().stream().limit(limit).map(FailedMessage::fromBson).toList();
  }

  @Override
  public int usefulConcurrency() {
    return 10;
  }

  @Override
  public void close() {}

  private MemoryCollection collection(String name) {
    return collections.computeIfAbsent(name, MemoryCollection::new);
  }
}
