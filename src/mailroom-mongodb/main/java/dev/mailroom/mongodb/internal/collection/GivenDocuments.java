package dev.mailroom.mongodb.internal.collection;

import static java.util.stream.Collectors.toSet;

import com.mongodb.MongoException;
import com.mongodb.client.model.Filters;
import com.mongodb.client.model.UpdateOneModel;
import com.mongodb.client.model.Updates;
import dev.mailroom.Outage;
import dev.mailroom.internal.Lists;
import dev.mailroom.mongodb.internal.MongoErrors;
import dev.mailroom.mongodb.internal.collection.ChannelQueue.Kind;
import dev.mailroom.mongodb.internal.collection.ChannelQueue.Sighting;
import dev.mailroom.mongodb.internal.queue.QueueFormat;
import dev.mailroom.mongodb.internal.queue.QueueLeases;
import dev.mailroom.store.internal.bson.BsonToJson;
import dev.mailroom.store.internal.merge.Bookkeeping;
import dev.mailroom.store.spi.Target;
import java.time.Instant;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.UUID;
import org.bson.BsonDocument;
import org.bson.BsonNull;
import org.bson.BsonValue;
import org.bson.conversions.Bson;

/**
 * Assigns message ids to the documents passed to {@code processBatch}. A document that is also in
 * the collection gets the id of its channel entry, so the batch and the watcher apply it only once.
 */
public final class GivenDocuments {
  private static final int TRIES = 10;

  private final SnapshotReader reader;
  private final ChannelQueue entries;
  private final Map<String, BsonDocument> entriesByKey = new HashMap<>();

  public GivenDocuments(CollectionSettings config, String channel, List<BsonDocument> documents) {
    this.reader = new SnapshotReader(config);
    this.entries = new ChannelQueue(config, channel);
    List<BsonDocument> withIds =
        documents.stream().filter(one -> one.containsKey(Target.ID)).toList();
    Lists.partition(withIds, QueueLeases.BATCH).forEach(this::loadEntries);
  }

  /** The watcher may be creating the same entries. If so, the next try finds them. */
  private void loadEntries(List<BsonDocument> page) {
    Set<BsonDocument> given = page.stream().map(Bookkeeping::without).collect(toSet());
    List<BsonValue> ids = page.stream().map(one -> one.get(Target.ID)).toList();
    for (int tries = 1; ; tries++) {
      try {
        MongoErrors.runOrOutage(
            () -> reader.read(ids, null, (stored, time) -> queue(stored, time, given)));
        return;
      } catch (Outage e) {
        if (tries == TRIES
            || (e.getCause() instanceof MongoException cause
                && MongoErrors.code(cause) != MongoErrors.DUPLICATE_KEY)) {
          throw e;
        }
      }
    }
  }

  /** Queues the stored documents that equal a given one, as a scan would. */
  private void queue(List<BsonDocument> stored, long time, Set<BsonDocument> given) {
    List<BsonDocument> same =
        stored.stream().filter(one -> given.contains(Bookkeeping.without(one))).toList();
    long now = Instant.now().toEpochMilli();
    entries.offer(
        same.stream().map(one -> Sighting.read(one, time, now, 0, Kind.SCANNED)).toList());
    if (!same.isEmpty()) {
      entries.collection.bulkWrite(same.stream().map(GivenDocuments::assignBatchId).toList());
    }
    entriesByKey.putAll(entries.findEntries(same.stream().map(ChannelQueue::keyOf).toList()));
  }

  /** Gives an entry that was never delivered the message id that its document has in any batch. */
  private static UpdateOneModel<BsonDocument> assignBatchId(BsonDocument document) {
    return new UpdateOneModel<>(
        Filters.and(
            Filters.eq(ChannelQueue.keyOf(document)),
            Filters.exists(ChannelQueue.VERSION),
            Filters.exists(QueueFormat.TRIES, false),
            Filters.exists(ChannelQueue.OUTBOX_ID, false)),
        Updates.set(ChannelQueue.OUTBOX_ID, batchId(document)));
  }

  private static String batchId(BsonDocument document) {
    String id = BsonToJson.plain(document.get(Target.ID, BsonNull.VALUE));
    return id + "@" + ChannelQueue.key(document);
  }

  /** Returns the document's message id, or empty if the watcher has already applied it. */
  public Optional<String> idOf(BsonDocument document) {
    BsonValue own = document.get(Target.ID);
    if (own == null) {
      return Optional.of(UUID.randomUUID().toString());
    }
    BsonDocument entry = entriesByKey.get(ChannelQueue.key(own));
    if (entry == null || ChannelQueue.isFromBeforeTheStart(entry)) {
      return Optional.of(batchId(document));
    }
    return entry.containsKey(ChannelQueue.VERSION)
        ? Optional.of(CollectionSource.messageId(entry))
        : Optional.empty();
  }

  /** Marks the documents' entries as done, except those that a replica has leased. */
  public void finish() {
    List<BsonValue> versions =
        entriesByKey.values().stream()
            .map(entry -> entry.get(ChannelQueue.VERSION))
            .filter(Objects::nonNull)
            .toList();
    if (!versions.isEmpty()) {
      Bson unclaimed =
          Filters.and(
              Filters.in(Target.ID, entriesByKey.keySet()),
              Filters.in(ChannelQueue.VERSION, versions),
              Filters.exists(QueueFormat.ACK, false));
      MongoErrors.orOutage(() -> entries.collection.updateMany(unclaimed, ChannelQueue.done()));
    }
  }
}
