package dev.mailroom.store.internal;

import dev.mailroom.internal.Backoff;
import dev.mailroom.internal.CurrentAttempt;
import dev.mailroom.outbox.internal.StoreOutbox;
import dev.mailroom.outbox.internal.TopicRegistry;
import dev.mailroom.store.internal.bson.BsonToJson;
import dev.mailroom.store.internal.bson.Storable;
import dev.mailroom.store.internal.merge.Bookkeeping;
import dev.mailroom.store.internal.merge.Version;
import dev.mailroom.store.spi.Commit;
import dev.mailroom.store.spi.InboxStore;
import dev.mailroom.store.spi.Mark;
import dev.mailroom.store.spi.Publication;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.UUID;
import java.util.function.Supplier;
import org.bson.BsonValue;
import org.jspecify.annotations.Nullable;

/** Turns published values into {@link Publication}s, for {@link StagedChanges} and for stores. */
public final class Publications {
  private static final Backoff BACKOFF = new Backoff(5, 500);

  private Publications() {}

  /** Stages a document, or each of a collection, for the collection {@code outbox}. */
  public static List<Publication> of(Object documents) {
    return each(documents).stream()
        .map(BsonMapper.standard()::toBson)
        .<Publication>map(document -> Publication.Insert.of(Publication.Insert.OUTBOX, document))
        .toList();
  }

  /** Stages a document, or each of a collection, for a topic. */
  public static List<Publication> of(
      StoreOutbox outbox, String topic, @Nullable Object key, Object documents) {
    return each(documents).stream()
        .map(document -> of(outbox, BsonMapper.standard(), topic, key, document, null))
        .toList();
  }

  static Publication of(
      StoreOutbox outbox,
      BsonMapper mapper,
      String topic,
      @Nullable Object key,
      Object value,
      @Nullable Version version) {
    BsonValue bsonKey = key == null ? null : mapper.toBson(key);
    return of(
        outbox, topic, bsonKey, () -> mapper.toBson(value), () -> mapper.toText(value), version);
  }

  /** Stages a value, and computes only the form, BSON or text, that the topic needs. */
  static Publication of(
      StoreOutbox outbox,
      String topic,
      @Nullable BsonValue key,
      Supplier<BsonValue> value,
      Supplier<String> body,
      @Nullable Version version) {
    TopicRegistry topics = outbox.topics();
    Optional<String> collection = topics.collection(topic);
    if (collection.isPresent()) {
      topics.check(topic, body);
      Publication.Insert plain = Publication.Insert.of(collection.get(), value.get());
      if (version != null && topics.carriesVersions(topic)) {
        plain.document().put(Bookkeeping.FIELD, Bookkeeping.carrying(version.toText()));
      }
      return plain;
    }
    if (key != null) {
      Storable.check(key);
    }
    String keyText = key == null ? null : BsonToJson.plain(key);
    String versionText = version == null ? null : version.toText();
    return new Publication.Queued(topics.stage(topic, keyText, body.get(), versionText));
  }

  /** Commits publications that belong to no message. */
  public static void commit(InboxStore store, List<Publication> publications) {
    // The mark lets the store safely retry a request whose response was lost.
    Mark mark = new Mark("mailroom", "addToOutbox", UUID.randomUUID().toString());
    Commit commit = new Commit(mark, Map.of(), List.of(), publications);
    for (int conflicts = 1; store.commit(commit) == InboxStore.Outcome.CONFLICT; conflicts++) {
      BACKOFF.sleepAfter(conflicts);
    }
    StoreOutbox.of(store).committed(Publication.records(publications), CurrentAttempt.get());
  }

  private static Collection<?> each(Object documents) {
    return documents instanceof Collection<?> many ? many : List.of(documents);
  }
}
