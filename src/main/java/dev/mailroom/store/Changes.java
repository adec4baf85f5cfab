package dev.mailroom.store;

import dev.mailroom.Outage;
import dev.mailroom.Reject;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import java.util.function.Supplier;
import org.bson.BsonDocument;
import org.bson.BsonValue;
import org.jspecify.annotations.Nullable;

/**
 * The effects of one message, which commit together after its iterator returns. It belongs to that
 * one run of the iterator.
 *
 * <p>A write never overwrites what a newer message wrote, unless this run has read the document
 * with {@link #get}. An id is a string, a number, a {@code UUID} or an {@code ObjectId}.
 */
public final class Changes {
  private final Function<String, Target> targets;
  private final Function<DocKey, Optional<BsonDocument>> reader;
  private final Supplier<Binding> binding;
  private final Version version;
  private final Map<DocKey, Optional<BsonDocument>> reads = new LinkedHashMap<>();
  private final Map<DocKey, List<Write>> writes = new LinkedHashMap<>();
  private @Nullable Outage outage;
  private boolean closed;

  Changes(
      Function<String, Target> targets,
      Function<DocKey, Optional<BsonDocument>> reader,
      Supplier<Binding> binding,
      Version version) {
    this.targets = targets;
    this.reader = reader;
    this.binding = binding;
    this.version = version;
  }

  /**
   * Reads a document, with this run's own writes on top. If it changes before the commit, or
   * appears where there was none, the iterator runs again.
   */
  public synchronized <T> Optional<T> get(String target, Object id, Class<T> type) {
    DocKey key = key(target, id);
    checkOpen();
    if (!reads.containsKey(key)) {
      try {
        reads.put(key, reader.apply(key));
      } catch (Outage e) {
        outage = e;
        throw e;
      }
    }
    return current(key).map(document -> binding.get().fromBson(document, type));
  }

  /**
   * Merges the top-level fields of a record, bean, map or JSON object into a document, and makes
   * the document if there is none. After a {@link #get}, only the fields that differ are written.
   */
  public synchronized void upsert(String target, Object id, Object value) {
    DocKey key = key(target, id);
    if (!(binding.get().toBson(value) instanceof BsonDocument written)) {
      throw new IllegalArgumentException(
          "upsert needs a value with fields, not a " + value.getClass().getName());
    }
    BsonDocument seen = current(key).orElseGet(BsonDocument::new);
    BsonDocument fields = new BsonDocument();
    written.forEach(
        (name, field) -> {
          BsonValue kept = Binding.keepingTypes(field, seen.get(name));
          if (!kept.equals(seen.get(name))) {
            fields.put(name, kept);
          }
        });
    checkKeepsId(key, fields);
    stage(new Write.Upsert(key, version, fields, null));
  }

  /** Adds to a top-level number. A missing document or field starts at 0. */
  public void increment(String target, Object id, String field, Number amount) {
    stage(new Write.Increment(key(target, id), version, field, binding.get().toBson(amount)));
  }

  /** Removes a document. An older message that comes later does not bring it back. */
  public void delete(String target, Object id) {
    stage(new Write.Delete(key(target, id), version));
  }

  /** The version that this message's writes have by default. */
  public Version version() {
    return version;
  }

  /** Stages a write that is in BSON already and has its own version, as a route's is. */
  public synchronized void stage(Write write) {
    checkOpen();
    writes.computeIfAbsent(write.key(), unused -> new ArrayList<>()).add(write);
  }

  /** Ends the run. An outage counts even if the iterator caught it, as it then saw too little. */
  synchronized Commit close(Mark mark) {
    closed = true;
    if (outage != null) {
      throw outage;
    }
    return new Commit(mark, reads, writes.values().stream().flatMap(List::stream).toList());
  }

  /** What was read, with the staged writes on top; empty too if it was never read. */
  private Optional<BsonDocument> current(DocKey key) {
    Optional<BsonDocument> read = reads.get(key);
    if (read == null) {
      return Optional.empty();
    }
    Draft draft = new Draft(key, read.orElse(null), null);
    writes.getOrDefault(key, List.of()).forEach(write -> draft.apply(write, true));
    return draft.fields();
  }

  private static void checkKeepsId(DocKey key, BsonDocument fields) {
    String path = key.target().docIdField();
    BsonValue field = fields.get(path.split("\\.", 2)[0]);
    if (field == null || (field.isNull() && !path.contains("."))) {
      return;
    }
    if (DocKey.in(fields, key.target())
        .map(stated -> Binding.keepingTypes(stated.id(), key.id()))
        .filter(key.id()::equals)
        .isEmpty()) {
      throw new Reject(
          "the value's \"" + path + "\" differs from the id that it is upserted under");
    }
  }

  private DocKey key(String target, @Nullable Object id) {
    return DocKey.of(targets.apply(target), id == null ? null : binding.get().toBson(id));
  }

  private void checkOpen() {
    if (closed) {
      throw new IllegalStateException("changes cannot be used after its iterator has returned");
    }
  }
}
