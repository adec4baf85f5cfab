package dev.mailroom.cli;

import dev.mailroom.memory.MemoryStore;
import dev.mailroom.store.Bookkeeping;
import dev.mailroom.store.Commit;
import dev.mailroom.store.DocKey;
import dev.mailroom.store.FailedMessage;
import dev.mailroom.store.Mark;
import dev.mailroom.store.Store;
import dev.mailroom.store.Target;
import java.util.List;
import java.util.Optional;
import java.util.function.Consumer;
import org.bson.BsonDocument;

/** An in-memory store that reports what happens in it, since nothing else can look inside. */
final class WatchedStore implements Store {
  /** Something that happened to a message. */
  sealed interface Event {
    /** A document changed, or was left as it was; it is without bookkeeping. */
    record Written(Mark mark, DocKey key, Optional<BsonDocument> after) implements Event {}

    record Repeated(Mark mark) implements Event {}

    record Failed(FailedMessage failed) implements Event {}
  }

  private final MemoryStore store;
  private final Consumer<Event> watcher;

  WatchedStore(MemoryStore store, Consumer<Event> watcher) {
    this.store = store;
    this.watcher = watcher;
  }

  @Override
  public synchronized boolean isMarked(Mark mark) {
    boolean marked = store.isMarked(mark);
    if (marked) {
      watcher.accept(new Event.Repeated(mark));
    }
    return marked;
  }

  @Override
  public synchronized Outcome commit(Commit commit) {
    Outcome outcome = store.commit(commit);
    if (outcome == Outcome.REPEAT) {
      watcher.accept(new Event.Repeated(commit.mark()));
    } else if (outcome == Outcome.APPLIED) {
      for (DocKey key : commit.keys()) {
        watcher.accept(new Event.Written(commit.mark(), key, get(key).map(Bookkeeping::without)));
      }
    }
    return outcome;
  }

  @Override
  public synchronized void addFailed(FailedMessage message) {
    store.addFailed(message);
    watcher.accept(new Event.Failed(message));
  }

  @Override
  public void prepare(Target target) {
    store.prepare(target);
  }

  @Override
  public Optional<BsonDocument> get(DocKey key) {
    return store.get(key);
  }

  @Override
  public List<FailedMessage> failed(int limit) {
    return store.failed(limit);
  }

  @Override
  public int usefulConcurrency() {
    return store.usefulConcurrency();
  }

  @Override
  public void close() {
    store.close();
  }
}
