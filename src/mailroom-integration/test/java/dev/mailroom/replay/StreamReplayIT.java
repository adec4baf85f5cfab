package dev.mailroom.replay;

import static dev.mailroom.replay.Service.assertCounts;
import static dev.mailroom.replay.Service.projecting;
import static dev.mailroom.replay.Service.unwritten;
import static dev.mailroom.testing.Eventually.eventually;
import static java.util.stream.Collectors.toMap;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.fasterxml.jackson.databind.JsonNode;
import dev.mailroom.Message;
import dev.mailroom.Outage;
import dev.mailroom.config.ConfigException;
import dev.mailroom.config.internal.Config;
import dev.mailroom.config.internal.Wiring;
import dev.mailroom.dynamodb.DynamoStore;
import dev.mailroom.dynamodb.TargetTable;
import dev.mailroom.memory.Event;
import dev.mailroom.memory.MemoryStore;
import dev.mailroom.replay.internal.Replay;
import dev.mailroom.replay.internal.ReplayOptions;
import dev.mailroom.replay.internal.ReplayOptions.OutsideChanges;
import dev.mailroom.replay.internal.ReplayOptions.Unwritten;
import dev.mailroom.replay.internal.Report;
import dev.mailroom.replay.internal.Report.Count;
import dev.mailroom.store.FailedMessage;
import dev.mailroom.store.Inbox;
import dev.mailroom.store.internal.failed.Edits;
import dev.mailroom.store.spi.DocKey;
import dev.mailroom.store.spi.Target;
import dev.mailroom.testing.TestAws;
import dev.mailroom.testing.TestRedis;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.stream.Stream;
import org.bson.BsonDocument;
import org.bson.BsonInt32;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import redis.clients.jedis.RedisClient;
import redis.clients.jedis.StreamEntryID;

/** Replays of a Redis stream, whose entries keep their positions. */
class StreamReplayIT {
  private static final String WRONG = projecting("n: {$multiply: [$n, 100]}");
  private static final String RIGHT = projecting("n: 1");
  private static final ReplayOptions PUBLISHING =
      new ReplayOptions(Instant.EPOCH, "", true, null, null, false);

  @TempDir Path folder;
  private final RedisClient redis = TestRedis.shared().client();
  private final String stream = TestRedis.newStream();
  private final List<Event> seen = new CopyOnWriteArrayList<>();
  private final MemoryStore store = new MemoryStore(seen::add);
  private Service service;
  private long sent;

  @BeforeEach
  void open() {
    service = new Service(folder, () -> store, topics(stream));
  }

  private static String topics(String stream) {
    return "events: {redisStream: {url: '%s', stream: '%s'}}, out: {collection: out}, far: {redisStream: {url: '%1$s', stream: '%2$s-far'}}"
        .formatted(TestRedis.shared().url(), stream);
  }

  /** Each event gets the next second since 1970. */
  private void send(String... events) {
    for (String event : events) {
      redis.xadd(
          stream,
          new StreamEntryID(++sent * 1000, 0),
          Map.of("payload", BsonDocument.parse(event).toJson()));
    }
  }

  private void live(String... events) {
    send(events);
    service.work(events.length);
  }

  private static ReplayOptions since(long second) {
    return new ReplayOptions(Instant.ofEpochSecond(second), "" + second, false, null, null, false);
  }

  @Test
  void previewsWithoutWritingAndRepairsOnce() {
    service.routes(WRONG);
    live("{k: 1, n: 1}", "{k: 1, n: 2}", "{k: 2, n: 0}");
    seen.clear();

    Report preview = service.routes(RIGHT).with(ReplayOptions.DEFAULTS, Replay::preview);
    assertCounts(preview, 1, 1, 0);
    assertThat(preview.samples().get(0).lines()).containsExactly("n: 200 -> 2");
    assertThat(seen).isEmpty();

    assertCounts(service.replay(), 1, 1, 0);
    service.assertHolds("{k: 1, n: 2}", "{k: 2, n: 0}");
    seen.clear();
    assertCounts(service.replay(), 0, 2, 0);
    assertThat(seen).isEmpty();
  }

  @Test
  void startsWhereTheChannelDidThoughItsTopicWasRenamedSince() throws IOException {
    send("{k: 1, n: 1}");
    service.topics = topics(stream).replace("events: {", "events: {newChannels: {w: now}, ");
    Path file = service.routes(WRONG).write();
    Files.writeString(file, Files.readString(file).replace("events", "earlier"));
    try (Wiring beforeTheRename = Wiring.of(Config.read(file, Map.of())).useStore(store)) {
      beforeTheRename.claimNames();
    }
    long sentAt = System.currentTimeMillis();
    redis.xadd(stream, new StreamEntryID(sentAt, 0), Map.of("payload", "{\"k\": 2, \"n\": 2}"));
    eventually(() -> assertThat(System.currentTimeMillis()).isGreaterThan(sentAt));
    service.work(1);

    assertCounts(service.routes(RIGHT).replay(), 1, 0, 0);
    service.assertHolds("{k: 2, n: 2}");
  }

  /** The routes differ in values, fields, keys, filters, deletes and version fields. */
  @Test
  void endsAsIfTodaysRoutesHadAlwaysRun() {
    Random random = new Random(20);
    for (int round = 0; round < Integer.getInteger("rounds", 40); round++) {
      String[] events = new String[12];
      Arrays.setAll(
          events,
          unused ->
              "{eventType: '%s', k: %d, j: %d, a: %d, b: %d, rev: %d}"
                  .formatted(
                      "xyz".charAt(random.nextInt(3)),
                      random.nextInt(3),
                      random.nextInt(4),
                      random.nextInt(4),
                      random.nextInt(4),
                      random.nextInt(9)));
      String[] before = randomRoutes(random);
      String[] today = randomRoutes(random);
      Service repaired = runOnNewStream(before, events);
      Service fresh = runOnNewStream(today, events);

      Report report = repaired.routes(today).replay(Service.REBUILDING);

      String story = Arrays.deepToString(new String[][] {before, today, events});
      assertThat(report.failures()).as(story).isEmpty();
      assertThat(repaired.documents())
          .as(story)
          .containsExactlyInAnyOrderElementsOf(fresh.documents());
      assertThat(repaired.replay().get(Count.CHANGED)).as(story).isZero();
    }
  }

  private static String[] randomRoutes(Random random) {
    Function<String, String> oneOf =
        choices -> choices.split(";", -1)[random.nextInt(choices.split(";", -1).length)];
    String versioned = oneOf.apply(";;$rev;$b");
    return Stream.of("x", "y", "z", oneOf.apply("x;y"))
        .map(
            type ->
                "{eventType: %s, target: t, docIdField: k, delete: %s, %s pipeline: [{$match: {%s}}, {$project: {k: %s, %s %s}}]}"
                    .formatted(
                        type,
                        random.nextInt(5) == 0,
                        versioned.isEmpty() ? "" : "versionField: v,",
                        oneOf.apply(";;a: {$gt: 1}"),
                        oneOf.apply("$k;$k;$j"),
                        versioned.isEmpty() ? "" : "v: " + versioned + ",",
                        oneOf.apply("p: $a;p: $b;q: $a;p: $a, q: $b;r: $b, q: $rev")))
        .toArray(String[]::new);
  }

  private Service runOnNewStream(String[] routes, String[] events) {
    String own = TestRedis.newStream();
    MemoryStore empty = new MemoryStore();
    Stream.of(events)
        .forEach(
            event ->
                redis.xadd(
                    own,
                    StreamEntryID.NEW_ENTRY,
                    Map.of("payload", BsonDocument.parse(event).toJson())));
    Service running = new Service(folder, () -> empty, topics(own)).routes(routes);
    running.work(events.length);
    return running;
  }

  @Test
  void letsWhatTheWorkerWritesMeanwhileStand() {
    service.routes(WRONG);
    live("{k: 1, n: 1}", "{k: 2, n: 1}", "{k: 3, n: 1}");
    service.routes(
        "{eventType: gone, target: t, docIdField: k, delete: true}",
        "{target: t, docIdField: k, pipeline: [{$match: {n: {$gt: 0}}}, {$project: {k: 1, n: 1}}]}");

    Report report =
        service.with(
            ReplayOptions.DEFAULTS,
            replay -> {
              live("{k: 1, n: 7}", "{k: 2, eventType: 'gone'}");
              return replay.apply();
            });

    assertCounts(report, 1, 2, 0);
    service.assertHolds("{k: 1, n: 7}", "{k: 3, n: 1}");
  }

  @Test
  void leavesUnappliedEventsToTheWorkerAndRepairsThoseThatOnlyLackTheirAcknowledgement() {
    service.routes(
        "{target: t, docIdField: k, publish: out, pipeline: [{$project: {k: 1, n: {$divide: [100, $n]}}}]}");
    live("{k: 1, n: 0}");
    send("{k: 2, n: 2}");
    service.work("w", 1, false);
    send("{k: 3, n: 3}");

    Report report = service.routes(RIGHT.replace("{target", "{publish: out, target")).replay();

    assertCounts(report, 1, 0, 0);
    assertThat(report.get(Count.WAITING)).isEqualTo(2);
    assertThat(store.documents("out")).hasSize(1);
    service.work(1);
    service.assertHolds("{k: 2, n: 2}", "{k: 3, n: 3}");
    assertThat(store.documents("out")).hasSize(2);
    assertThat(store.failed(5)).hasSize(1);
  }

  @Test
  void countsAnEventThatFailsTodayAndKeepsWhatItWrote() {
    service.routes(RIGHT);
    live("{k: 1, n: 5}", "{k: 1, n: 0}", "{k: 2, n: 4}");

    Report report = service.routes(projecting("n: {$toInt: {$divide: [20, $n]}}")).replay();

    assertCounts(report, 1, 1, 1);
    assertThat(report.failures().get(0).examples()).containsExactly("event 2000-0");
    service.assertHolds("{k: 1, n: 0}", "{k: 2, n: 5}");
    assertThat(store.failed(1)).isEmpty();
  }

  @Test
  void failsADocumentWhoseEventIsGoneUnlessThatIsBeforeTheFault() {
    service.routes(WRONG);
    live("{k: 1, n: 1}", "{k: 2, n: 2}", "{k: 2, n: 3}", "{k: 3, n: 4}");
    redis.xdel(stream, new StreamEntryID(1000, 0), new StreamEntryID(3000, 0));

    Report report = service.routes(RIGHT).replay();

    assertCounts(report, 1, 0, 2);
    assertThat(report.failures().get(0).examples()).containsExactly("t 1", "t 2");
    service.assertHolds("{k: 1, n: 100}", "{k: 2, n: 300}", "{k: 3, n: 4}");
    assertCounts(service.replay(since(4)), 0, 1, 0);
  }

  @Test
  void changesOnlyWhatEventsSinceTheTimeWroteAndFallsBackOnEarlierOnes() {
    service.routes(WRONG);
    live("{k: 1, n: 1}", "{k: 2, n: 2}", "{k: 2, n: -1}");

    Report report =
        service.routes(RIGHT.replace("[", "[{$match: {n: {$gt: 0}}}, ")).replay(since(3));

    assertCounts(report, 1, 0, 0);
    assertThat(report.get(Count.DIFFERING_EARLIER)).isOne();
    service.assertHolds("{k: 1, n: 100}", "{k: 2, n: 2}");
  }

  @Test
  void doesNotGuessWhichWorkerOfOneStreamWroteAField() {
    service.otherWorkers = "other: {from: events, routes: [" + projecting("theirs: $n") + "]}";
    service.routes(WRONG);
    live("{k: 1, n: 1}");
    service.work("other", 1, true);

    Report unsure = service.routes(RIGHT).replay();

    assertCounts(unsure, 1, 0, 1);
    assertThat(unsure.failures().get(0).cause()).contains("the worker \"other\"", "--unwritten");
    assertCounts(service.replay(unwritten(Unwritten.KEEP)), 0, 1, 0);
    service.assertHolds("{k: 1, n: 1, theirs: 1}");
    assertCounts(service.replay(unwritten(Unwritten.REMOVE)), 1, 0, 0);
    service.assertHolds("{k: 1, n: 1}");

    live("{k: 2, n: 2}");
    redis.xdel(stream, new StreamEntryID(1000, 0));
    assertCounts(service.replay(), 0, 1, 1);
  }

  @Test
  void keepsWhatJavaCodeAndOtherProgramsHaveAdded() throws Exception {
    service.routes(projecting("n: {$multiply: [$n, 100]}, m: $n"));
    live("{k: 1, n: 1}");
    Inbox.of(store, "java", (message, changes) -> changes.increment("t", 1, "n", 5))
        .withDocIdField("t", "k")
        .handle(Message.builder("q", "adds", "{}").build());
    // A write that follows a read takes over the newer stored version.
    Inbox.of(
            store,
            "java",
            (message, changes) -> {
              changes.get("t", 1, JsonNode.class);
              changes.upsert("t", 1, Map.of("m", 9));
            })
        .withDocIdField("t", "k")
        .handle(Message.builder("q", "reads", "{}").sentAt(Instant.EPOCH).build());
    store.put("t", BsonDocument.parse("{_id: 'theirs', k: 2, n: 2}"));

    assertCounts(service.routes(projecting("n: 1, m: $n")).replay(), 1, 0, 0);

    service.assertHolds("{k: 1, n: 6, m: 9}", "{k: 2, n: 2}");
  }

  @Test
  void undoesNothingThatAnotherProgramMayHaveDoneUnlessToldTo() {
    service.routes(projecting("n: 1, name: 1"));
    live(
        "{k: 1, n: 1, name: 'a'}",
        "{k: 2, n: 2, name: 'b'}",
        "{k: 3, n: 3, m: 3}",
        "{k: 4, n: 4, m: 4}");
    change(1, document -> document.remove("name"));
    // The second document is erased and comes back with a later event.
    change(2, document -> document.keySet().retainAll(List.of("_id", "k")));
    live("{k: 2, n: 5}");
    change(3, document -> document.put("m", new BsonInt32(9)));

    assertCounts(service.routes(projecting("n: 1, m: 1, name: 1")).replay(), 1, 0, 3);
    assertCounts(service.replay(Service.outsideChanges(OutsideChanges.KEEP)), 0, 4, 0);
    service.assertHolds("{k: 1, n: 1}", "{k: 2, n: 5}", "{k: 3, n: 3, m: 9}", "{k: 4, n: 4, m: 4}");

    assertCounts(service.replay(Service.outsideChanges(OutsideChanges.OVERWRITE)), 3, 1, 0);
    service.assertHolds(
        "{k: 1, n: 1, name: 'a'}",
        "{k: 2, n: 5, name: 'b'}",
        "{k: 3, n: 3, m: 3}",
        "{k: 4, n: 4, m: 4}");
  }

  /** Changes a document of {@code t} as another program would. */
  private void change(int k, Consumer<BsonDocument> change) {
    BsonDocument document =
        store.get(DocKey.of(new Target("t", "k"), new BsonInt32(k))).orElseThrow().clone();
    change.accept(document);
    store.put("t", document);
  }

  private static String versioned(String field, String fields) {
    return projecting(fields).replace("{target", "{versionField: " + field + ", target");
  }

  @Test
  void letsAChangeStandWithWhichAnotherProgramRaisedTheVersion() {
    service.routes(versioned("rev", "n: 1, rev: 1"));
    live("{k: 1, n: 1, rev: 1}");
    change(1, document -> document.putAll(BsonDocument.parse("{n: 7, rev: 2}")));

    assertCounts(service.replay(), 0, 0, 1);
    service.assertHolds("{k: 1, n: 7, rev: 2}");
  }

  @Test
  void letsAChangeStandThatComesBetweenThePlanAndTheCommit() {
    service.routes(WRONG);
    live("{k: 1, n: 1}");

    Report report =
        service
            .routes(RIGHT)
            .replayWithBeforeCommits(() -> change(1, document -> document.remove("n")));

    assertCounts(report, 0, 0, 1);
    service.assertHolds("{k: 1}");
  }

  @Test
  void correctsAWrongVersionAlsoWhereNoValueDiffers() {
    service.routes(versioned("n", "n: 1, rev: 1"));
    live("{k: 1, n: 500, rev: 1}");

    assertCounts(service.routes(versioned("rev", "n: 1, rev: 1")).replay(), 1, 0, 0);
    live("{k: 1, n: 3, rev: 2}");
    service.assertHolds("{k: 1, n: 3, rev: 2}");
  }

  @Test
  void restoresAnEventThatLostToAWrongVersionWhileItRan() {
    service.routes(versioned("rev", "n: 1, rev: {$multiply: [$rev, 100]}"));
    live("{k: 1, n: 1, rev: 1}");

    Report report =
        service
            .routes(versioned("rev", "n: 1, rev: 1"))
            .with(
                ReplayOptions.DEFAULTS,
                replay -> {
                  live("{k: 1, n: 2, rev: 2}");
                  return replay.apply();
                });

    assertCounts(report, 1, 0, 0);
    service.assertHolds("{k: 1, n: 2, rev: 2}");
  }

  @Test
  void undoesNeitherAnEditNorAPurgeAndReplaysWhatWasOnlyRedriven() {
    service.routes(projecting("n: {$toInt: {$divide: [100, $n]}}"));
    live("{k: 1, n: 0}", "{k: 2, n: 5}", "{k: 2, n: 0}", "{k: 3, n: 0}");
    Map<String, FailedMessage> failed =
        store.failed(3).stream().collect(toMap(FailedMessage::id, one -> one));
    FailedMessage edited = Edits.withBody(failed.get("1000-0"), "{\"k\": 1, \"n\": 7}");
    store.addFailed(edited);
    store.failedLog().remove(List.of(failed.get("1000-0").key(), failed.get("3000-0").key()));
    service.routes(projecting("n: {$add: [$n, 100]}"));
    service.redrive(edited.key());
    service.redrive(failed.get("4000-0").key());

    Report report = service.routes(RIGHT).replay();

    assertCounts(report, 2, 0, 1);
    assertThat(report.get(Count.WITHDRAWN)).isEqualTo(2);
    assertThat(report.failures()).singleElement().asString().contains("edited in failed", "t 1");
    service.assertHolds("{k: 1, n: 107}", "{k: 2, n: 5}", "{k: 3, n: 0}");
  }

  @Test
  void bringsBackADeletedDocumentOnlyIfToldTo() {
    service.routes(RIGHT, "{eventType: forget, target: t, docIdField: k, delete: true}");
    live("{k: 1, n: 1}", "{k: 1, eventType: 'forget'}");

    assertCounts(service.routes(RIGHT).replay(), 0, 0, 1);
    assertCounts(service.replay(unwritten(Unwritten.KEEP)), 0, 1, 0);
    service.assertHolds();

    assertCounts(service.replay(unwritten(Unwritten.REMOVE)), 1, 0, 0);
    service.assertHolds("{k: 1, n: 1}");
  }

  @Test
  void movesADocumentOnlyIfToldTo() {
    service.routes(RIGHT.replace("k: 1", "k: $j"));
    live("{k: 1, j: 9, n: 1}");

    assertCounts(service.routes(RIGHT).replay(), 0, 0, 2);
    service.assertHolds("{k: 9, n: 1}");

    assertCounts(service.replay(Service.REBUILDING), 2, 0, 0);
    service.assertHolds("{k: 1, n: 1}");
  }

  @Test
  void removesNoFieldThatATrimmedEventMayHaveSet() {
    service.routes(projecting("n: 1, m: 1, typo: $n"));
    live("{k: 1, n: 1}", "{k: 1, n: -1}", "{k: 1, m: 1}", "{k: 2, n: 2}");
    redis.xdel(stream, new StreamEntryID(1000, 0));

    Report report =
        service
            .routes(projecting("n: 1, m: 1").replace("[", "[{$match: {n: {$ne: -1}}}, "))
            .replay();

    assertCounts(report, 2, 0, 1);
    service.assertHolds("{k: 1, n: -1, m: 1}", "{k: 2, n: 2}");
  }

  @Test
  void skipsARepeatAndFailsWhereOneCannotBeRuledOut() {
    service.worker = "idField: id,";
    service.routes(WRONG);
    live("{id: 'a', k: 1, n: 1}", "{id: 'b', k: 1, n: 2}", "{id: 'a', k: 1, n: 1}");

    assertCounts(service.routes(RIGHT).replay(), 1, 0, 0);
    service.assertHolds("{k: 1, n: 2}");

    redis.xdel(stream, new StreamEntryID(1000, 0));
    assertThat(service.replay().failures()).singleElement().asString().contains("as a repeat");
    service.assertHolds("{k: 1, n: 2}");
  }

  @Test
  void publishesOnlyIfAskedAndEachEventOnceAcrossAnInterruption() {
    service.routes(WRONG, "{publish: out, pipeline: [{$project: {_id: 0, n: 1}}]}");
    live("{k: 1, n: 1}", "{k: 2, n: 2}", "{k: 3, n: 3}");
    service.routes(RIGHT, "{publish: out, pipeline: [{$project: {_id: 0, fixed: $n}}]}");

    Runnable dies =
        () -> {
          if (store.documents("out").size() == 5) {
            throw new Outage("killed");
          }
        };
    try (Wiring wiring = service.open();
        Replay replay = new Replay(wiring, "w", PUBLISHING, step -> dies)) {
      replay.read();
      assertThatThrownBy(replay::apply).hasMessage("killed");
    }
    assertThat(service.with(PUBLISHING, Replay::resumes)).isPresent();
    assertCounts(service.replay(), 0, 3, 0);
    assertThat(store.documents("out")).hasSize(5);
    Report resumed = service.replay(PUBLISHING);

    assertThat(resumed.get(Count.PUBLISHED_BEFORE)).isEqualTo(2);
    assertThat(store.documents("out").subList(3, 6))
        .extracting(one -> one.getInt32("fixed").getValue())
        .containsExactly(1, 2, 3);
    assertThat(store.documents("out")).hasSize(6);
    assertThat(service.with(PUBLISHING, Replay::resumes)).isEmpty();
  }

  @Test
  void refusesWhatWouldAddUpTwiceAndNamesTheRoute() {
    assertRefused(
        ReplayOptions.DEFAULTS,
        "route 2 looks up \"t\"",
        RIGHT,
        "{target: u, pipeline: [{$facet: {a: [{$unionWith: t}]}}]}");
    assertRefused(
        ReplayOptions.DEFAULTS,
        "route 1 finds the documents of \"t\" by another docIdField",
        RIGHT,
        "{target: t, docIdField: j}");
    assertRefused(
        PUBLISHING, "route 1 sets or cancels timers", "{publish: {topic: far, delay: 1h}}");
    assertRefused(
        PUBLISHING,
        "route 1 publishes to \"events\"",
        "{publish: events, pipeline: [{$match: {a: 1}}]}");
    assertRefused(
        ReplayOptions.DEFAULTS, "route 1 uses $$NOW", projecting("at: {$ifNull: [$at, $$NOW]}"));
    assertRefused(ReplayOptions.DEFAULTS, "only publish", "{publish: far}");
    assertRefused(ReplayOptions.DEFAULTS, "has never read", RIGHT);
    service.otherWorkers = "java: {from: events, class: com.example.Counter}";
    try (Wiring wiring = service.open()) {
      assertThatThrownBy(() -> new Replay(wiring, "java", ReplayOptions.DEFAULTS, step -> () -> {}))
          .hasMessageContaining("its class com.example.Counter");
    }
  }

  private void assertRefused(ReplayOptions options, String cause, String... routes) {
    assertThatThrownBy(() -> service.routes(routes).replay(options))
        .isInstanceOf(ConfigException.class)
        .hasMessageContaining(cause);
  }

  @Test
  void recognisesTheVersionsOfStoredFormat1() {
    service.routes(projecting("n: 1").replace("{target", "{versionField: n, target"));
    live("{k: 1, n: 5, m: 1}");
    BsonDocument stored = store.documents("t").get(0);
    stored.putAll(
        BsonDocument.parse(
            "{old: 1, _mailroom: {versions: [{fields: ['_id', 'n', 'old'], set: {value: 5, tie: 'B0'}}]}}"));
    store.put("t", stored);

    assertCounts(
        service
            .routes(projecting("n: 1, m: 1").replace("{target", "{versionField: n, target"))
            .replay(),
        1,
        0,
        0);

    service.assertHolds("{k: 1, n: 5, m: 1}");
  }

  @Test
  void repairsOnDynamoDbWhereTypesChangeAndTargetsShareATable() {
    String own = TestAws.newTable();
    String shop = TestAws.newTableWithSortKey("PK", "SK");
    TargetTable table = new TargetTable(shop, "PK", "SK");
    service =
        new Service(
            folder,
            () -> DynamoStore.of(TestAws.DYNAMODB, own, Map.of("a", table, "b", table)),
            topics(stream));
    String typed = "at: {$toDate: '2026-01-01'}, half: {$divide: [$n, 2]}, ";
    String dated = "{target: days, pipeline: [{$project: {_id: {$toDate: {$toLong: $k}}, n: 1}}]}";
    String shared =
        "{target: %s, docIdField: [PK, SK], pipeline: [{$project: {PK: {$toString: $k}, SK: %<s, n: 1}}]}";
    String deletes = "{target: t, docIdField: k, delete: true, pipeline: [{$match: {n: 3}}]}";
    service.routes(
        projecting(typed + "n: 1").replace("k: 1", "k: $j"),
        deletes,
        dated,
        shared.formatted("a"),
        shared.formatted("b"));
    live("{k: 1, j: 9, n: 1}", "{k: 2, j: 2, n: 1}", "{k: 3, j: 3, n: 3}");

    service.routes(projecting(typed + "n: 1"), dated, shared.formatted("a"), shared.formatted("b"));

    assertCounts(service.replay(Service.REBUILDING), 3, 10, 0);
    assertThat(service.documents())
        .extracting(one -> one.getNumber("k").intValue())
        .containsExactlyInAnyOrder(1, 2, 3);
    assertCounts(service.replay(), 0, 12, 0);
  }
}
