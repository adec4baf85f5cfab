package dev.mailroom.memory;

import dev.mailroom.memory.internal.MemoryCollection;
import dev.mailroom.memory.internal.MemoryFailed;
import dev.mailroom.memory.internal.MemoryNotes;
import dev.mailroom.memory.internal.MemoryOutbox;
import dev.mailroom.memory.internal.MemoryTimers;
import dev.mailroom.memory.internal.MemoryTransaction;
import dev.mailroom.outbox.Outbox;
import dev.mailroom.outbox.spi.OutboxRecord;
import dev.mailroom.outbox.spi.Timer;
import dev.mailroom.spi.Notes;
import dev.mailroom.store.FailedMessage;
import dev.mailroom.store.Names;
import dev.mailroom.store.Transaction;
import dev.mailroom.store.TransactionalStore;
import dev.mailroom.store.internal.merge.Bookkeeping;
import dev.mailroom.store.internal.merge.MergeWorkspace;
import dev.mailroom.store.internal.merge.MergedDocument;
import dev.mailroom.store.spi.Commit;
import dev.mailroom.store.spi.DocKey;
import dev.mailroom.store.spi.DocumentStore;
import dev.mailroom.store.spi.FailedLog;
import dev.mailroom.store.spi.InboxStore.Outcome;
import dev.mailroom.store.spi.Mark;
import dev.mailroom.store.spi.OpenTransaction;
import dev.mailroom.store.spi.Publication;
import dev.mailroom.store.spi.StoreParts;
import dev.mailroom.store.spi.Target;
import dev.mailroom.store.spi.Write;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.bson.BsonDocument;
import org.jspecify.annotations.Nullable;

/**
 * A thread-safe store in memory, for tests and local runs. Nothing in it expires.
 *
 * <pre>{@code
 * MemoryStore store = new MemoryStore();
 * Inbox.of(store, "orders", iterator).handle(Message.builder("orders", "id-1", body).build());
 * List<BsonDocument> orders = store.documents("orders");
 * }</pre>
 */
public final class MemoryStore implements DocumentStore, TransactionalStore<Transaction> {
  private final Set<String> marks = new HashSet<>();
  private final Map<String, MemoryCollection> collections = new HashMap<>();
  private final Map<DocKey, BsonDocument> tombstones = new HashMap<>();
  private final MemoryFailed failed = new MemoryFailed();
  private final MemoryTimers timers = new MemoryTimers(this);
  private final MemoryOutbox records = new MemoryOutbox(timers);
  private final Notes notes = new MemoryNotes();
  private final Names names = StoreParts.names(notes);
  private final Outbox outbox = StoreParts.outbox(records, names, this);
  private final Consumer<Event> watcher;

  public MemoryStore() {
    this(event -> {});
  }

  /** Creates a store that calls the watcher with each event, while it holds the store's lock. */
  public MemoryStore(Consumer<Event> watcher) {
    this.watcher = watcher;
  }

  /** Returns a target's documents in order of creation, without Mailroom's bookkeeping field. */
  public synchronized List<BsonDocument> documents(String target) {
    return collection(target).all().stream().map(Bookkeeping::without).toList();
  }

  /** Stores a document, which needs an {@code _id}, as if another program had written it. */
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
    boolean marked = marks.contains(mark.key());
    if (marked) {
      watcher.accept(new Event.Repeated(mark));
    }
    return marked;
  }

  @Override
  public synchronized Optional<BsonDocument> get(DocKey key) {
    MemoryCollection collection = collection(key.target().name());
    Optional<BsonDocument> found = collection.get(key);
    if (found.isEmpty() && key.withOtherIdType().flatMap(collection::get).isPresent()) {
      throw key.otherIdTypeIsStored();
    }
    return found;
  }

  @Override
  public synchronized Optional<BsonDocument> tombstone(DocKey key) {
    return Optional.ofNullable(tombstones.get(key));
  }

  @Override
  public void scan(Target target, BiConsumer<DocKey, BsonDocument> action) {
    List<DocKey> keys;
    synchronized (this) {
      keys = List.copyOf(collection(target.name()).index(target).keySet());
    }
    keys.forEach(key -> get(key).ifPresent(document -> action.accept(key, document)));
  }

  @Override
  public synchronized Outcome commit(Commit commit) {
    String mark = commit.mark().key();
    Set<String> storedMarks = marks.contains(mark) ? Set.of(mark) : Set.of();
    MergeWorkspace workspace =
        new MergeWorkspace(storedMarks, numberAddition(), name -> collection(name).docIdFields());
    for (DocKey key : commit.keys()) {
      workspace.loadById(key, get(key).orElse(null), tombstones.get(key));
    }
    commit.writes().stream()
        .flatMap(workspace::otherKeysOf)
        .forEach(key -> workspace.loadOtherTombstone(key, tombstones.get(key)));
    Outcome outcome = workspace.apply(commit);
    if (outcome.isApplied()) {
      List<Publication.Insert> inserts = Publication.documents(commit.publications());
      write(workspace.changed(), inserts);
      marks.add(mark);
      Stream<DocKey> written = commit.writes().stream().map(Write::key);
      Stream.concat(written, inserts.stream().map(Publication.Insert::key))
          .distinct()
          .map(key -> new Event.Written(key, get(key).map(Bookkeeping::without)))
          .forEach(watcher);
      for (OutboxRecord record : Publication.records(commit.publications())) {
        records.add(record);
        watcher.accept(new Event.Published(record));
      }
      Publication.timers(commit.publications()).forEach(timers::put);
      commit.publications().stream()
          .filter(Timer.class::isInstance)
          .forEach(timer -> watcher.accept(new Event.TimerSet((Timer) timer)));
    } else if (outcome == Outcome.REPEAT) {
      watcher.accept(new Event.Repeated(commit.mark()));
    }
    return outcome;
  }

  @Override
  public Class<Transaction> transactionType() {
    return Transaction.class;
  }

  /** This store has no driver, so its transactions can only publish. */
  @Override
  public Optional<OpenTransaction<Transaction>> begin(@Nullable Mark mark, Transaction outbox) {
    if (mark != null && isMarked(mark)) {
      return Optional.empty();
    }
    return Optional.of(new MemoryTransaction(this, mark == null ? Mark.random() : mark, outbox));
  }

  @Override
  public Outbox outbox() {
    return outbox;
  }

  private void write(List<MergedDocument> changed, List<Publication.Insert> inserts) {
    Deque<Runnable> undo = new ArrayDeque<>();
    try {
      for (MergedDocument merged : changed) {
        undo.push(replace(merged.key(), merged.before(), merged.after()));
      }
      for (Publication.Insert insert : inserts) {
        undo.push(replace(insert.key(), Optional.empty(), Optional.of(insert.document())));
      }
    } catch (RuntimeException e) {
      undo.forEach(Runnable::run);
      throw e;
    }
    changed.forEach(
        merged -> tombstones.compute(merged.key(), (key, old) -> merged.tombstone().orElse(null)));
  }

  /** Replaces a document, and returns the action that undoes the change. */
  private Runnable replace(
      DocKey key, Optional<BsonDocument> before, Optional<BsonDocument> after) {
    MemoryCollection collection = collection(key.target().name());
    collection.replace(before, after);
    return () -> collection.replace(after, before);
  }

  @Override
  public synchronized void addFailed(FailedMessage message) {
    failed.add(message);
    watcher.accept(new Event.Failed(message));
  }

  @Override
  public FailedLog failedLog() {
    return failed;
  }

  @Override
  public Notes notes() {
    return notes;
  }

  @Override
  public Names names() {
    return names;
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
