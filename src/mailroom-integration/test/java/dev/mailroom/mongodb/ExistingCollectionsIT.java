package dev.mailroom.mongodb;

import static dev.mailroom.testing.Eventually.eventually;
import static dev.mailroom.testing.Eventually.steadily;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatCode;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.api.Assumptions.assumeFalse;

import com.mongodb.WriteConcern;
import com.mongodb.client.MongoCollection;
import com.mongodb.client.MongoDatabase;
import com.mongodb.client.model.Filters;
import dev.mailroom.Message;
import dev.mailroom.Outage;
import dev.mailroom.Reject;
import dev.mailroom.internal.Daemons;
import dev.mailroom.memory.MemoryStore;
import dev.mailroom.pipeline.internal.Plan;
import dev.mailroom.store.Inbox;
import dev.mailroom.store.spi.Pipeline;
import dev.mailroom.store.spi.Target;
import dev.mailroom.testing.Processes;
import dev.mailroom.testing.TestCertificate;
import dev.mailroom.testing.TestMongo;
import dev.mailroom.worker.internal.Route;
import dev.mailroom.worker.internal.Routes;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.bson.BsonDocument;
import org.bson.Document;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Collections, indexes and servers as users already have them. */
class ExistingCollectionsIT {
  private static final String IGNORES_CASE = "collation: {locale: 'en', strength: 2}";
  private static final Target BY_EMAIL = new Target("t", "email");

  private final TestMongo mongo = TestMongo.shared();
  private final MongoDatabase database = mongo.newDatabase();
  private final MongoCollection<BsonDocument> target =
      database.getCollection("t", BsonDocument.class);
  private final MongoStore store = open(MongoOptions.DEFAULTS);
  private final Deque<String> failPoints = new ArrayDeque<>();
  private int sent;

  @AfterEach
  void clearFailPoints() {
    while (!failPoints.isEmpty()) {
      mongo.admin(new Document("configureFailPoint", failPoints.pop()).append("mode", "off"));
    }
  }

  @Test
  void takesNullsForNoIdsAndFindsEveryTypeOfIdInItsIndex() throws Exception {
    insert("{email: null}", "{email: null}", "{}");
    store.verify(BY_EMAIL);
    store.prepare(BY_EMAIL);
    insert("{email: null}");
    List<String> ids =
        List.of(
            "'a@b.example'",
            "7",
            "'600000000000000000000000'",
            "{$oid: '600000000000000000000001'}",
            "{$date: 5}",
            "true",
            "{a: 1}",
            "UUID('019b76da-a800-7000-8000-000000000000')");

    assertNeverScans(
        () -> {
          for (int n = 1; n <= 2; n++) {
            apply(
                List.of("email"),
                false,
                ids.stream().map(id -> "{email: " + id + "}").toArray(String[]::new));
          }
          return target.find(Filters.eq("email", "a@b.example")).first();
        });

    assertThat(target.countDocuments()).isEqualTo(4 + ids.size());
    assertThatThrownBy(() -> insert("{email: 7.0}")).hasMessageContaining("duplicate key");
  }

  @Test
  void findsACompoundIdAndOneInsideAnArrayInItsIndex() throws Exception {
    List<String> fields = List.of("site", "Records.0.key");
    insert(
        "{site: null}",
        "{site: null}",
        "{site: 1, Records: [{key: 'x'}]}",
        "{site: 1, Records: [{key: 'y'}, {key: 'x'}]}");
    store.verify(new Target("t", fields));
    store.prepare(new Target("t", fields));

    assertNeverScans(
        () -> {
          apply(
              fields,
              false,
              "{site: 1, Records: [{key: 'x', size: 2}]}",
              "{site: 'b', Records: [{key: 7}]}");
          return true;
        });

    assertThat(target.countDocuments()).isEqualTo(5);
    assertThat(
            target.countDocuments(
                BsonDocument.parse("{Records: {$in: [[{key: 'x', size: 2}], [{key: 7}]]}}")))
        .isEqualTo(2);
  }

  @Test
  void namesSomeDuplicatesBeforeAndAfterTryingTheIndex() {
    insert("{email: 'a'}", "{email: 'a'}", "{email: 'b'}");

    assertThatThrownBy(() -> store.verify(BY_EMAIL)).hasMessageContaining("such as \"a\";");
    assertThatThrownBy(() -> store.prepare(BY_EMAIL)).hasMessageContaining("such as \"a\";");
  }

  @Test
  void waitsForIndexesThatAreBeingBuiltHoweverLongThatTakes() throws Exception {
    insert("{email: 'a'}", "{email: 'a'}");
    database.getCollection("jobs").insertOne(new Document("payload", 1));
    MongoStore impatient = open(MongoOptions.DEFAULTS.withTimeout(ofSeconds(2)));
    failPoint("hangAfterStartingIndexBuildUnlocked", "{}");
    CompletableFuture<Void> first = inBackground(() -> store.prepare(BY_EMAIL));
    eventually(() -> assertThat(target.listIndexes()).hasSize(2));

    CompletableFuture<Void> second = inBackground(() -> impatient.prepare(BY_EMAIL));
    CompletableFuture<Void> queue =
        inBackground(MongoQueue.of(impatient.connection(), "jobs")::createIndexes);
    assertThatThrownBy(() -> CompletableFuture.anyOf(second, queue).get(3, TimeUnit.SECONDS))
        .isInstanceOf(TimeoutException.class);
    clearFailPoints();

    queue.get(1, TimeUnit.MINUTES);
    for (CompletableFuture<Void> replica : List.of(first, second)) {
      assertThatThrownBy(() -> replica.get(1, TimeUnit.MINUTES))
          .hasMessageContaining("share a value");
    }
  }

  @Test
  void refusesTextIdsUnderACollationThatIgnoresCaseUntilThereIsAnExactIndex() throws Exception {
    run("{create: 't', " + IGNORES_CASE + "}");
    run(
        "{createIndexes: 'u', indexes: [{key: {email: 1}, name: 'own', unique: true, "
            + IGNORES_CASE
            + "}]}");
    insert("{_id: 'A', email: 'A'}");
    for (Target loose : List.of(BY_EMAIL, Target.named("t"), new Target("u", "email"))) {
      assertThatThrownBy(() -> store.verify(loose))
          .hasMessageContaining("can take different texts for one");
      assertThatThrownBy(() -> store.prepare(loose))
          .isInstanceOf(Outage.class)
          .hasMessageContaining("collation");
    }

    run(
        "{createIndexes: 't', indexes: [{key: {email: 1}, name: 'exact', unique: true, collation: {locale: 'simple'}}]}");
    store.prepare(BY_EMAIL);
    assertNeverScans(
        () -> {
          apply(List.of("email"), true, "{email: 'A'}");
          return true;
        });
    assertThat(target.countDocuments()).isZero();
  }

  @Test
  void namesTheUniqueIndexThatRefusesADocument() {
    run("{createIndexes: 't', indexes: [{key: {email: 1}, name: 'own', unique: true}]}");
    insert("{email: 'secret'}");

    assertThatThrownBy(() -> apply(List.of("_id"), false, "{_id: 1, email: 'secret'}"))
        .hasMessageEndingWith("(own of t)")
        .hasMessageNotContaining("secret");
  }

  @Test
  void servesIdsThatAreNotTextUnderSuchACollation() throws Exception {
    run("{create: 't', " + IGNORES_CASE + "}");
    insert("{_id: 1}");

    apply(List.of("_id"), true, "{_id: 1}");

    assertThat(target.countDocuments()).isZero();
    assertThatThrownBy(() -> apply(List.of("_id"), true, "{_id: 'a'}"))
        .isInstanceOf(Reject.class)
        .hasMessageContaining("collation");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '`',
      value = {
        "capped: true, size: 9999 | a capped collection",
        "timeseries: {timeField: 'at'} | a time series collection",
        "viewOn: 'other', pipeline: [] | a view"
      })
  void refusesACollectionThatIsNotPlainInEveryRole(String options, String kind) {
    run("{create: 't', " + options + "}");
    CollectionTransport topic =
        CollectionTransport.of(CollectionConfig.forCollection(store.connection(), "t").build());

    assertThat(
            List.<Runnable>of(
                () -> store.verify(Target.named("t")),
                () -> store.prepare(BY_EMAIL),
                () -> topic.verifyReading("w"),
                () -> topic.source("t", "w").verify(),
                () -> topic.verifyIn(store),
                () -> QueueTransport.of(MongoQueue.of(store.connection(), "t")).verify()))
        .allSatisfy(
            check ->
                assertThatThrownBy(check::run)
                    .isInstanceOf(Outage.class)
                    .hasMessageContaining("\"t\" is " + kind));
  }

  @Test
  void takesAnErrorThatItDoesNotKnowForAnOutage() {
    Pipeline inServer =
        store.pipelines().prepare(List.of(BsonDocument.parse("{$set: {a: {$sqrt: '$a'}}}")));
    assertThatThrownBy(() -> inServer.run(BsonDocument.parse("{a: -1}")))
        .isNotInstanceOf(Outage.class);

    failPoint("failCommand", "{failCommands: ['insert', 'aggregate'], errorCode: 987654}");

    assertThatThrownBy(() -> apply(List.of("_id"), false, "{_id: 1}")).isInstanceOf(Outage.class);
    assertThatThrownBy(() -> inServer.run(BsonDocument.parse("{a: 4}"))).isInstanceOf(Outage.class);
  }

  @Test
  void movesARecordThatACollectionOrAQueueRefusesToFailed() {
    run("{create: 't', validator: {ok: true}}");
    run("{create: 'jobs', validator: {'payload.ok': true}}");
    MemoryStore other = new MemoryStore();
    other
        .outbox()
        .addTopic(
            "t",
            CollectionTransport.of(
                CollectionConfig.forCollection(store.connection(), "t").build()));
    other.outbox().addTopic("jobs", MongoQueue.of(store.connection(), "jobs").publisher());
    List.of("t", "jobs")
        .forEach(
            topic ->
                other.addToOutbox(topic, "k", List.of(Map.of("ok", false), Map.of("ok", true))));

    assertThat(other.outbox().sweep(ofSeconds(30))).isZero();

    assertThat(other.failed(3))
        .hasSize(2)
        .allMatch(failed -> failed.reason().contains("validator"));
    assertThat(target.countDocuments() + database.getCollection("jobs").countDocuments())
        .isEqualTo(2);
  }

  @Test
  void deliversFromAQueueOnlyWhatAMajorityHas() {
    MongoQueue queue = MongoQueue.of(store.connection(), "t");
    queue.createIndexes();
    failPoint("disableSnapshotting", "{}");
    target
        .withWriteConcern(WriteConcern.W1)
        .insertOne(BsonDocument.parse("{payload: 1, visible: '2020-01-01T00:00:00.000Z'}"));

    steadily(() -> assertThat(queue.get()).isEmpty());

    clearFailPoints();
    queue.add(2, Duration.ofHours(1));
    assertThat(queue.get().orElseThrow().tries()).isOne();
  }

  /**
   * The fail point stands for a search of the oplog that outlasts the time-out and the reader's
   * lease.
   */
  @Test
  void catchesUpWhenTheOplogTakesLongToSearch() {
    List<String> seen = new CopyOnWriteArrayList<>();
    MongoConnection connection = open(MongoOptions.DEFAULTS.withTimeout(ofSeconds(3))).connection();
    Supplier<InboxCollection> replica =
        () ->
            InboxCollection.create(
                "w",
                message -> seen.add(message.body()),
                CollectionConfig.forCollection(connection, "t").build());
    try (InboxCollection first = replica.get()) {
      first.watchCollection();
      eventually(() -> assertThat(first.loop().isDrained()).isTrue());
    }
    insert("{_id: 1}");
    failPoint(
        "failCommand", "{failCommands: ['aggregate'], blockConnection: true, blockTimeMS: 10000}");

    try (InboxCollection one = replica.get();
        InboxCollection other = replica.get()) {
      one.watchCollection();
      other.watchCollection();
      eventually(() -> assertThat(seen).hasSize(1));
      assertThat(database.getCollection("mailroom_readers").find().first().getDate("until"))
          .isInTheFuture();
    }
  }

  @Test
  void worksWithCompressorsThatItLacksAndWithItsOwnAuthority(@TempDir Path folder)
      throws Exception {
    assumeFalse(Processes.useDocker(), "this test needs a native mongod");
    TestCertificate files = TestCertificate.in(folder);
    try (TestMongo secure =
        TestMongo.with(
            "--tlsMode",
            "allowTLS",
            "--tlsCertificateKeyFile",
            files.both().toString(),
            "--tlsCAFile",
            files.certificate().toString(),
            "--tlsAllowConnectionsWithoutCertificates")) {
      String uri = secure.uri("db") + "&tls=true&compressors=zstd,snappy,zlib";

      assertThatCode(() -> MongoStore.connect(uri + "&tlsCAFile=" + files.certificate()).close())
          .doesNotThrowAnyException();
      assertThatThrownBy(() -> MongoStore.connect(uri + "&serverSelectionTimeoutMS=3000"))
          .hasMessageContaining("certificate is not trusted");
      assertThatThrownBy(() -> MongoStore.connect(uri + "&tlsCAFile=none.pem"))
          .hasMessageContaining("there is no such file");
      assertThatThrownBy(() -> MongoStore.connect(uri + "&tlsCertificateKeyFile=me.pem"))
          .hasMessageContaining("javax.net.ssl.keyStore");
    }
  }

  private void assertNeverScans(Callable<?> work) throws Exception {
    run("{profile: 2}");
    work.call();
    run("{profile: 0}");
    assertThat(
            database
                .getCollection("system.profile")
                .find(Filters.and(Filters.eq("command.find", "t"), Filters.exists("planSummary"))))
        .isNotEmpty()
        .allSatisfy(
            query ->
                assertThat(query.getString("planSummary"))
                    .as(query.toJson())
                    .doesNotContain("COLLSCAN"));
  }

  /** Applies one message with these results. */
  private void apply(List<String> docIdField, boolean delete, String... results) throws Exception {
    Route route =
        new Route(
            null,
            event -> Stream.of(results).map(BsonDocument::parse).toList(),
            "t",
            null,
            docIdField,
            null,
            delete);
    Inbox.of(store, "w", new Routes("type", List.of(route), Routes.Unmatched.FAIL))
        .handle(Message.builder("in", "m" + ++sent, "{}").build());
  }

  private MongoStore open(MongoOptions options) {
    return MongoStore.of(mongo.client(), database.getName(), options);
  }

  private void insert(String... documents) {
    target.insertMany(Stream.of(documents).map(BsonDocument::parse).toList());
  }

  private void run(String command) {
    database.runCommand(BsonDocument.parse(command));
  }

  private void failPoint(String name, String data) {
    failPoints.push(name);
    mongo.admin(
        new Document("configureFailPoint", name)
            .append("mode", "alwaysOn")
            .append("data", Document.parse(data)));
  }

  private static CompletableFuture<Void> inBackground(Runnable work) {
    return CompletableFuture.runAsync(work, Daemons.named("test"));
  }

  @Test
  void letsARouteStartEarlyOnlyIfItsPipelinesReadNoCollection() {
    Function<String, Routes> routes =
        stage -> {
          Pipeline pipeline =
              Plan.of(List.of(BsonDocument.parse(stage))).open(Optional.of(store.pipelines()));
          return new Routes(
              "type",
              List.of(new Route(null, pipeline, "t", null, List.of("_id"), null, false)),
              Routes.Unmatched.FAIL);
        };

    // With MongoDB 6.0, every pipeline runs in the server.
    boolean runsInJvm =
        !TestMongo.shared()
            .admin(new Document("buildInfo", 1))
            .getString("version")
            .startsWith("6.");
    assertThat(Inbox.of(store, "w", routes.apply("{$set: {a: 1}}")).isSelfContained())
        .isEqualTo(runsInJvm);
    assertThat(
            Inbox.of(
                    store,
                    "w",
                    routes.apply(
                        "{$lookup: {from: 't', localField: 'a', foreignField: '_id', as: 'b'}}"))
                .isSelfContained())
        .isFalse();
  }
}
