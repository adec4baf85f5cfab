package dev.mailroom.mongodb.internal.collection;

import dev.mailroom.Message;
import dev.mailroom.mongodb.internal.Cursors;
import dev.mailroom.mongodb.internal.MongoErrors;
import dev.mailroom.mongodb.internal.MongoExpressions;
import dev.mailroom.spi.History;
import dev.mailroom.spi.History.Entry;
import dev.mailroom.spi.History.State;
import dev.mailroom.store.internal.bson.BsonToJson;
import dev.mailroom.store.spi.Target;
import java.time.Instant;
import java.util.Map;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Consumer;
import org.bson.BsonDocument;
import org.bson.BsonNull;
import org.bson.BsonObjectId;

/**
 * A collection's documents as one channel sees them. A document does not say when it was written,
 * so its position comes from its entry in the channel's queue.
 */
record CollectionHistory(
    CollectionSettings config, String topic, ChannelQueue entries, ReaderLease lease)
    implements History {
  @Override
  public void read(Consumer<Entry> reader) {
    long start = MongoErrors.orOutage(lease::read).map(ReaderPosition::cutoffSecond).orElse(0L);
    AtomicLong index = new AtomicLong();
    Cursors.scan(
        config.documents(),
        page -> {
          Map<String, BsonDocument> known =
              entries.findEntries(page.stream().map(ChannelQueue::keyOf).toList());
          for (BsonDocument document : page) {
            BsonDocument entry = known.get(ChannelQueue.keyOf(document));
            if (entry == null) {
              reader.accept(
                  new Entry(toMessage(document).build(), State.WAITING, null, false, false));
            } else if (!ChannelQueue.isFromBeforeTheStart(entry)) {
              reader.accept(toEntry(document, entry, index.getAndIncrement(), start));
            }
          }
        });
  }

  private Entry toEntry(BsonDocument document, BsonDocument entry, long index, long start) {
    Message.Builder message = toMessage(document);
    State state = State.ACKNOWLEDGED;
    if (entry.containsKey(ChannelQueue.VERSION)) {
      message.id(CollectionSource.messageId(entry));
      state = State.UNACKNOWLEDGED;
    }
    boolean isChanged = !ChannelQueue.isCurrent(entry, document);
    Estimate estimate = null;
    if (entry.containsKey(ChannelQueue.SEQUENCE)) {
      CollectionSource.place(message, entry);
    } else {
      long time = ChannelQueue.firstNext(entry);
      Instant createdAt =
          document.get(Target.ID) instanceof BsonObjectId id ? MongoExpressions.timeOf(id) : null;
      estimate = new Estimate(time, createdAt, Instant.ofEpochMilli(start));
      message
          .sentAt(Instant.ofEpochSecond(time >>> 32))
          .position(new Message.Position(null, ChangePage.sequence(time, index)));
    }
    return new Entry(
        message.build(),
        isChanged && !config.insertsOnly() ? State.WAITING : state,
        estimate,
        isChanged && config.insertsOnly(),
        estimate != null || entry.containsKey(ChannelQueue.UPDATED));
  }

  private Message.Builder toMessage(BsonDocument document) {
    String id = BsonToJson.plain(document.get(Target.ID, BsonNull.VALUE));
    return CollectionSource.toMessage(topic, id, document);
  }
}
