package dev.mailroom.mongodb;

import static dev.mailroom.testing.Eventually.eventually;
import static dev.mailroom.testing.Eventually.steadily;
import static java.time.Duration.ofHours;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.mongodb.ConnectionString;
import com.mongodb.MongoClientSettings;
import com.mongodb.client.ClientSession;
import com.mongodb.client.MongoClient;
import com.mongodb.client.MongoClients;
import com.mongodb.client.MongoCollection;
import com.mongodb.client.MongoDatabase;
import com.mongodb.client.model.IndexOptions;
import com.mongodb.client.model.Indexes;
import com.mongodb.event.CommandListener;
import com.mongodb.event.CommandStartedEvent;
import dev.mailroom.Outage;
import dev.mailroom.Reject;
import dev.mailroom.internal.Daemons;
import dev.mailroom.mongodb.internal.Database;
import dev.mailroom.mongodb.internal.MongoExpressions;
import dev.mailroom.mongodb.internal.store.MongoOutbox;
import dev.mailroom.mongodb.internal.store.MongoSchema;
import dev.mailroom.outbox.internal.StoreOutbox;
import dev.mailroom.outbox.spi.OutboxRecord;
import dev.mailroom.pipeline.internal.Plan;
import dev.mailroom.spi.Notes;
import dev.mailroom.sqs.SqsProcessor;
import dev.mailroom.store.Changes;
import dev.mailroom.store.Inbox;
import dev.mailroom.store.InboxIterator;
import dev.mailroom.store.internal.bson.JsonToBson;
import dev.mailroom.store.internal.merge.Bookkeeping;
import dev.mailroom.store.internal.merge.Version;
import dev.mailroom.store.spi.Commit;
import dev.mailroom.store.spi.DocKey;
import dev.mailroom.store.spi.DocumentStore;
import dev.mailroom.store.spi.InvalidPipeline;
import dev.mailroom.store.spi.Mark;
import dev.mailroom.store.spi.Pipeline;
import dev.mailroom.store.spi.Publication;
import dev.mailroom.store.spi.Target;
import dev.mailroom.store.spi.Write;
import dev.mailroom.test.DocumentIndexConformance;
import dev.mailroom.test.DocumentReadConformance;
import dev.mailroom.test.DocumentWriteConformance;
import dev.mailroom.test.FailedConformance;
import dev.mailroom.test.InboxConformance;
import dev.mailroom.test.OutboxConformance;
import dev.mailroom.test.TimerConformance;
import dev.mailroom.testing.Destination;
import dev.mailroom.testing.TestMongo;
import dev.mailroom.testing.TestQueue;
import dev.mailroom.testing.Threads;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.Phaser;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.LockSupport;
import java.util.function.BiFunction;
import java.util.function.Consumer;
import java.util.function.IntFunction;
import java.util.stream.Stream;
import org.bson.BsonDocument;
import org.bson.BsonInt32;
import org.bson.BsonString;
import org.bson.Document;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class MongoStoreIT
    implements InboxConformance,
        FailedConformance,
        OutboxConformance,
        TimerConformance,
        DocumentWriteConformance,
        DocumentReadConformance,
        DocumentIndexConformance {
  private final TestMongo mongo = TestMongo.shared();
  private final MongoDatabase database = mongo.emptyDatabase();
  private final MongoStore store =
      MongoStore.of(mongo.client(), database.getName(), MongoOptions.DEFAULTS);
  private final List<MongoClient> clients = new ArrayList<>();
  private boolean databaseIsReusable = true;

  @Override
  public DocumentStore store() {
    return store;
  }

  @Override
  public void put(String target, BsonDocument document) {
    collection(target)
        .replaceOne(
            new BsonDocument("_id", document.get("_id")), document, MongoExpressions.UPSERT);
  }

  @Override
  public List<BsonDocument> documents(String target) {
    return collection(target).find().map(Bookkeeping::without).into(new ArrayList<>());
  }

  @AfterEach
  void cleanUp() {
    mongo.admin(Document.parse("{configureFailPoint: 'failCommand', mode: 'off'}"));
    clients.forEach(MongoClient::close);
    if (databaseIsReusable) {
      mongo.recycle(database);
    } else {
      database.drop();
    }
  }

  @Test
  void refusesAStandaloneServerAndSaysWhatToDo() {
    try (TestMongo standalone = TestMongo.standalone()) {
      assertThatThrownBy(() -> MongoStore.connect(standalone.uri("any")))
          .hasMessageContaining("standalone")
          .hasMessageContaining("--replSet");
    }
  }

  @Test
  void sharesRequestsAmongTheNotesOfManyRedeliveredMessages() {
    AtomicInteger inserts = new AtomicInteger();
    Runnable slowServer =
        () -> {
          inserts.incrementAndGet();
          LockSupport.parkNanos(Duration.ofMillis(200).toNanos());
        };
    Notes notes = storeThatBeforeEach("insert", slowServer, MongoOptions.DEFAULTS).notes();
    boolean[] added = new boolean[100];

    Threads.run(100, i -> added[i] = notes.replace("run:" + i / 2, null, "by " + i, null));

    assertThat(inserts.get()).isLessThan(25);
    Threads.run(
        50,
        key -> {
          assertThat(added[2 * key]).isNotEqualTo(added[2 * key + 1]);
          assertThat(notes.get("run:" + key))
              .contains("by " + (added[2 * key] ? 2 * key : 2 * key + 1));
          if (key % 2 == 0) {
            notes.remove("run:" + key);
          }
        });
    Threads.run(50, key -> assertThat(notes.get("run:" + key).isPresent()).isEqualTo(key % 2 == 1));
  }

  @Test
  void sharesATransactionAmongUpToBatchSizeMessages() {
    database.createCollection("t");
    AtomicInteger commits = new AtomicInteger();
    MongoOptions options = MongoOptions.DEFAULTS.withBatchSize(25).withFlushInterval(ofHours(1));
    Inbox inbox =
        Inbox.of(
            storeThatBeforeEach("commitTransaction", commits::incrementAndGet, options),
            "w",
            (message, changes) -> changes.upsert("t", message.id(), Map.of()));

    Threads.run(100, i -> inbox.handle(message("" + i, i)));

    assertThat(commits).hasValue(4);
    assertThat(documents("t")).hasSize(100);
  }

  @Test
  void commitsTwoFullBatchesSideBySide() {
    database.createCollection("t");
    Phaser bothOpen = new Phaser(2);
    MongoStore inFives =
        storeThatBeforeEach(
            "commitTransaction",
            bothOpen::arriveAndAwaitAdvance,
            MongoOptions.DEFAULTS.withBatchSize(5).withFlushInterval(ofHours(1)));
    Inbox inbox =
        Inbox.of(inFives, "w", (message, changes) -> changes.upsert("t", message.id(), Map.of()));

    Threads.run(10, i -> inbox.handle(message("" + i, i)));

    assertThat(documents("t")).hasSize(10);
    assertThat(bothOpen.getPhase()).isOne();
  }

  @ParameterizedTest
  @ValueSource(strings = {"document", "key"})
  void keepsItsOwnTransactionsOffOneDocumentOrKey(String shared) {
    database.createCollection("t");
    AtomicInteger aborts = new AtomicInteger();
    MongoStore inFives =
        storeThatBeforeEach(
            "abortTransaction", aborts::incrementAndGet, MongoOptions.DEFAULTS.withBatchSize(5));
    inFives.outbox().addTopic("out", new Destination());
    Inbox inbox =
        Inbox.of(
            inFives,
            "w",
            (message, changes) -> {
              changes.increment("t", shared.equals("document") ? "one" : message.id(), "n", 1);
              changes.publish("out", shared.equals("key") ? "one" : message.id(), Map.of());
            });

    Threads.run(40, i -> inbox.handle(message("" + i, i)));

    assertThat(collection("mailroom_outbox").countDocuments()).isEqualTo(40);
    assertThat(aborts).hasValue(0);
  }

  @ParameterizedTest
  @ValueSource(strings = {"tombstone", "counter"})
  void stopsReadingForKeysThatKeepBeingNewAndStillHeedsAnOldOne(String old) throws Exception {
    topic("out");
    apply(
        "first",
        1000,
        changes -> {
          changes.delete("t", "tombstone");
          changes.publish("out", "counter", 0);
        });
    collection("mailroom_lanes").updateMany(json("{}"), json("{$inc: {sequence: 1000000000000}}"));
    AtomicInteger finds = new AtomicInteger();
    MongoStore inPairs =
        storeThatBeforeEach(
            "find",
            finds::incrementAndGet,
            MongoOptions.DEFAULTS.withBatchSize(2).withFlushInterval(ofHours(1)));
    inPairs.outbox().addTopic("out", new Destination());

    List<Integer> findsOfEach = new ArrayList<>();
    for (String key : List.of("a", "b", "c", "d", "e", old)) {
      Threads.run(2, i -> inPairs.commit(upsertAndPublish(i == 0 ? key : key + i)));
      findsOfEach.add(finds.getAndSet(0));
    }

    assertThat(findsOfEach).containsExactly(4, 4, 4, 4, 1, 5);
    assertThat(documents("t"))
        .doesNotContain(json("{_id: 'tombstone'}"))
        .hasSize(old.equals("counter") ? 12 : 11);
    assertThat(
            collection("mailroom_outbox")
                .find(json("{key: 'counter'}"))
                .sort(json("{sequence: -1}"))
                .first()
                .getString("body")
                .getValue())
        .isEqualTo(old.equals("counter") ? "1" : "0");
  }

  private Commit upsertAndPublish(String key) {
    return new Commit(
        new Mark("w", "t", key),
        Map.of(),
        List.of(
            new Write.Upsert(
                DocKey.of(Target.named("t"), new BsonString(key)),
                Version.of(message(key, 0)),
                new BsonDocument(),
                null)),
        List.of(new Publication.Queued(OutboxRecord.of("out", key, "1", null))));
  }

  @Test
  void flushesAWaitingCommitWhenTheProcessorCloses() {
    TestQueue queue = TestQueue.standard();
    queue.send("a");
    DocumentStore lingering =
        MongoStore.of(
            mongo.client(),
            database.getName(),
            MongoOptions.DEFAULTS.withFlushInterval(ofHours(1)));

    try (SqsProcessor processor =
        SqsProcessor.create(
            Inbox.of(
                lingering,
                "w",
                (message, changes) -> changes.upsert("t", message.body(), Map.of())),
            queue.config().build())) {
      processor.startProcessingQueue();
      steadily(
          () -> assertThat(List.of(queue.hidden(), documents("t").size())).containsExactly(1, 0));
    }

    assertHolds("t", "{_id: 'a'}");
    assertThat(queue.size()).isZero();
  }

  @Test
  void splitsABatchThatAValidatorOrAUniqueIndexRefuses() {
    database.runCommand(json("{create: 't', validator: {n: {$ne: 3}}}"));
    collection("t").createIndex(json("{n: 1}"), new IndexOptions().unique(true));
    put("t", json("{_id: 'old', n: 12}"));
    MongoOptions together = MongoOptions.DEFAULTS.withBatchSize(16).withFlushInterval(ofHours(1));
    Inbox inbox =
        Inbox.of(
            MongoStore.of(mongo.client(), database.getName(), together),
            "w",
            (message, changes) ->
                changes.upsert("t", message.id(), Map.of("n", Integer.valueOf(message.id()))));

    List<Throwable> failures = Threads.attempt(16, i -> inbox.handle(message("" + i, i)));

    assertThat(failures.get(3))
        .isInstanceOf(Reject.class)
        .hasMessage("the target's validator refused the document");
    assertThat(failures.get(12))
        .isInstanceOf(Reject.class)
        .hasMessage(
            "a unique index refused the document: another has the same id or value (n_1 of t)");
    assertThat(documents("t")).hasSize(15);
  }

  @Test
  void rejectsAMessageThatWouldGrowADocumentPastTheLimit() throws Exception {
    put(
        "t",
        new BsonDocument("_id", new BsonInt32(1))
            .append("old", new BsonString("x".repeat(16_000_000))));

    assertThatThrownBy(
            () ->
                apply(
                    "1",
                    0,
                    changes -> changes.upsert("t", 1, Map.of("new", "y".repeat(1_000_000)))))
        .isInstanceOf(Reject.class)
        .hasMessageContaining("16 MiB");
  }

  @ParameterizedTest
  @ValueSource(strings = {"_id", "badge"})
  void letsOnlyOneOfTwoWinThatEachWriteWhatTheOtherRead(String secondsDocIdField) {
    put("t", json("{_id: 0, badge: 0, onCall: true}"));
    put("t", json("{_id: 1, badge: 1, onCall: true}"));
    store.prepare(new Target("t", List.of("badge")));

    race(
        (i, inbox) -> inbox.withDocIdField("t", i == 0 ? "_id" : secondsDocIdField),
        i ->
            (message, changes) -> {
              if (changes
                  .get("t", 1 - i, BsonDocument.class)
                  .orElseThrow()
                  .getBoolean("onCall")
                  .getValue()) {
                changes.upsert("t", i, Map.of("onCall", false));
              }
            });

    assertThat(documents("t"))
        .filteredOn(document -> document.getBoolean("onCall").getValue())
        .hasSize(1);
  }

  @ParameterizedTest
  @CsvSource({"a, false", "a, true", "a b, false", "b a, false"})
  void letsOnlyOneOfTwoWinThatEachMakeWhatTheOtherLookedForByAnotherField(
      String docIdField, boolean deletesWhatItMissed) {
    String[] paths = docIdField.split(" ", -1);
    Stream.of("t0", "t1")
        .forEach(name -> store.prepare(new Target(name, Stream.of(paths).sorted().toList())));

    race(
        (i, inbox) -> inbox.withDocIdField("t" + (1 - i), paths),
        i ->
            (message, changes) -> {
              Object id = paths.length == 1 ? 7 : List.of(7, 7);
              if (changes.get("t" + (1 - i), id, BsonDocument.class).isEmpty()) {
                changes.upsert("t" + i, "x", Map.of("a", 7, "b", 7));
                if (deletesWhatItMissed) {
                  changes.delete("t" + (1 - i), id);
                }
              }
            });

    assertThat(documents("t0").size() + documents("t1").size()).isEqualTo(1);
  }

  @Test
  void letsOnlyOneOfTwoInATransactionMakeWhatTheOtherLookedFor() {
    MongoStore inPairs =
        MongoStore.of(
            mongo.client(),
            database.getName(),
            MongoOptions.DEFAULTS.withBatchSize(2).withFlushInterval(ofSeconds(2)));

    Threads.run(
        2,
        i ->
            Inbox.of(
                    inPairs,
                    "w",
                    (message, changes) -> {
                      if (changes.get("t" + (1 - i), 7, BsonDocument.class).isEmpty()) {
                        changes.upsert("t" + i, "x", Map.of("a", 7));
                      }
                    })
                .withDocIdField("t" + (1 - i), "a")
                .handle(message("" + i, i)));

    assertThat(documents("t0").size() + documents("t1").size()).isEqualTo(1);
  }

  @Test
  void readsAView() throws Exception {
    databaseIsReusable = false;
    put("prices", json("{_id: 1, cents: 5}"));
    database.createView("offers", "prices", List.of());

    inbox(
            (message, changes) ->
                changes.upsert("t", 1, changes.get("offers", 1, Map.class).orElseThrow()))
        .handle(message("1", 0));

    assertHolds("t", "{_id: 1, cents: 5}");
  }

  @Test
  void leavesNoDocumentWhenItsInsertRacesANewerDelete() {
    put("t", json("{_id: 'other'}"));

    race(
        (i, inbox) -> inbox,
        i ->
            (message, changes) -> {
              if (i == 0) {
                changes.upsert("t", "a", Map.of("old", true));
              } else {
                changes.delete("t", "a");
              }
            });

    assertHolds("t", "{_id: 'other'}");
  }

  /**
   * Runs two messages on two stores, and keeps either from committing until both are through their
   * writes.
   */
  private void race(
      BiFunction<Integer, Inbox, Inbox> options, IntFunction<InboxIterator> iterators) {
    CountDownLatch bothAtTheEnd = new CountDownLatch(2);
    List<DocumentStore> stores =
        Stream.<DocumentStore>generate(
                () ->
                    storeThatBeforeEach(
                        "commitTransaction",
                        () -> {
                          bothAtTheEnd.countDown();
                          try {
                            // If the guards work, the other never gets here before this one has
                            // committed.
                            bothAtTheEnd.await(2, TimeUnit.SECONDS);
                          } catch (InterruptedException e) {
                            throw new IllegalStateException(e);
                          }
                        },
                        MongoOptions.DEFAULTS))
            .limit(2)
            .toList();

    Threads.run(
        2,
        i ->
            options
                .apply(i, Inbox.of(stores.get(i), "w", iterators.apply(i)))
                .handle(message("" + i, i)));
  }

  @Test
  void appliesOnceWhenTheOutcomeOfACommitIsUnknown() throws Exception {
    failCommand(
        "'alwaysOn'",
        "['commitTransaction', 'update'], writeConcernError: {code: 64, errmsg: 'timed out', errInfo: {wtimeout: true}}");
    Consumer<Changes> count = changes -> changes.increment("t", 1, "n", 1);
    DocumentStore impatient =
        MongoStore.of(
            mongo.client(), database.getName(), MongoOptions.DEFAULTS.withTimeout(ofSeconds(5)));

    assertThatThrownBy(
            () ->
                Inbox.of(impatient, "w", (message, changes) -> count.accept(changes))
                    .handle(message("1", 0)))
        .isInstanceOf(Outage.class);
    assertHolds("t", "{_id: 1, n: 1}");
    failCommand("'off'", "['commitTransaction']");
    apply("1", 0, count);

    assertHolds("t", "{_id: 1, n: 1}");
  }

  @ParameterizedTest
  @ValueSource(
      strings = {"errorCode: 10107", "errorCode: 13", "errorCode: 14031", "closeConnection: true"})
  void takesAStepDownAMissingRightAFullDiskOrACutForAnOutage(String fault) throws Exception {
    Inbox inbox =
        Inbox.of(
            MongoStore.of(
                mongo.client(),
                database.getName(),
                MongoOptions.DEFAULTS.withTimeout(ofSeconds(3))),
            "w",
            (message, changes) -> changes.increment("t", 1, "n", 1));
    failCommand("{times: 1}", "['insert'], " + fault);

    assertThatThrownBy(() -> inbox.handle(message("1", 0))).isInstanceOf(Outage.class);
    apply("1", 0, changes -> changes.increment("t", 1, "n", 1));

    assertHolds("t", "{_id: 1, n: 1}");
  }

  @Test
  void findsDocumentsThroughItsOwnIndexAndExpiresMarksAfterThirtyDays() throws Exception {
    inbox((message, changes) -> changes.upsert("t", 7, Map.of()))
        .withDocIdField("t", "shift.id")
        .handle(message("1", 0));

    assertThat(collection("t").find(json("{'shift.id': {$in: [7, 8]}}")).explain().toJson())
        .contains("mailroom_shift.id")
        .doesNotContain("COLLSCAN");
    assertThat(collection("mailroom_marks").listIndexes())
        .anyMatch(index -> index.containsKey("expireAfterSeconds"));
    assertThat(
            Instant.ofEpochMilli(
                collection("mailroom_marks").find().first().getDateTime("expireAt").getValue()))
        .isAfter(Instant.now().plus(Duration.ofDays(29)));
  }

  @Test
  void keepsPayloadsDataInAPipelineThatRunsOnTheServer() {
    BsonDocument event =
        JsonToBson.document(
            "{\"pay\": \"$5.00\", \"at\": \"$$NOW\", \"o\": {\"$date\": 1, \"a.b\": 2}, \"n\": [1, 2]}");

    List<BsonDocument> results =
        store.pipelines().prepare(List.of(json("{$unwind: '$n'}"))).run(event);

    assertThat(results)
        .containsExactly(
            event.clone().append("n", new BsonInt32(1)),
            event.clone().append("n", new BsonInt32(2)));
  }

  @Test
  void refusesAPipelineThatTheServerCannotRunBeforeAnyMessage() {
    assertThatThrownBy(
            () -> store.pipelines().prepare(List.of(json("{$set: {a: {$tooUpper: '$a'}}}"))))
        .isInstanceOf(InvalidPipeline.class)
        .hasMessageContaining("$tooUpper");
  }

  @Test
  void tellsASilentServerFromAMessageThatIsTooSlow() {
    MongoStore impatient =
        MongoStore.of(
            mongo.client(), database.getName(), MongoOptions.DEFAULTS.withTimeout(ofSeconds(2)));
    Inbox inbox = Inbox.of(impatient, "w", (message, changes) -> changes.increment("t", 1, "n", 1));
    Pipeline pipeline = impatient.pipelines().prepare(List.of(json("{$limit: 1}")));

    failCommand("'alwaysOn'", "['insert', 'update'], blockConnection: true, blockTimeMS: 6000");
    assertThatThrownBy(() -> inbox.handle(message("1", 0))).isInstanceOf(Outage.class);

    // The server's own reads of its sessions stay quick, so that a small write gets through.
    failCommand(
        "'alwaysOn'",
        "['find'], namespace: '%s.mailroom_marks', blockConnection: true, blockTimeMS: 2500"
            .formatted(database.getName()));
    Commit commit = new Commit(new Mark("w", "t", "2"), Map.of(), List.of(), List.of());
    assertThatThrownBy(() -> impatient.commit(commit))
        .isInstanceOf(IllegalStateException.class)
        .hasMessageContaining("commit outlasted");

    failCommand("'alwaysOn'", "['aggregate'], blockConnection: true, blockTimeMS: 2500");
    assertThatThrownBy(() -> pipeline.run(json("{}")))
        .isInstanceOf(IllegalStateException.class)
        .hasMessageContaining("pipeline outlasted");
  }

  @Test
  void commitsTheOthersWhileOneDocumentStaysLocked() {
    put("t", json("{_id: 0}"));
    Inbox inbox =
        inbox(
            (message, changes) ->
                changes.increment("t", Math.max(0, Integer.parseInt(message.id()) - 9), "n", 1));
    CompletableFuture<Void> all;

    try (ClientSession session = mongo.client().startSession()) {
      session.startTransaction();
      collection("t").updateOne(session, json("{_id: 0}"), json("{$set: {locked: true}}"));
      all =
          CompletableFuture.runAsync(() -> Threads.run(40, i -> inbox.handle(message("" + i, i))));
      eventually(() -> assertThat(documents("t")).hasSize(31));
      assertThat(documents("t")).contains(json("{_id: 0}"));
    }

    all.join();
    assertThat(documents("t")).contains(json("{_id: 0, n: 10}"));
  }

  @Test
  void opensAFailedCollectionThatWasGivenATimeToLive() {
    databaseIsReusable = false;
    collection("failed")
        .createIndex(
            Indexes.ascending("failedAt"), new IndexOptions().expireAfter(1L, TimeUnit.DAYS));

    assertThat(MongoStore.of(mongo.client(), database.getName(), MongoOptions.DEFAULTS).failed(1))
        .isEmpty();
  }

  @Test
  void addsToTheOutboxInsideTheCallersTransaction() {
    Destination out = topic("out");

    try (ClientSession session = store.client().startSession()) {
      session.startTransaction();
      store.addToOutbox(session, "out", "k", "aborted");
      store.addToOutbox(session, Map.of("aborted", true));
      session.abortTransaction();
      session.withTransaction(
          () -> {
            store.addToOutbox(session, "out", "k", List.of(1, 2));
            return collection("t").insertOne(session, json("{_id: 1}"));
          });
      store.addToOutbox(session, "out", "k", 3);
    }
    relayAll();

    assertThat(out.bodies()).containsExactly("1", "2", "3");
    assertHolds("t", "{_id: 1}");
    assertHolds("outbox");
  }

  @Test
  void tellsARelayOfAnotherProcessesCommit() {
    topic("out");
    Set<String> topics = ConcurrentHashMap.newKeySet();
    Runnable stop =
        new MongoOutbox(
                () ->
                    new MongoSchema(
                        Database.of(MongoConnection.of(mongo.client(), database.getName())),
                        database,
                        "failed"),
                () -> StoreOutbox.of(store),
                Daemons.named("test"))
            .watch(topics::add);

    eventually(
        () -> {
          store.addToOutbox("out", null, 1);
          assertThat(topics).containsExactly("out");
        });
    stop.run();
  }

  @Test
  void runsEachMessageThroughAPipelineOnItsOwnThoughTheyShareRequests() {
    put("rates", json("{_id: '$5', rate: 2}"));
    AtomicInteger requests = new AtomicInteger();
    Pipeline pipeline =
        storeThatBeforeEach("aggregate", requests::incrementAndGet, MongoOptions.DEFAULTS)
            .pipelines()
            .prepare(
                Stream.of(
                        "{$unwind: '$n'}",
                        "{$group: {_id: '$pay', sum: {$sum: {$divide: [12, '$n']}}}}",
                        "{$lookup: {from: 'rates', localField: '_id', foreignField: '_id', as: 'rates'}}")
                    .map(BsonDocument::parse)
                    .toList());
    IntFunction<BsonDocument> event =
        i -> json("{pay: '$5', n: %s}".formatted(i == 7 ? "[]" : "[12, " + (12.0 / i) + "]"));
    Threads.Task check =
        i ->
            assertThat(pipeline.run(event.apply(i + 1)))
                .extracting(
                    result ->
                        Math.round(result.getDouble("sum").getValue())
                            + " "
                            + result.getArray("rates").size())
                .isEqualTo(i == 6 ? List.of() : List.of((i + 2) + " 1"));

    Threads.run(60, check);
    assertThat(requests).hasValueLessThan(30);

    List<Throwable> failures =
        Threads.attempt(20, i -> check.run(i == 10 ? pipeline.run(json("{n: [0]}")).size() : i));
    assertThat(failures.get(10)).hasMessageContaining("divide by zero");
    assertThat(failures).filteredOn(failure -> failure != null).hasSize(1);
  }

  @Test
  void runsOnTheServerOnlyTheMessageThatTheJvmCannotTreatExactly() {
    Plan plan = Plan.of(List.of(json("{$project: {_id: 0, at: {$toDate: '$at'}}}")));
    BsonDocument unusual = json("{at: 'Jan 5 2026'}");

    assertThat(plan.open(Optional.of(store.pipelines())).run(unusual))
        .containsExactly(json("{at: ISODate('2026-01-05T00:00:00Z')}"));
    assertThatThrownBy(() -> plan.open(Optional.empty()).run(unusual))
        .hasMessage(
            "the pipeline needs a MongoDB store for a date in a form other than 2026-01-31T23:59:59Z");
  }

  private void failCommand(String mode, String data) {
    // A command that the fail point holds up may run after the test has ended.
    databaseIsReusable = false;
    mongo.admin(
        Document.parse(
            "{configureFailPoint: 'failCommand', mode: %s, data: {failCommands: %s}}"
                .formatted(mode, data)));
  }

  private MongoStore storeThatBeforeEach(String command, Runnable hook, MongoOptions options) {
    MongoClient client =
        MongoClients.create(
            MongoClientSettings.builder()
                .applyConnectionString(new ConnectionString(mongo.uri("admin")))
                .addCommandListener(
                    new CommandListener() {
                      @Override
                      public void commandStarted(CommandStartedEvent event) {
                        // The store looks at the line of commits whenever some time has passed.
                        if (event.getCommandName().equals(command)
                            && !event
                                .getCommand()
                                .containsValue(new BsonString("mailroom_leases"))) {
                          hook.run();
                        }
                      }
                    })
                .build());
    clients.add(client);
    return MongoStore.of(client, database.getName(), options);
  }

  private MongoCollection<BsonDocument> collection(String name) {
    return database.getCollection(name, BsonDocument.class);
  }

  private Destination topic(String name) {
    Destination destination = new Destination();
    store.outbox().addTopic(name, destination);
    return destination;
  }
}
