package dev.mailroom.store.internal;

import com.fasterxml.jackson.databind.JsonNode;
import dev.mailroom.Message;
import dev.mailroom.Outage;
import dev.mailroom.Reject;
import dev.mailroom.outbox.internal.StoreOutbox;
import dev.mailroom.store.Changes;
import dev.mailroom.store.PublishOptions;
import dev.mailroom.store.internal.bson.BsonToJson;
import dev.mailroom.store.internal.bson.FieldPaths;
import dev.mailroom.store.internal.bson.Values;
import dev.mailroom.store.internal.commit.DocumentAccess;
import dev.mailroom.store.internal.merge.Bookkeeping;
import dev.mailroom.store.internal.merge.MergedDocument;
import dev.mailroom.store.internal.merge.Version;
import dev.mailroom.store.spi.Commit;
import dev.mailroom.store.spi.DocKey;
import dev.mailroom.store.spi.DocumentStore;
import dev.mailroom.store.spi.InboxStore;
import dev.mailroom.store.spi.Mark;
import dev.mailroom.store.spi.NumberAddition;
import dev.mailroom.store.spi.Publication;
import dev.mailroom.store.spi.Removal;
import dev.mailroom.store.spi.Target;
import dev.mailroom.store.spi.Write;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.function.Supplier;
import org.bson.BsonDocument;
import org.bson.BsonValue;
import org.jspecify.annotations.Nullable;

/** The {@link Changes} of one run, kept in memory until the commit. */
public final class StagedChanges implements Changes {
  private final InboxStore store;
  private final DocumentAccess access;
  private final InboxOptions options;
  private final Supplier<BsonMapper> mapper;

  private final Message message;
  private final Version version;
  private final Map<DocKey, Optional<BsonDocument>> reads = new LinkedHashMap<>();
  private final Map<DocKey, List<ReadCopy<?>>> copies = new HashMap<>();
  private final Map<DocKey, List<Write>> writes = new LinkedHashMap<>();
  private final StagedPublications publications;
  private @Nullable Outage outage;
  private boolean closed;

  public StagedChanges(
      InboxStore store,
      DocumentAccess access,
      InboxOptions options,
      Message message,
      Supplier<BsonMapper> mapper) {
    this.access = access;
    this.store = store;
    this.options = options;
    this.publications = new StagedPublications(StoreOutbox.of(store), mapper, message);
    this.message = message;
    this.mapper = mapper;
    this.version = Version.of(message);
  }

  @Override
  public synchronized <T> Optional<T> get(String target, Object id, Class<T> type) {
    DocKey key = key(target, id);
    checkOpen();
    if (!reads.containsKey(key)) {
      try {
        reads.put(key, read(key));
      } catch (Outage e) {
        outage = e;
        throw e;
      }
    }
    Optional<ReadCopy<T>> copy =
        current(key).map(document -> new ReadCopy<>(key, document, type, mapper.get()));
    copy.ifPresent(given -> copies.computeIfAbsent(key, unused -> new ArrayList<>()).add(0, given));
    return copy.map(given -> given.value);
  }

  @Override
  public synchronized void upsert(String target, Object id, Object value) {
    DocKey key = key(target, id);
    if (!(mapper.get().toBson(value) instanceof BsonDocument written)) {
      throw new IllegalArgumentException(
          "upsert needs a value with fields, not a " + value.getClass().getName());
    }
    BsonDocument stored = copies.containsKey(key) ? current(key).orElse(null) : null;
    if (stored == null) {
      stageUpsert(key, written);
    } else {
      writeBack(key, value, written, stored);
    }
  }

  @Override
  public void unset(String target, Object id, String... fields) {
    stage(new Write.Unset(key(target, id), version, List.of(fields)));
  }

  @Override
  public void increment(String target, Object id, String field, Number amount) {
    stage(new Write.Increment(key(target, id), version, field, mapper.get().toBson(amount)));
  }

  @Override
  public void delete(String target, Object id) {
    stage(new Write.Delete(key(target, id), version, null));
  }

  @Override
  public synchronized void publish(
      String topic, @Nullable Object key, Object value, PublishOptions how) {
    checkOpen();
    // After a read the value reflects all earlier commits, so its sequence serves as its version.
    publications.publish(topic, key, value, how, reads.isEmpty() ? version : null);
  }

  @Override
  public void cancelTimer(String topic, String timerId) {
    publications.cancelTimer(topic, timerId);
  }

  /** Publishes a route's result, which has its own version. */
  public synchronized void stage(
      String topic,
      @Nullable BsonValue key,
      BsonDocument result,
      PublishOptions how,
      Version ofResult) {
    publications.add(topic, key, () -> result, () -> BsonToJson.text(result), how, ofResult);
  }

  /** Returns the default version of this message's writes. */
  public Version version() {
    return version;
  }

  /** Stages a write that is in BSON already and has its own version, as a route's is. */
  public synchronized void stage(Write write) {
    checkOpen();
    writes.computeIfAbsent(write.key(), unused -> new ArrayList<>()).add(write);
  }

  /** Ends the run. Rethrows an outage that the iterator caught, as its changes may be partial. */
  public synchronized Commit close(Mark mark, @Nullable Removal removal) {
    closed = true;
    List<Publication> published = publications.close();
    if (outage != null) {
      throw outage;
    }

    List<Write> staged = writes.values().stream().flatMap(List::stream).toList();
    return new Commit(mark, reads, staged, published, removal, message.attempt().commitsAhead());
  }

  private Optional<BsonDocument> read(DocKey key) {
    documents();
    Optional<BsonDocument> stored = message.attempt().offTheClock(() -> access.read(key));
    return stored.map(Bookkeeping::without);
  }

  /** Returns the document as read, with the staged writes applied. Empty if it was not read. */
  private Optional<BsonDocument> current(DocKey key) {
    Optional<BsonDocument> read = reads.get(key);
    if (read == null) {
      return Optional.empty();
    }
    MergedDocument merged =
        new MergedDocument(key, read.orElse(null), null, NumberAddition.of(store));
    writes.getOrDefault(key, List.of()).forEach(write -> merged.apply(write, true));
    return merged.fields();
  }

  /** Stages only what changed, so that an untouched field cannot outrank a late write to it. */
  private void writeBack(DocKey key, Object value, BsonDocument written, BsonDocument stored) {
    List<ReadCopy<?>> given = Objects.requireNonNull(copies.get(key));
    Class<?> typeRead = given.get(0).type;
    Class<?> type = typeRead.isInstance(value) ? typeRead : JsonNode.class;
    BsonDocument asRead = mapper.get().toBson(mapper.get().fromBson(stored, type)).asDocument();
    BsonDocument fields = WriteBack.restoreFields(written, asRead, stored);
    BsonDocument changed = Values.copyOf(fields);
    changed.entrySet().removeIf(field -> field.getValue().equals(stored.get(field.getKey())));
    List<String> removed =
        given.stream()
            .flatMap(copy -> copy.removedIn(value, written, asRead).stream())
            .filter(stored::containsKey)
            .filter(name -> !name.equals(Target.ID) && !key.target().holdsId(name))
            .distinct()
            .toList();
    boolean isWhole = type.equals(typeRead) && written.keySet().containsAll(asRead.keySet());
    stageUpsert(key, !removed.isEmpty() || (isWhole && !changed.isEmpty()) ? changed : fields);
    if (!removed.isEmpty()) {
      stage(new Write.Unset(key, version, removed));
    }
  }

  /** Stages the fields, or throws {@link Reject} if they state another id than the key's. */
  private void stageUpsert(DocKey key, BsonDocument fields) {
    for (Map.Entry<String, BsonValue> id : key.fields().entrySet()) {
      String path = id.getKey();
      BsonValue top = fields.get(FieldPaths.steps(path).get(0));
      BsonValue stated = FieldPaths.at(fields, path);
      boolean isOmitted = top == null || (top.isNull() && !path.contains("."));
      boolean isSame =
          stated != null && BsonToJson.plain(stated).equals(BsonToJson.plain(id.getValue()));
      if (!isOmitted && !isSame) {
        throw new Reject(
            "the value's \"" + path + "\" differs from the id that it is upserted under");
      }
    }
    stage(new Write.Upsert(key, version, fields, null));
  }

  private DocKey key(String name, @Nullable Object id) {
    Target target = options.targets().get(name);
    return DocKey.of(
        target == null ? documents().target(name) : target,
        id == null ? null : mapper.get().toBson(id));
  }

  private DocumentStore documents() {
    try {
      return DocumentStore.of(store);
    } catch (IllegalArgumentException e) {
      throw new Reject(
          "this store holds no documents, so changes can only publish; write your own tables with store.inbox",
          e);
    }
  }

  private void checkOpen() {
    if (closed) {
      throw new IllegalStateException("changes cannot be used after its iterator has returned");
    }
  }
}
