package dev.mailroom.mongodb;

import static dev.mailroom.testing.Eventually.eventually;
import static dev.mailroom.testing.Eventually.inTheEnd;
import static java.time.Duration.ofMinutes;
import static org.assertj.core.api.Assertions.assertThat;

import com.mongodb.client.MongoCollection;
import com.mongodb.client.MongoDatabase;
import com.mongodb.client.model.Filters;
import com.mongodb.client.model.Updates;
import dev.mailroom.Message;
import dev.mailroom.MessageIterator;
import dev.mailroom.Publisher;
import dev.mailroom.Reject;
import dev.mailroom.RetryAfter;
import dev.mailroom.mongodb.internal.collection.ChannelQueue;
import dev.mailroom.outbox.spi.OutboxRecord;
import dev.mailroom.pipeline.internal.Plan;
import dev.mailroom.store.FailedMessage;
import dev.mailroom.store.Inbox;
import dev.mailroom.store.Remove;
import dev.mailroom.store.internal.bson.Payloads;
import dev.mailroom.store.internal.merge.Bookkeeping;
import dev.mailroom.testing.RecordedLog;
import dev.mailroom.testing.TestMongo;
import dev.mailroom.worker.Topic;
import dev.mailroom.worker.internal.Route;
import dev.mailroom.worker.internal.Routes;
import java.math.BigInteger;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.BiConsumer;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.bson.BsonDocument;
import org.bson.BsonInt32;
import org.bson.BsonString;
import org.bson.Document;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class InboxCollectionIT {
  private final TestMongo mongo = TestMongo.shared();
  private final MongoDatabase database = mongo.newDatabase();
  private final MongoCollection<BsonDocument> inbox =
      database.getCollection("inbox", BsonDocument.class);
  private final MongoConnection connection = MongoConnection.of(mongo.client(), database.getName());
  private final RecordedLog log = new RecordedLog();
  private final List<String> seen = new CopyOnWriteArrayList<>();
  private final MessageIterator noting = message -> seen.add(message.body().replace("\"", ""));

  @Test
  void appliesEachLatestVersionOnceThroughInsertsUpdatesReplacesAndAStop() {
    insert("{_id: 1, v: 'backlog'}");
    try (InboxCollection reader = watching(noting, config())) {
      drain(reader);
      for (String version : List.of("b", "backlog")) {
        inbox.updateOne(Filters.eq(1), Updates.set("v", version));
        drain(reader);
      }
    }
    inbox.replaceOne(Filters.eq(1), BsonDocument.parse("{v: 'skipped'}"));
    inbox.replaceOne(Filters.eq(1), BsonDocument.parse("{v: 'replaced'}"));
    insert("{_id: 2, v: 'soon gone'}");
    inbox.updateOne(Filters.eq(2), Updates.set("v", "gone"));
    inbox.deleteOne(Filters.eq(2));
    runOnce(noting, config());
    insert("{_id: 2, v: 'gone'}");
    runOnce(noting, config());

    assertThat(seen)
        .containsExactlyInAnyOrder(
            "{_id:1,v:backlog}",
            "{_id:1,v:b}",
            "{_id:1,v:backlog}",
            "{_id:1,v:replaced}",
            "{_id:2,v:gone}",
            "{_id:2,v:gone}");
    assertThat(inbox.find())
        .containsExactly(
            BsonDocument.parse("{_id: 1, v: 'replaced'}"),
            BsonDocument.parse("{_id: 2, v: 'gone'}"));
    eventually(() -> assertThat(log.text()).containsOnlyOnce("scanned 1 documents"));
  }

  @Test
  void repeatsNothingWhenAKilledReaderHadNotSavedItsBookmark() {
    runOnce(noting, config());
    MongoCollection<Document> readers = database.getCollection("mailroom_readers");
    Document early = readers.find().first();
    try (InboxCollection reader = watching(noting, config())) {
      insert("{_id: 1, v: 1}", "{_id: 2}");
      drain(reader);
      inbox.updateOne(Filters.eq(1), Updates.set("v", 2));
      inbox.deleteOne(Filters.eq(2));
      drain(reader);
    }
    readers.replaceOne(Filters.empty(), early);

    runOnce(noting, config());

    assertThat(seen).containsExactlyInAnyOrder("{_id:1,v:1}", "{_id:2}", "{_id:1,v:2}");
  }

  @Test
  void goesOnAfterTheCollectionIsDropped() {
    try (InboxCollection reader = watching(noting, config())) {
      insert("{_id: 1}");
      drain(reader);
      inbox.drop();
      insert("{_id: 2}");
      eventually(() -> assertThat(seen).containsExactly("{_id:1}", "{_id:2}"));
    }
  }

  @Test
  void startsFromATimeByTheOplog() {
    insert("{_id: 'before'}", "{_id: 'touched'}");
    Instant cut = Instant.now().plusSeconds(1).truncatedTo(ChronoUnit.SECONDS);
    eventually(() -> assertThat(Instant.now()).isAfter(cut));
    insert("{_id: 'after'}");
    inbox.updateOne(Filters.eq("touched"), Updates.set("n", 1));

    runOnce(noting, config().startFrom(StartFrom.time(cut)));

    assertThat(seen).containsExactlyInAnyOrder("{_id:after}", "{_id:touched,n:1}");
  }

  @Test
  void startsWithinASecondAndRepeatsNothingOfItInALaterScan() {
    eventually(() -> assertThat(Instant.now().toEpochMilli() % 1000).isLessThan(200));
    insert("{_id: 'before'}", "{_id: 'updated before'}", "{_id: 'touched'}");
    inbox.updateOne(Filters.eq("updated before"), Updates.set("n", 1));
    Instant cut = Instant.now().plusMillis(2);
    eventually(() -> assertThat(Instant.now()).isAfter(cut));
    insert("{_id: 'after'}");
    inbox.updateOne(Filters.eq("touched"), Updates.set("n", 1));

    runOnce(noting, config().startFrom(StartFrom.time(cut)));
    forceAScan();
    runOnce(noting, config());

    assertThat(seen).containsExactlyInAnyOrder("{_id:after}", "{_id:touched,n:1}");
  }

  @Test
  void takesInsertsOnlyAlsoInAScan() {
    insert("{_id: 'old'}");
    runOnce(noting, config().insertsOnly(true).startFrom(StartFrom.NOW));
    insert("{_id: 'new'}");
    inbox.updateMany(Filters.empty(), Updates.set("archived", true));
    runOnce(noting, config().insertsOnly(true));

    forceAScan();
    runOnce(noting, config().insertsOnly(true));

    assertThat(seen).containsExactly("{_id:new}");
  }

  @Test
  void watchesATypeThatIsOneOfAnArray() {
    insert("{_id: 1, eventType: ['a', 'b']}", "{_id: 2, eventType: ['a', 'c']}");

    try (InboxCollection reader = InboxCollection.create("w", noting, config().build())) {
      reader.watchCollection("b");
      drain(reader);
    }

    assertThat(seen).containsExactly("{_id:1,eventType:[a,b]}");
  }

  private void forceAScan() {
    database
        .getCollection("mailroom_readers")
        .updateMany(Filters.empty(), Updates.set("bookmark.scan", "AGAIN"));
  }

  @Test
  void givesRoutesTheDocumentsOwnTypesAndOrdersByWhenEachWasWritten() {
    IntStream.rangeClosed(1, 12)
        .forEach(
            n ->
                insert(
                    "{_id: 'e%d', eventType: 'a', key: {$oid: '600000000000000000000000'}, n: {$numberLong: '%1$d'}, at: {$date: 5}}"
                        .formatted(n)));
    MongoCollection<BsonDocument> target = database.getCollection("target", BsonDocument.class);
    try (InboxCollection reader =
        watching(routes("a", "{$project: {_id: '$key', n: 1, at: 1}}"), config())) {
      drain(reader);
      assertThat(Bookkeeping.without(target.find().first()))
          .isEqualTo(
              BsonDocument.parse(
                  "{_id: {$oid: '600000000000000000000000'}, n: {$numberLong: '12'}, at: {$date: 5}}"));
    }
    inbox.updateOne(Filters.eq("e3"), Updates.set("n", 13));
    inbox.updateOne(Filters.eq("e2"), Updates.set("n", 14));
    inbox.updateOne(Filters.eq("e3"), Updates.set("n", 15));

    runOnce(routes("a", "{$project: {_id: '$key', n: 1}}"), config());

    assertThat(target.find().first().getNumber("n").intValue()).isEqualTo(15);
  }

  @ParameterizedTest
  @CsvSource({"NONE, good bad other", "FAILED, good other", "ALL, other"})
  void removesOnlyWhatItWasToldToAndKeepsAFailedDocumentWhole(Remove remove, String left) {
    String bad = "{_id: 'bad', eventType: 'a', error: 'own', 'a.b': {$price: {$numberLong: '1'}}}";
    insert("{_id: 'good', eventType: 'a', key: 1}", bad, "{_id: 'other', eventType: 'b'}");

    runOnce(routes("a", "{$project: {_id: '$key'}}"), config().remove(remove));

    assertThat(inbox.find().map(one -> one.getString("_id").getValue()))
        .containsExactly(left.split(" "));
    BsonDocument failed = database.getCollection("failed", BsonDocument.class).find().first();
    assertThat(failed.get("document")).isEqualTo(BsonDocument.parse(bad));
    assertThat(Payloads.document(FailedMessage.fromBson(failed).message()))
        .isEqualTo(BsonDocument.parse(bad));
  }

  @Test
  void removesNoVersionThatItHasNotApplied() {
    insert("{_id: 1, v: 1}");
    Inbox changing =
        Inbox.of(
            store(),
            "w",
            (message, changes) -> {
              inbox.updateOne(Filters.eq(1), Updates.set("v", 2));
              changes.increment("sums", 1, "v", message.json().path("v").intValue());
            });

    runOnce(changing, config().remove(Remove.ALL));

    assertThat(database.getCollection("sums").find().first().get("v", Number.class).intValue())
        .isEqualTo(3);
    assertThat(inbox.countDocuments()).isZero();
  }

  @Test
  void leavesOtherEventTypesWaitingUntilTheyAreWatched() {
    insert("{_id: 1, eventType: 'a'}", "{_id: 2, eventType: 'b'}");
    try (InboxCollection reader = InboxCollection.create("w", noting, config().build())) {
      reader.watchCollection("a");
      drain(reader);
      assertThat(seen).containsExactly("{_id:1,eventType:a}");

      reader.watchCollection();
      drain(reader);
      assertThat(seen).containsExactly("{_id:1,eventType:a}", "{_id:2,eventType:b}");
    }
  }

  @Test
  void processesAGivenBatchInOrderAndOnce() {
    Inbox counting =
        Inbox.of(
            store(),
            "w",
            (message, changes) -> {
              if (!message.json().has("n")) {
                throw new Reject("no n");
              }
              changes.increment("sums", 1, "count", 1);
              changes.upsert("sums", 1, Map.of("last", message.json().path("n")));
            });
    List<Document> batch =
        IntStream.rangeClosed(1, 20).mapToObj(n -> new Document("_id", n).append("n", n)).toList();
    try (InboxCollection reader = InboxCollection.create("w", counting, config().build())) {
      reader.processBatch(batch);
      reader.processBatch(List.of(batch.get(0), Map.of("_id", "bad")));
    }

    assertThat(
            Bookkeeping.without(database.getCollection("sums", BsonDocument.class).find().first()))
        .isEqualTo(BsonDocument.parse("{_id: 1, count: 20, last: 20}"));
    assertThat(store().failed(5)).extracting(FailedMessage::reason).containsExactly("no n");
  }

  @Test
  void deliversADocumentThatIsTooLargeForAChangeEvent() {
    try (InboxCollection reader =
        watching(message -> seen.add("" + message.body().length()), config())) {
      drain(reader);
      inbox.insertOne(
          new BsonDocument("_id", new BsonInt32(1))
              .append("s", new BsonString("x".repeat(16 * 1024 * 1024 - 30))));
      insert("{_id: 2}");
      inTheEnd(() -> assertThat(seen).containsExactlyInAnyOrder("16777202", "9"));
    }
    assertThat(log.text()).doesNotContain("warn");
  }

  @Test
  void carriesAPublishedVersionToTheNextWorker() throws Exception {
    MongoStore store = store();
    new Topic("inbox", CollectionTransport.of(config().build())).addTo(store, true);
    Inbox first =
        Inbox.of(store, "first", (message, changes) -> changes.publish("inbox", message.json()));
    for (int n : List.of(2, 1)) {
      first.handle(
          Message.builder("t", "" + n, "{\"eventType\":\"a\",\"n\":" + n + "}")
              .sentAt(Instant.ofEpochSecond(n))
              .build());
    }

    runOnce(routes("a", "{$set: {_id: 7}}"), config());

    assertThat(
            Bookkeeping.without(
                database.getCollection("target", BsonDocument.class).find().first()))
        .isEqualTo(BsonDocument.parse("{_id: 7, eventType: 'a', n: 2}"));
  }

  @Test
  void appliesOnceWhatARelaySendsAgainAfterItWasRemoved() {
    Publisher publisher = CollectionTransport.of(config().build()).publisher();
    Publisher.Outgoing record = OutboxRecord.of("t", null, "{}", null).toOutgoing();
    Inbox once = Inbox.of(store(), "w", (message, changes) -> noting.handle(message));

    assertThat(publisher.publish(List.of(record, record)).problem()).isNull();
    assertThat(
            publisher
                .publish(
                    List.of(new Publisher.Outgoing("x", null, "{\"_id\":\"" + record.id() + "\"}")))
                .problem())
        .contains("same id");
    try (InboxCollection reader = watching(once, config().remove(Remove.ALL))) {
      drain(reader);
      publisher.publish(List.of(record)).orThrow();
      drain(reader);
    }

    assertThat(seen).hasSize(1);
    assertThat(inbox.countDocuments()).isZero();
  }

  @Test
  void endsAPostponementWithANewVersion() {
    insert("{_id: 1}");
    MessageIterator untilPaid =
        message -> {
          noting.handle(message);
          if (!message.json().has("paid")) {
            throw new RetryAfter(ofMinutes(10));
          }
        };
    try (InboxCollection reader = watching(untilPaid, config())) {
      eventually(() -> assertThat(seen).hasSize(1));
      inbox.updateOne(Filters.eq(1), Updates.set("paid", true));
      drain(reader);
    }

    assertThat(seen).containsExactly("{_id:1}", "{_id:1,paid:true}");
  }

  @Test
  void leavesAnotherTypeThatHasTheSameIdField() {
    insert("{_id: 1, eventType: 'a', order: 7}");
    Inbox placed = routes("a", "{$project: {order: 1}}").withIdField("order");
    try (InboxCollection reader = watching(placed, config().remove(Remove.ALL))) {
      drain(reader);
      insert("{_id: 2, eventType: 'b', order: 7}");
      drain(reader);
    }

    assertThat(inbox.find().map(one -> one.getInt32("_id").getValue())).containsExactly(2);
  }

  @Test
  void takesNoMiddleVersionFromAReaderThatLags() {
    ChannelQueue entries = new ChannelQueue(config().build().settings, "w");
    BiConsumer<String, Long> see =
        (value, time) ->
            entries.offer(
                List.of(
                    new ChannelQueue.Sighting(
                        BsonDocument.parse("{_id: 1, v: '" + value + "'}"),
                        time,
                        time,
                        time,
                        BigInteger.ONE,
                        ChannelQueue.Kind.CHANGED)));

    see.accept("a", 5L);
    see.accept("a", 20L);
    see.accept("b", 10L);

    assertThat(Payloads.fromBytes(entries.collection.find().first().getBinary("payload").getData()))
        .isEqualTo(BsonDocument.parse("{_id: 1, v: 'a'}"));
  }

  private Inbox routes(String type, String stage) {
    Route route =
        new Route(
            type,
            Plan.of(List.of(BsonDocument.parse(stage))).open(Optional.empty()),
            "target",
            null,
            List.of("_id"),
            null,
            false);
    return Inbox.of(store(), "w", new Routes("eventType", List.of(route), Routes.Unmatched.IGNORE));
  }

  private MongoStore store() {
    return MongoStore.of(mongo.client(), database.getName(), MongoOptions.DEFAULTS);
  }

  private CollectionConfig.Builder config() {
    return CollectionConfig.forCollection(connection, "inbox").logger(log.logger());
  }

  private void insert(String... documents) {
    inbox.insertMany(Stream.of(documents).map(BsonDocument::parse).toList());
  }

  private static InboxCollection watching(
      MessageIterator iterator, CollectionConfig.Builder config) {
    InboxCollection reader = InboxCollection.create("w", iterator, config.build());
    reader.watchCollection();
    return reader;
  }

  private static void runOnce(MessageIterator iterator, CollectionConfig.Builder config) {
    try (InboxCollection reader = watching(iterator, config)) {
      drain(reader);
    }
  }

  private static void drain(InboxCollection reader) {
    eventually(() -> assertThat(reader.loop().isDrained()).isTrue());
  }
}
