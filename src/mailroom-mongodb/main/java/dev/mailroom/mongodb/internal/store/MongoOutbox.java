package dev.mailroom.mongodb.internal.store;

import static dev.mailroom.mongodb.internal.MongoErrors.orOutage;
import static dev.mailroom.mongodb.internal.MongoErrors.translating;

import com.mongodb.MongoException;
import com.mongodb.ReadConcern;
import com.mongodb.WriteConcern;
import com.mongodb.client.ClientSession;
import com.mongodb.client.FindIterable;
import com.mongodb.client.MongoCollection;
import com.mongodb.client.MongoCursor;
import com.mongodb.client.cursor.TimeoutMode;
import com.mongodb.client.model.Aggregates;
import com.mongodb.client.model.Filters;
import com.mongodb.client.model.InsertOneModel;
import com.mongodb.client.model.ReplaceOneModel;
import com.mongodb.client.model.Sorts;
import com.mongodb.client.model.Updates;
import com.mongodb.client.model.WriteModel;
import dev.mailroom.internal.Backoff;
import dev.mailroom.mongodb.internal.LeaderLease;
import dev.mailroom.mongodb.internal.MongoErrors;
import dev.mailroom.mongodb.internal.MongoExpressions;
import dev.mailroom.mongodb.spi.DirectPublisher;
import dev.mailroom.outbox.internal.StoreOutbox;
import dev.mailroom.outbox.spi.Numbering;
import dev.mailroom.outbox.spi.OutboxLog;
import dev.mailroom.outbox.spi.OutboxLog.Slot;
import dev.mailroom.outbox.spi.OutboxRecord;
import dev.mailroom.outbox.spi.TimerLog;
import dev.mailroom.store.internal.bson.Storable;
import dev.mailroom.store.spi.Publication;
import dev.mailroom.store.spi.Target;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.concurrent.Executor;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.locks.LockSupport;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import java.util.function.ObjLongConsumer;
import java.util.function.Supplier;
import java.util.regex.Pattern;
import org.bson.BsonDocument;
import org.bson.BsonInt64;
import org.bson.BsonString;
import org.bson.BsonValue;
import org.bson.RawBsonDocument;
import org.bson.conversions.Bson;

/** The outbox collection. A record's {@code _id} is its lane and sequence, so ids sort in order. */
public record MongoOutbox(
    Supplier<MongoSchema> schema, Supplier<StoreOutbox> whole, Executor executor)
    implements OutboxLog {
  private static final String SEQUENCE = "sequence";
  private static final String PROBLEM = "problem";

  /** If one request finds this many new records, the change stream is closed for a while. */
  private static final int FLOOD = 100;

  /**
   * How long an idle change stream's request stays open. It must end within the store's timeout.
   */
  private static final long MAX_AWAIT_MILLIS = 5000;

  private static final Duration PAUSE_AFTER_FLOOD = Duration.ofSeconds(3);

  private static final Backoff BACKOFF = new Backoff(500, 10_000);

  /**
   * Writes publications inside a transaction. One for a queue in the same database goes straight
   * into that queue. Two transactions that publish under one key conflict on the key's counter.
   */
  public static void write(
      MongoSchema schema,
      StoreOutbox outbox,
      ClientSession session,
      IdReader reader,
      List<Publication> publications) {
    MongoTimers.write(schema, session, Publication.timers(publications));
    Map<String, List<BsonDocument>> inserts = new TreeMap<>();
    BiConsumer<String, BsonDocument> insert =
        (name, one) ->
            inserts.computeIfAbsent(name, unused -> new ArrayList<>()).add(Storable.encode(one));
    Publication.documents(publications)
        .forEach(one -> insert.accept(one.collection(), one.document()));
    for (OutboxRecord record : number(schema, session, reader, Publication.records(publications))) {
      if (outbox.topics().publisher(record.topic()).orElse(null) instanceof DirectPublisher queues
          && queues.isOn(schema.connection)) {
        queues.documents(record.toOutgoing()).forEach(insert);
      } else {
        insert.accept(schema.outbox.getNamespace().getCollectionName(), toBson(record));
      }
    }
    inserts.forEach((name, documents) -> schema.collection(name).insertMany(session, documents));
  }

  private static List<OutboxRecord> number(
      MongoSchema schema, ClientSession session, IdReader reader, List<OutboxRecord> records) {
    Set<String> lanes = Numbering.countedLanes(records);
    Map<String, Long> stored = new HashMap<>();
    reader
        .find(schema.lanes, session, lanes)
        .forEach((lane, counter) -> stored.put(lane, counter.getNumber(SEQUENCE).longValue()));
    Numbering numbering = new Numbering(stored);
    List<OutboxRecord> numbered = records.stream().map(numbering::number).toList();
    BsonValue expiry = MongoExpressions.date(Instant.now().plus(Numbering.COUNTER_LIFETIME));
    List<WriteModel<BsonDocument>> counters = new ArrayList<>();
    for (String lane : lanes.stream().sorted(Comparator.comparing(stored::containsKey)).toList()) {
      BsonDocument counter =
          new BsonDocument(Target.ID, new BsonString(lane))
              .append(SEQUENCE, new BsonInt64(numbering.last(lane)))
              .append(MongoSchema.EXPIRE_AT, expiry);
      counters.add(
          stored.containsKey(lane)
              ? new ReplaceOneModel<>(Filters.eq(lane), counter)
              : new InsertOneModel<>(counter));
    }
    if (!counters.isEmpty()) {
      schema.lanes.bulkWrite(session, counters);
    }
    return numbered;
  }

  @Override
  public TimerLog timers() {
    return new MongoTimers(schema, whole);
  }

  @Override
  public List<OutboxRecord> pending(String topic, String shards, Set<String> skippedLanes) {
    Bson wanted = Filters.and(Filters.eq("topic", topic), Filters.nin("lane", skippedLanes));
    Bson inShards = Filters.regex("lane", "^[" + shards + "]");
    return page(
        shards.length() == SHARDS.length() ? wanted : Filters.and(wanted, inShards), SEQUENCE);
  }

  @Override
  public List<OutboxRecord> pendingIn(Set<String> lanes) {
    List<Pattern> prefixes =
        lanes.stream().map(lane -> Pattern.compile("^" + Pattern.quote(lane))).toList();
    return page(Filters.in(Target.ID, prefixes), Target.ID);
  }

  @Override
  public List<OutboxRecord> at(List<Slot> slots) {
    Bson ids = Filters.in(Target.ID, slots.stream().map(MongoOutbox::id).toList());
    return orOutage(() -> outbox().find(ids).map(OutboxRecord::fromBson).into(new ArrayList<>()));
  }

  /** Reads a snapshot. An ordinary read could miss a record as it commits, and find the next. */
  private List<OutboxRecord> page(Bson filter, String order) {
    List<OutboxRecord> page = new ArrayList<>();
    long characters = 0;
    var query =
        outbox().withReadConcern(ReadConcern.SNAPSHOT).find(filter).sort(Sorts.ascending(order));
    try (MongoCursor<BsonDocument> cursor =
        query.limit(PAGE_RECORDS).batchSize(PAGE_RECORDS).cursor()) {
      while (characters < PAGE_CHARACTERS && cursor.hasNext()) {
        OutboxRecord record = OutboxRecord.fromBson(cursor.next());
        characters += record.body().length();
        page.add(record);
      }
    } catch (MongoException e) {
      throw MongoErrors.translate(e);
    }
    return page;
  }

  @Override
  public void remove(List<OutboxRecord> records) {
    List<String> ids = records.stream().map(MongoOutbox::id).toList();
    translating(() -> outbox().deleteMany(Filters.in(Target.ID, ids)));
  }

  @Override
  public void forEach(String topic, ObjLongConsumer<String> visitor) {
    Consumer<BsonDocument> visit =
        slot ->
            visitor.accept(slot.getString("lane").getValue(), slot.getNumber(SEQUENCE).longValue());
    FindIterable<BsonDocument> slots =
        outbox()
            .find(Filters.eq("topic", topic))
            .projection(BsonDocument.parse("{_id: 0, lane: 1, sequence: 1}"))
            .timeoutMode(TimeoutMode.ITERATION);
    MongoErrors.runOrOutage(() -> slots.forEach(visit));
  }

  @Override
  public Optional<Set<String>> topics() {
    return Optional.of(
        orOutage(() -> outbox().distinct("topic", String.class).into(new HashSet<>())));
  }

  @Override
  public void noteProblem(OutboxRecord record, String problem) {
    MongoCollection<BsonDocument> primaryOnly = outbox().withWriteConcern(WriteConcern.W1);
    orOutage(() -> primaryOnly.updateOne(Filters.eq(id(record)), Updates.set(PROBLEM, problem)));
  }

  @Override
  public Optional<String> problemOf(OutboxRecord record) {
    Bson id = Filters.eq(id(record));
    return orOutage(
        () -> Optional.ofNullable(outbox().distinct(PROBLEM, id, String.class).first()));
  }

  @Override
  public boolean takeLease(String name, String owner, Duration lease) {
    LeaderLease leader = new LeaderLease(schema.get().leases, "relay:" + name, owner);
    return translating(() -> leader.take(lease, true)).isPresent();
  }

  /** The relay also polls once a second, so a broken change stream only causes a delay. */
  @Override
  public Runnable watch(Consumer<String> onCommit) {
    AtomicBoolean stopped = new AtomicBoolean();
    executor.execute(() -> follow(onCommit, stopped));
    return () -> stopped.set(true);
  }

  private void follow(Consumer<String> onCommit, AtomicBoolean stopped) {
    List<Bson> inserts =
        List.of(
            Aggregates.match(Filters.eq("operationType", "insert")),
            Aggregates.project(new BsonDocument("topic", new BsonString("$fullDocument.topic"))));
    for (int failures = 0; !stopped.get(); ) {
      try {
        followUntilFlooded(inserts, onCommit, stopped);
        LockSupport.parkNanos(PAUSE_AFTER_FLOOD.toNanos());
      } catch (RuntimeException relayReportsOutages) {
        BACKOFF.sleepAfter(++failures);
      }
    }
  }

  /**
   * A change stream makes MongoDB take every transaction apart again, once for each replica. In a
   * flood of records that is wasted, because the relays keep polling while they find any.
   */
  private void followUntilFlooded(
      List<Bson> inserts, Consumer<String> onCommit, AtomicBoolean stopped) {
    Long timeout = outbox().getTimeout(TimeUnit.MILLISECONDS);
    long awaitMillis =
        timeout == null || timeout == 0
            ? MAX_AWAIT_MILLIS
            : Math.min(MAX_AWAIT_MILLIS, timeout / 2);
    try (MongoCursor<RawBsonDocument> stream =
        outbox()
            .withReadConcern(ReadConcern.MAJORITY)
            .watch(inserts)
            .batchSize(FLOOD)
            .maxAwaitTime(awaitMillis, TimeUnit.MILLISECONDS)
            .withDocumentClass(RawBsonDocument.class)
            .cursor()) {
      for (boolean isFlooded = false; !isFlooded && !stopped.get(); ) {
        BsonDocument insert = stream.tryNext();
        isFlooded = stream.available() == FLOOD - 1;
        for (; insert != null; insert = stream.available() > 0 ? stream.next() : null) {
          onCommit.accept(insert.getString("topic").getValue());
        }
      }
    }
  }

  private MongoCollection<BsonDocument> outbox() {
    return schema.get().outbox;
  }

  private static BsonDocument toBson(OutboxRecord record) {
    BsonDocument document = new BsonDocument(Target.ID, new BsonString(id(record)));
    document.putAll(record.toBson());
    return document.append("lane", new BsonString(record.lane()));
  }

  private static String id(OutboxRecord record) {
    return id(new Slot(record.lane(), record.sequence()));
  }

  private static String id(Slot slot) {
    return slot.lane() + ":" + slot.sequence();
  }
}
