package dev.mailroom.mongodb.internal.collection;

import static java.util.stream.Collectors.toSet;

import com.mongodb.MongoException;
import com.mongodb.client.model.Filters;
import com.mongodb.client.model.UpdateOneModel;
import com.mongodb.client.model.Updates;
import dev.mailroom.Outage;
import dev.mailroom.mongodb.internal.MongoErrors;
import dev.mailroom.mongodb.internal.queue.QueueFormat;
import dev.mailroom.mongodb.internal.queue.QueueLeases;
import dev.mailroom.store.internal.bson.BsonToJson;
import dev.mailroom.store.internal.merge.Bookkeeping;
import dev.mailroom.store.spi.Target;
import java.time.Instant;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.UUID;
import org.bson.BsonDocument;
import org.bson.BsonNull;
import org.bson.BsonValue;

/**
 * The documents of a {@code processBatch}, as messages. One that is also in the collection shares
 * its id with its entry in the channel, so that the batch and the watcher apply it once between
 * them.
 */
public final class GivenDocuments {
  private static final int TRIES = 10;

  private final CollectionSettings config;
  private final ChannelQueue entries;
  private final Map<String, BsonDocument> entriesByKey = new HashMap<>();

  public GivenDocuments(CollectionSettings config, String channel, List<BsonDocument> documents) {
    this.config = config;
    this.entries = new ChannelQueue(config, channel);
    List<BsonDocument> withIds =
        documents.stream().filter(one -> one.containsKey(Target.ID)).toList();
    for (int from = 0; from < withIds.size(); from += QueueLeases.BATCH) {
      List<BsonDocument> page =
          withIds.subList(from, Math.min(withIds.size(), from + QueueLeases.BATCH));
      findEntries(page);
    }
  }

  /** The watcher may be making the same entries, and then the next try finds them. */
  private void findEntries(List<BsonDocument> page) {
    for (int tries = 1; ; tries++) {
      try {
        MongoErrors.runOrOutage(() -> queue(page));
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

  /** Queues those that are stored as they are given, as a scan would. */
  private void queue(List<BsonDocument> page) {
    Set<BsonDocument> given = page.stream().map(Bookkeeping::without).collect(toSet());
    new SnapshotReader(config)
        .read(
            page.stream().map(one -> one.get(Target.ID)).toList(),
            null,
            (documents, time) -> {
              List<BsonDocument> same =
                  documents.stream()
                      .filter(one -> given.contains(Bookkeeping.without(one)))
                      .toList();
              long now = Instant.now().toEpochMilli();
              entries.offer(
                  same.stream()
                      .map(
                          one ->
                              new ChannelQueue.Sighting(
                                  one,
                                  time,
                                  time + 1,
                                  now,
                                  ChangePage.sequence(time, 0),
                                  ChannelQueue.Kind.SCANNED))
                      .toList());
              if (!same.isEmpty()) {
                entries.collection.bulkWrite(same.stream().map(GivenDocuments::lendId).toList());
              }
              entries
                  .heads(same.stream().map(one -> keyOf(one)).toList())
                  .forEach(entriesByKey::put);
            });
  }

  /** An entry that no replica has taken yet gets the id that the document has in every batch. */
  private static UpdateOneModel<BsonDocument> lendId(BsonDocument document) {
    return new UpdateOneModel<>(
        Filters.and(
            Filters.eq(keyOf(document)),
            Filters.exists(ChannelQueue.VERSION),
            Filters.exists(QueueFormat.TRIES, false),
            Filters.exists(ChannelQueue.OUTBOX_ID, false)),
        Updates.set(ChannelQueue.OUTBOX_ID, ownId(document)));
  }

  private static String keyOf(BsonDocument document) {
    return ChannelQueue.key(document.get(Target.ID, BsonNull.VALUE));
  }

  private static String ownId(BsonDocument document) {
    return BsonToJson.plain(document.get(Target.ID, BsonNull.VALUE))
        + "@"
        + ChannelQueue.key(document);
  }

  /** The document's id as a message, or nothing if the watcher has applied it. */
  public Optional<String> idOf(BsonDocument document) {
    BsonValue own = document.get(Target.ID);
    if (own == null) {
      return Optional.of(UUID.randomUUID().toString());
    }
    BsonDocument entry = entriesByKey.get(ChannelQueue.key(own));
    if (entry == null || ChannelQueue.isFromBeforeTheStart(entry)) {
      return Optional.of(ownId(document));
    }
    return entry.containsKey(ChannelQueue.VERSION)
        ? Optional.of(CollectionSource.messageId(entry))
        : Optional.empty();
  }

  /** Notes these documents' entries as done, where no replica has them in hand. */
  public void finish(List<BsonDocument> applied) {
    List<BsonDocument> own =
        applied.stream()
            .filter(one -> one.containsKey(Target.ID))
            .map(one -> entriesByKey.get(keyOf(one)))
            .filter(entry -> entry != null && entry.containsKey(ChannelQueue.VERSION))
            .toList();
    if (!own.isEmpty()) {
      MongoErrors.orOutage(
          () ->
              entries.collection.updateMany(
                  Filters.and(
                      Filters.in(
                          Target.ID, own.stream().map(entry -> entry.get(Target.ID)).toList()),
                      Filters.in(
                          ChannelQueue.VERSION,
                          own.stream().map(entry -> entry.get(ChannelQueue.VERSION)).toList()),
                      Filters.exists(QueueFormat.ACK, false)),
                  ChannelQueue.done()));
    }
  }
}
