package dev.mailroom.mongodb;

import static dev.mailroom.mongodb.MongoErrors.translating;

import com.mongodb.MongoException;
import com.mongodb.ReadConcern;
import com.mongodb.WriteConcern;
import com.mongodb.client.ClientSession;
import com.mongodb.client.MongoCursor;
import com.mongodb.client.cursor.TimeoutMode;
import com.mongodb.client.model.Aggregates;
import com.mongodb.client.model.Filters;
import com.mongodb.client.model.InsertOneModel;
import com.mongodb.client.model.ReplaceOneModel;
import com.mongodb.client.model.Sorts;
import com.mongodb.client.model.Updates;
import com.mongodb.client.model.WriteModel;
import dev.mailroom.bson.Storable;
import dev.mailroom.outbox.Numbering;
import dev.mailroom.outbox.OutboxLog;
import dev.mailroom.outbox.OutboxRecord;
import dev.mailroom.outbox.StoreOutbox;
import dev.mailroom.store.Publication;
import dev.mailroom.store.Target;
import dev.mailroom.support.Backoff;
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
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import java.util.function.ObjLongConsumer;
import java.util.function.Supplier;
import java.util.regex.Pattern;
import org.bson.BsonDateTime;
import org.bson.BsonDocument;
import org.bson.BsonInt64;
import org.bson.BsonString;
import org.bson.BsonValue;
import org.bson.RawBsonDocument;
import org.bson.conversions.Bson;

/**
 * The outbox in MongoDB. A record's {@code _id} is its lane and its sequence, so it sorts in order.
 */
final class MongoOutbox implements OutboxLog {
  private static final String SEQUENCE = "sequence";
  private static final String PROBLEM = "problem";
  private static final Backoff BACKOFF = new Backoff(500, 10_000);

  private final Supplier<Layout> layout;
  private final Executor executor;

  MongoOutbox(Supplier<Layout> layout, Executor executor) {
    this.layout = layout;
    this.executor = executor;
  }

  /**
   * Writes inside a transaction, straight into a queue where that is in reach. Two that publish
   * under one key conflict on its counter.
   */
  static void write(
      Layout layout,
      StoreOutbox outbox,
      ClientSession session,
      Finder finder,
      List<Publication> publications) {
    Map<String, List<BsonDocument>> inserts = new TreeMap<>();
    BiConsumer<String, BsonDocument> insert =
        (collection, document) ->
            inserts
                .computeIfAbsent(collection, unused -> new ArrayList<>())
                .add(Storable.encode(document));
    Publication.documents(publications)
        .forEach(one -> insert.accept(one.collection(), one.document()));
    for (OutboxRecord record : number(layout, session, finder, Publication.records(publications))) {
      if (outbox.topics().publisher(record.topic()).orElse(null) instanceof DirectPublisher queues
          && queues.isOn(layout.connection)) {
        queues.documents(record.toOutgoing()).forEach(insert);
      } else {
        insert.accept(layout.outbox.getNamespace().getCollectionName(), toBson(record));
      }
    }
    inserts.forEach((name, documents) -> layout.collection(name).insertMany(session, documents));
  }

  private static List<OutboxRecord> number(
      Layout layout, ClientSession session, Finder finder, List<OutboxRecord> records) {
    Set<String> lanes = Numbering.countedLanes(records);
    Map<String, Long> stored = new HashMap<>();
    for (BsonDocument counter : finder.find(layout.lanes, lanes.stream())) {
      stored.put(counter.getString(Target.ID).getValue(), counter.getNumber(SEQUENCE).longValue());
    }
    Numbering numbering = new Numbering(stored);
    List<OutboxRecord> numbered = records.stream().map(numbering::number).toList();
    BsonValue expiry = Syntax.date(Instant.now().plus(Numbering.COUNTER_LIFETIME));
    List<WriteModel<BsonDocument>> counters = new ArrayList<>();
    for (String lane : lanes.stream().sorted(Comparator.comparing(stored::containsKey)).toList()) {
      BsonDocument counter =
          new BsonDocument(Target.ID, new BsonString(lane))
              .append(SEQUENCE, new BsonInt64(numbering.last(lane)))
              .append(Layout.EXPIRE_AT, expiry);
      counters.add(
          stored.containsKey(lane)
              ? new ReplaceOneModel<>(Filters.eq(lane), counter)
              : new InsertOneModel<>(counter));
    }
    if (!counters.isEmpty()) {
      layout.lanes.bulkWrite(session, counters);
    }
    return numbered;
  }

  @Override
  public List<OutboxRecord> pending(String topic, Set<String> skippedLanes) {
    return page(
        Filters.and(Filters.eq("topic", topic), Filters.nin("lane", skippedLanes)), SEQUENCE);
  }

  @Override
  public List<OutboxRecord> pendingIn(Set<String> lanes) {
    List<Pattern> prefixes =
        lanes.stream().map(lane -> Pattern.compile("^" + Pattern.quote(lane))).toList();
    return page(Filters.in(Target.ID, prefixes), Target.ID);
  }

  /**
   * An ordinary read could pass a record's place just before its commit, and then find the next.
   */
  private List<OutboxRecord> page(Bson filter, String order) {
    return translating(
        () -> {
          List<OutboxRecord> page = new ArrayList<>();
          long characters = 0;
          try (MongoCursor<BsonDocument> cursor =
              layout
                  .get()
                  .outbox
                  .withReadConcern(ReadConcern.SNAPSHOT)
                  .find(filter)
                  .sort(Sorts.ascending(order))
                  .limit(PAGE_RECORDS)
                  .batchSize(PAGE_RECORDS)
                  .cursor()) {
            while (characters < PAGE_CHARACTERS && cursor.hasNext()) {
              OutboxRecord record = OutboxRecord.fromBson(cursor.next());
              characters += record.body().length();
              page.add(record);
            }
          }
          return page;
        });
  }

  @Override
  public void remove(List<OutboxRecord> records) {
    translating(
        () ->
            layout
                .get()
                .outbox
                .deleteMany(Filters.in(Target.ID, records.stream().map(MongoOutbox::id).toList())));
  }

  @Override
  public void forEach(String topic, ObjLongConsumer<String> visitor) {
    MongoErrors.runOrOutage(
        () ->
            layout
                .get()
                .outbox
                .find(Filters.eq("topic", topic))
                .projection(BsonDocument.parse("{_id: 0, lane: 1, sequence: 1}"))
                .timeoutMode(TimeoutMode.ITERATION)
                .forEach(
                    slot ->
                        visitor.accept(
                            slot.getString("lane").getValue(),
                            slot.getNumber(SEQUENCE).longValue())));
  }

  @Override
  public Set<String> topics() {
    return MongoErrors.orOutage(
        () -> layout.get().outbox.distinct("topic", String.class).into(new HashSet<>()));
  }

  @Override
  public void noteProblem(OutboxRecord record, String problem) {
    MongoErrors.orOutage(
        () ->
            layout
                .get()
                .outbox
                .withWriteConcern(WriteConcern.W1)
                .updateOne(Filters.eq(id(record)), Updates.set(PROBLEM, problem)));
  }

  @Override
  public Optional<String> problemOf(OutboxRecord record) {
    return MongoErrors.orOutage(
        () ->
            Optional.ofNullable(
                layout
                    .get()
                    .outbox
                    .distinct(PROBLEM, Filters.eq(id(record)), String.class)
                    .first()));
  }

  @Override
  public boolean lead(String topic, String owner, Duration lease) {
    long now = Instant.now().toEpochMilli();
    Bson free = Filters.or(Filters.eq("owner", owner), Filters.lte("until", new BsonDateTime(now)));
    BsonDocument mine =
        new BsonDocument("owner", new BsonString(owner))
            .append("until", new BsonDateTime(now + lease.toMillis()));
    try {
      layout
          .get()
          .leases
          .replaceOne(Filters.and(Filters.eq("relay:" + topic), free), mine, MongoStore.UPSERT);
      return true;
    } catch (MongoException e) {
      if (MongoErrors.code(e) == MongoErrors.DUPLICATE_KEY) {
        return false;
      }
      throw MongoErrors.translate(e);
    }
  }

  /** The relay also looks once a second, so a stream that breaks costs time and nothing else. */
  @Override
  public Runnable watch(Consumer<String> onCommit) {
    AtomicBoolean stopped = new AtomicBoolean();
    List<Bson> inserts =
        List.of(
            Aggregates.match(Filters.eq("operationType", "insert")),
            Aggregates.project(new BsonDocument("topic", new BsonString("$fullDocument.topic"))));
    executor.execute(
        () -> {
          for (int failures = 1; !stopped.get(); failures++) {
            try (MongoCursor<RawBsonDocument> stream =
                layout
                    .get()
                    .outbox
                    .withReadConcern(ReadConcern.MAJORITY)
                    .watch(inserts)
                    .withDocumentClass(RawBsonDocument.class)
                    .cursor()) {
              while (!stopped.get()) {
                BsonDocument insert = stream.tryNext();
                if (insert != null) {
                  onCommit.accept(insert.getString("topic").getValue());
                }
              }
            } catch (RuntimeException relayReportsOutages) {
              BACKOFF.sleepAfter(failures);
            }
          }
        });
    return () -> stopped.set(true);
  }

  private static BsonDocument toBson(OutboxRecord record) {
    BsonDocument document = new BsonDocument(Target.ID, new BsonString(id(record)));
    document.putAll(record.toBson());
    return document.append("lane", new BsonString(record.lane()));
  }

  private static String id(OutboxRecord record) {
    return record.lane() + ":" + record.sequence();
  }
}
