package dev.mailroom.mongodb.internal.collection;

import static dev.mailroom.mongodb.internal.MongoErrors.orOutage;
import static dev.mailroom.mongodb.internal.MongoErrors.runOrOutage;
import static dev.mailroom.mongodb.internal.MongoExpressions.call;
import static dev.mailroom.mongodb.internal.MongoExpressions.date;
import static dev.mailroom.mongodb.internal.MongoExpressions.field;
import static dev.mailroom.mongodb.internal.MongoExpressions.now;
import static dev.mailroom.mongodb.internal.queue.QueueFormat.ACK;
import static dev.mailroom.mongodb.internal.queue.QueueFormat.PAYLOAD;
import static dev.mailroom.mongodb.internal.queue.QueueFormat.VISIBLE;

import com.mongodb.WriteConcern;
import com.mongodb.client.MongoCollection;
import com.mongodb.client.model.Filters;
import com.mongodb.client.model.UpdateOneModel;
import com.mongodb.client.model.Updates;
import com.mongodb.client.model.WriteModel;
import dev.mailroom.Message;
import dev.mailroom.Outage;
import dev.mailroom.Publisher;
import dev.mailroom.internal.Daemons;
import dev.mailroom.internal.SteadyClock;
import dev.mailroom.internal.Text;
import dev.mailroom.mongodb.internal.queue.QueueFormat;
import dev.mailroom.mongodb.internal.queue.QueueLeases;
import dev.mailroom.outbox.spi.OutboxRecord;
import dev.mailroom.spi.ChannelAdmin;
import dev.mailroom.spi.EventTypes;
import dev.mailroom.spi.History;
import dev.mailroom.spi.Origin;
import dev.mailroom.spi.Source;
import dev.mailroom.store.internal.bson.BsonToJson;
import dev.mailroom.store.internal.bson.FieldPaths;
import dev.mailroom.store.internal.bson.Payloads;
import dev.mailroom.store.internal.merge.Bookkeeping;
import dev.mailroom.store.spi.Target;
import java.math.BigInteger;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.Stream;
import org.bson.BsonDocument;
import org.bson.BsonNull;
import org.bson.BsonString;
import org.bson.BsonValue;
import org.bson.conversions.Bson;
import org.jspecify.annotations.Nullable;

/** One channel of a collection as a source. A handle is a lease token, a colon and a version. */
public final class CollectionSource implements Source {
  private static final long LONGEST_SEARCH_MILLIS = 2000;

  private final CollectionSettings config;
  private final String topic;
  private final String channel;
  private final ChannelQueue entries;
  private final QueueLeases leases;
  private final ReaderLease readerLease;
  private final CollectionReader reader;
  private volatile @Nullable Set<String> types;
  private volatile SkippedEntries skipped;
  private boolean prepared;
  private boolean reading;
  private boolean closed;

  public CollectionSource(CollectionSettings config, String topic, String channel) {
    this.config = config;
    this.topic = topic;
    this.channel = channel;
    this.entries = new ChannelQueue(config, channel);
    this.leases = new QueueLeases(entries.collection, entry -> ":" + version(entry));
    this.readerLease = new ReaderLease(config, channel);
    this.skipped = new SkippedEntries(entries.collection, Optional.empty());
    this.reader = new CollectionReader(config, entries, readerLease, topic);
  }

  /** Receives only these event types from now on, or all if it is null. Other types wait. */
  public synchronized void receiveOnly(@Nullable Set<String> types) {
    this.types = types;
    prepared = false;
  }

  @Override
  public String name() {
    return topic;
  }

  @Override
  public Optional<Origin> origin() {
    return Optional.of(new Origin(config.connection().address(config.collection()), channel));
  }

  @Override
  public Optional<ChannelAdmin> channelAdmin() {
    return Optional.of(readerLease);
  }

  @Override
  public Optional<History> history() {
    return Optional.of(new CollectionHistory(config, topic, entries, readerLease));
  }

  @Override
  public void takeOnly(Optional<EventTypes> wanted) {
    skipped = new SkippedEntries(entries.collection, wanted);
  }

  @Override
  public SourceLimits limits() {
    return SourceLimits.of(QueueLeases.BATCH, 1, config.visibilityTimeout()).superseding();
  }

  @Override
  public synchronized void verify() {
    if (!prepared) {
      config.checkCanBeRead();
      runOrOutage(() -> readerLease.create(config.startFrom()));
      runOrOutage(() -> entries.createIndexes(types != null));
      prepared = true;
    }
  }

  private synchronized void startReading() {
    verify();
    if (!reading && !closed) {
      reading = true;
      Daemons.named("reader").execute(reader);
    }
  }

  @Override
  public List<Delivery> receive(int max) {
    startReading();
    List<Delivery> deliveries = orOutage(() -> claim(max));
    if (deliveries.isEmpty() && reader.isFailing()) {
      throw new Outage("the collection's changes cannot be read");
    }
    return deliveries;
  }

  /** Keeps claiming for a short time while the pages hold only types that have no route. */
  private List<Delivery> claim(int max) {
    skipped.requeue();
    long until = SteadyClock.INSTANCE.millis() + LONGEST_SEARCH_MILLIS;
    List<Delivery> deliveries = new ArrayList<>();
    List<String> unwanted = new ArrayList<>();
    Function<Instant, Bson> due = time -> wanted(Filters.lte(VISIBLE, date(time)));
    do {
      unwanted.clear();
      for (BsonDocument entry :
          leases.claim(due, max, config.visibilityTimeout(), new BsonDocument())) {
        BsonDocument document = documentOf(entry);
        if (document == null) {
          continue;
        }
        if (entry.containsKey(QueueFormat.ATTRIBUTES) || skipped.isWanted(document)) {
          deliveries.add(toDelivery(entry, document));
        } else {
          unwanted.add(QueueLeases.token(entry));
        }
      }
      if (!unwanted.isEmpty()) {
        skipped.skip(unchanged(unwanted));
        showNewerVersions(entries.collection, unwanted);
      }
    } while (deliveries.isEmpty() && !unwanted.isEmpty() && SteadyClock.INSTANCE.millis() < until);
    return deliveries;
  }

  /**
   * Returns an entry's copy of its document, or else the stored document. If that was deleted or
   * has changed, this settles the entry and returns null.
   */
  private @Nullable BsonDocument documentOf(BsonDocument entry) {
    if (entry.containsKey(PAYLOAD)) {
      return Payloads.fromBytes(entry.getBinary(PAYLOAD).getData());
    }
    BsonDocument document =
        config.documents().find(Filters.in(Target.ID, List.of(documentId(entry)))).first();
    if (document == null) {
      acknowledge(List.of(QueueLeases.token(entry)));
    } else if (!config.insertsOnly() && !ChannelQueue.isCurrent(entry, document)) {
      // The reader is about to queue this change as a new version.
      release(List.of(new Hold(QueueLeases.token(entry), Duration.ofSeconds(1))));
      return null;
    }
    return document;
  }

  private static BsonValue documentId(BsonDocument entry) {
    return entry.get(ChannelQueue.DOCUMENT_ID, BsonNull.VALUE);
  }

  private static String sourceId(BsonDocument entry) {
    return Text.shorten(BsonToJson.plain(documentId(entry)), 200) + "@" + version(entry);
  }

  static String messageId(BsonDocument entry) {
    return entry.containsKey(ChannelQueue.OUTBOX_ID)
        ? entry.getString(ChannelQueue.OUTBOX_ID).getValue()
        : sourceId(entry);
  }

  private Delivery toDelivery(BsonDocument entry, BsonDocument document) {
    Message.Builder message =
        toMessage(topic, messageId(entry), document)
            .systemAttributes(Map.of(CHANNEL, channel))
            .receiveCount(QueueFormat.tries(entry));
    place(message, entry);
    if (entry.containsKey(QueueFormat.ATTRIBUTES)) {
      message.attributes(QueueFormat.attributes(entry));
    }
    return new Delivery(sourceId(entry), QueueLeases.token(entry), message.build());
  }

  /** Gives a message the time and position that its entry records. */
  static void place(Message.Builder message, BsonDocument entry) {
    BigInteger sequence = new BigInteger(entry.getString(ChannelQueue.SEQUENCE).getValue());
    message
        .sentAt(Instant.ofEpochMilli(entry.getDateTime(ChannelQueue.SENT_AT).getValue()))
        .position(new Message.Position(null, sequence));
  }

  public static Message.Builder toMessage(String topic, String id, BsonDocument document) {
    BsonValue carried = FieldPaths.at(document, Bookkeeping.FIELD + "." + Bookkeeping.CARRIED);
    return Payloads.toMessage(topic, id, Bookkeeping.without(document))
        .attributes(
            carried == null ? Map.of() : Map.of(OutboxRecord.VERSION, BsonToJson.plain(carried)));
  }

  /** An entry that has received a newer version meanwhile becomes visible instead of done. */
  @Override
  public List<Result> acknowledge(List<String> handles) {
    MongoCollection<BsonDocument> primaryOnly =
        entries.collection.withWriteConcern(WriteConcern.W1);
    long finished =
        orOutage(() -> primaryOnly.updateMany(unchanged(handles), ChannelQueue.done()))
            .getMatchedCount();
    if (finished < handles.size()) {
      runOrOutage(() -> showNewerVersions(primaryOnly, handles));
    }
    return Collections.nCopies(handles.size(), Result.DONE);
  }

  /** Selects the entries that still hold the versions that these handles were issued for. */
  private static Bson unchanged(List<String> handles) {
    List<String> versions = handles.stream().map(CollectionSource::versionIn).toList();
    return Filters.and(Filters.in(ACK, handles), Filters.in(ChannelQueue.VERSION, versions));
  }

  private static void showNewerVersions(
      MongoCollection<BsonDocument> collection, List<String> handles) {
    Bson show = Updates.combine(Updates.unset(ACK), Updates.set(VISIBLE, now()));
    collection.updateMany(Filters.in(ACK, handles), show);
  }

  @Override
  public List<Result> extend(List<Hold> holds) {
    return orOutage(() -> leases.hold(holds));
  }

  /** If a newer version has replaced the released one, it is visible at once, without the delay. */
  @Override
  public List<Result> release(List<Hold> holds) {
    Instant now = Instant.now();
    List<WriteModel<BsonDocument>> updates = new ArrayList<>();
    for (Hold hold : holds) {
      BsonString version = new BsonString(versionIn(hold.handle()));
      BsonValue same = call("$eq", field(ChannelQueue.VERSION), version);
      BsonValue visible = call("$cond", same, date(now.plus(hold.duration())), date(now));
      BsonDocument set = new BsonDocument(VISIBLE, visible).append(ACK, new BsonString("$$REMOVE"));
      List<Bson> update = List.of(new BsonDocument("$set", set));
      updates.add(new UpdateOneModel<>(Filters.eq(ACK, hold.handle()), update));
    }
    orOutage(() -> entries.collection.bulkWrite(updates));
    return Collections.nCopies(holds.size(), Result.DONE);
  }

  private static String versionIn(String handle) {
    return handle.substring(handle.indexOf(':') + 1);
  }

  @Override
  public void redrive(List<Publisher.Outgoing> tickets) {
    orOutage(() -> entries.collection.insertMany(tickets.stream().map(entries::ticket).toList()));
  }

  /** Counts only the changes that a reader has already copied into the queue. */
  @Override
  public Depth depth() {
    Bson leased = Filters.and(Filters.gt(VISIBLE, now()), Filters.exists(ACK));
    long inFlight = orOutage(() -> entries.collection.countDocuments(wanted(leased)));
    long all = orOutage(() -> entries.collection.countDocuments(wanted(Filters.exists(VISIBLE))));
    return new Depth(Math.max(0, all - inFlight), inFlight);
  }

  @Override
  public boolean isEmpty() {
    runOrOutage(skipped::requeue);
    // The second query finds what the reader copied during the first.
    return orOutage(() -> hasNoEntry() && reader.isCaughtUp() && hasNoEntry());
  }

  private boolean hasNoEntry() {
    return entries.collection.find(wanted(Filters.exists(VISIBLE))).first() == null;
  }

  @Override
  public synchronized void close() {
    if (reading) {
      reader.stop();
    }
    closed = true;
  }

  private Bson wanted(Bson filter) {
    Set<String> only = types;
    if (only == null) {
      return filter;
    }
    List<String> names = Stream.concat(only.stream(), Stream.of(ChannelQueue.TICKET)).toList();
    return Filters.and(Filters.in(ChannelQueue.TYPE, names), filter);
  }

  private static String version(BsonDocument entry) {
    return entry.getString(ChannelQueue.VERSION).getValue();
  }
}
