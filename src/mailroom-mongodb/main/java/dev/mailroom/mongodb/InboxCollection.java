package dev.mailroom.mongodb;

import dev.mailroom.Message;
import dev.mailroom.MessageIterator;
import dev.mailroom.Outage;
import dev.mailroom.consume.ConsumerLoop;
import dev.mailroom.consume.internal.BatchRunner;
import dev.mailroom.mongodb.internal.collection.CollectionSettings;
import dev.mailroom.mongodb.internal.collection.CollectionSource;
import dev.mailroom.mongodb.internal.collection.GivenDocuments;
import dev.mailroom.spi.Source;
import dev.mailroom.store.Inbox;
import dev.mailroom.store.Remove;
import dev.mailroom.store.internal.BsonMapper;
import java.math.BigInteger;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.atomic.AtomicLong;
import org.bson.BsonDocument;

/**
 * Runs an iterator on the documents that other programs insert, update and replace in a collection
 * of a replica set. It is thread-safe.
 *
 * <pre>{@code
 * CollectionConfig config = CollectionConfig.forCollection(store.connection(), "inbox").build();
 * InboxCollection.create("shifts", iterator, config).watchCollection();
 * }</pre>
 */
public final class InboxCollection implements AutoCloseable {
  private static final Duration BATCH_TIME = Duration.ofDays(1);

  private final CollectionSettings config;
  private final String channel;
  private final MessageIterator iterator;
  private final CollectionSource source;
  private final ConsumerLoop loop;
  private final Set<String> types = new HashSet<>();
  private final AtomicLong batchSequence = new AtomicLong();
  private boolean watchesAll;

  private InboxCollection(String channel, MessageIterator iterator, CollectionConfig collection) {
    this.config = collection.settings;
    this.channel = channel;
    if (iterator instanceof Inbox inbox) {
      this.iterator = inbox.removingFrom(CollectionTransport.of(collection));
    } else if (config.remove() == Remove.NONE) {
      this.iterator = iterator;
    } else {
      throw new IllegalArgumentException("remove needs the iterator to be an Inbox");
    }
    this.source = new CollectionSource(config, config.collection(), channel);
    this.loop = new ConsumerLoop(source, this.iterator, config.loop());
  }

  /** Each channel receives every document, and replicas that name one channel share the work. */
  public static InboxCollection create(
      String channel, MessageIterator iterator, CollectionConfig config) {
    return new InboxCollection(channel, iterator, config);
  }

  /** Starts processing in the background. Throws an {@link Outage} if MongoDB is down. */
  public synchronized void watchCollection() {
    watchesAll = true;
    start();
  }

  /** Starts processing this event type, beside those of earlier calls. Other types wait. */
  public synchronized void watchCollection(String eventType) {
    types.add(eventType);
    start();
  }

  private void start() {
    source.receiveOnly(watchesAll ? null : Set.copyOf(types));
    loop.verify();
    loop.start();
  }

  /**
   * Runs the iterator on these documents, with the usual retries, and returns when each is applied
   * or in {@code failed}. An inbox treats an equal document with the same {@code _id} as a repeat,
   * even if the channel receives it from the collection.
   *
   * @throws IllegalStateException if some documents are unfinished, as in an outage
   */
  public void processBatch(Collection<?> documents) {
    List<BsonDocument> all = documents.stream().map(InboxCollection::toDocument).toList();
    GivenDocuments batch = new GivenDocuments(config, channel, all);
    Instant now = Instant.now();
    List<Message> messages = new ArrayList<>();
    List<Integer> positions = new ArrayList<>();
    for (int i = 0; i < all.size(); i++) {
      Optional<String> id = batch.idOf(all.get(i));
      if (id.isPresent()) {
        positions.add(i);
        BigInteger sequence = BigInteger.valueOf(batchSequence.incrementAndGet());
        messages.add(
            CollectionSource.toMessage(config.collection(), id.get(), all.get(i))
                .systemAttributes(Map.of(Source.CHANNEL, channel))
                .origin(source.origin().orElse(null))
                .sentAt(now)
                .position(new Message.Position(null, sequence))
                .build());
      }
    }
    List<Integer> unfinished = new BatchRunner(iterator, config.loop()).run(messages, BATCH_TIME);
    if (!unfinished.isEmpty()) {
      throw new IllegalStateException(
          "%d of %d documents were not applied, the first at position %d; the log has the cause"
              .formatted(unfinished.size(), all.size(), positions.get(unfinished.get(0))));
    }
    batch.finish();
  }

  private static BsonDocument toDocument(Object value) {
    if (BsonMapper.standard().toBson(value) instanceof BsonDocument document) {
      return document;
    }
    throw new IllegalArgumentException(
        "processBatch takes documents, not a " + value.getClass().getName());
  }

  /** Returns the loop behind {@link #watchCollection()}, to pause, stop or await it. */
  public ConsumerLoop loop() {
    return loop;
  }

  /** Stops, and finishes or releases every received document within {@code shutdownTimeout}. */
  @Override
  public void close() {
    loop.close();
  }
}
