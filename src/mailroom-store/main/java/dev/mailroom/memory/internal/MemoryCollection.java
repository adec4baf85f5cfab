package dev.mailroom.memory.internal;

import dev.mailroom.Outage;
import dev.mailroom.Reject;
import dev.mailroom.store.internal.bson.Storable;
import dev.mailroom.store.spi.DocKey;
import dev.mailroom.store.spi.Target;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.bson.BsonDocument;
import org.bson.RawBsonDocument;

/** One target's documents, with a unique index for each docIdField. It is not thread-safe. */
public final class MemoryCollection {
  private final Target byId;

  /** The documents are kept as bytes, so that no caller can change what is stored. */
  private final Map<DocKey, RawBsonDocument> documents = new LinkedHashMap<>();

  private final Map<Target, Map<DocKey, DocKey>> indexes = new HashMap<>();

  public MemoryCollection(String name) {
    this.byId = Target.named(name);
    indexes.put(byId, new HashMap<>());
  }

  public List<BsonDocument> all() {
    return documents.values().stream().map(Storable::decode).toList();
  }

  public Optional<BsonDocument> get(DocKey key) {
    return Optional.ofNullable(index(key.target()).get(key))
        .map(documents::get)
        .map(Storable::decode);
  }

  public List<Target> docIdFields() {
    return List.copyOf(indexes.keySet());
  }

  /** Returns the index from the target's keys to {@code _id}s, and builds it on first use. */
  public Map<DocKey, DocKey> index(Target target) {
    return indexes.computeIfAbsent(target, this::buildIndex);
  }

  private Map<DocKey, DocKey> buildIndex(Target target) {
    Map<DocKey, DocKey> index = new HashMap<>();
    for (BsonDocument document : all()) {
      Optional<DocKey> key = DocKey.in(document, target);
      if (key.isPresent() && index.put(key.get(), id(document)) != null) {
        throw new Outage(
            "documents of \"%s\" share a value of \"%s\", so it cannot be their docIdField"
                .formatted(target.name(), target.docIdField()));
      }
    }
    return index;
  }

  /** Creates, changes or removes a document. If it throws, nothing has changed. */
  public void replace(Optional<BsonDocument> before, Optional<BsonDocument> after) {
    Optional<RawBsonDocument> bytes = after.map(Storable::encode);
    Optional<DocKey> oldId = before.map(this::id);
    for (Map.Entry<Target, Map<DocKey, DocKey>> index : indexes.entrySet()) {
      Target target = index.getKey();
      Optional<DocKey> holder = keyIn(after, target).map(index.getValue()::get);
      if (holder.isPresent() && !holder.equals(oldId)) {
        throw new Reject(
            "a unique index refused the document: another has the same \"%s\""
                .formatted(target.docIdField()));
      }
    }
    indexes.forEach(
        (target, index) -> {
          keyIn(before, target).ifPresent(index::remove);
          keyIn(after, target).ifPresent(key -> index.put(key, id(after.orElseThrow())));
        });
    if (bytes.isPresent()) {
      documents.put(id(bytes.get()), bytes.get());
    } else {
      oldId.ifPresent(documents::remove);
    }
  }

  private static Optional<DocKey> keyIn(Optional<BsonDocument> document, Target target) {
    return document.flatMap(present -> DocKey.in(present, target));
  }

  private DocKey id(BsonDocument document) {
    return DocKey.of(byId, document.get(Target.ID));
  }
}
