package dev.mailroom.replay;

import static dev.mailroom.replay.Service.assertCounts;
import static dev.mailroom.replay.Service.projecting;
import static org.assertj.core.api.Assertions.assertThat;

import com.mongodb.client.MongoCollection;
import com.mongodb.client.MongoDatabase;
import com.mongodb.client.model.Filters;
import com.mongodb.client.model.Updates;
import dev.mailroom.internal.Digest;
import dev.mailroom.mongodb.MongoOptions;
import dev.mailroom.mongodb.MongoStore;
import dev.mailroom.replay.internal.ReplayOptions;
import dev.mailroom.replay.internal.Report;
import dev.mailroom.replay.internal.Report.Count;
import dev.mailroom.testing.Program;
import dev.mailroom.testing.TestMongo;
import java.nio.file.Path;
import java.time.Instant;
import java.util.Map;
import java.util.stream.Stream;
import org.bson.Document;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Replays of a collection on MongoDB. A replay never opens a change stream. */
class CollectionReplayIT {
  private static final String WRONG = projecting("n: {$multiply: [$n, 100]}, typo: $n");
  private static final String RIGHT = projecting("n: 1");

  @TempDir Path folder;
  private final MongoDatabase database = TestMongo.shared().emptyDatabase();
  private final MongoCollection<Document> inbox = database.getCollection("inbox");
  private Service service;

  @BeforeEach
  void open() {
    service =
        new Service(
            folder,
            () ->
                MongoStore.of(
                    TestMongo.shared().client(), database.getName(), MongoOptions.DEFAULTS),
            "events: {collection: inbox}");
    service.store = "{mongodb: '" + TestMongo.shared().uri(database.getName()) + "'}";
    service.routes(WRONG);
  }

  private void insert(String... documents) {
    inbox.insertMany(Stream.of(documents).map(Document::parse).toList());
  }

  /**
   * Makes events that a scan finds, that one transaction inserts, and that are updated in place.
   */
  private void runTheWrongRoute() {
    insert(
        "{_id: 'a', k: 1, n: 1}",
        "{_id: 'b', k: 1, n: 2}",
        "{_id: 'c', k: 2, n: 3}",
        "{_id: 'd', k: 2, n: 4}");
    service.work(4);
    insert("{k: 3, n: 5}", "{k: 3, n: 6}", "{_id: 'last', k: 4, n: 7}");
    service.work(3);
    inbox.updateOne(Filters.eq("c"), Updates.set("n", 8));
    service.work(1);
  }

  @Test
  void repairsWhatANewChannelCannotAndSaysSoAtTheCommandLine() throws Exception {
    runTheWrongRoute();
    service.routes(RIGHT);
    service.topics = "events: {collection: inbox, newChannels: {again: beginning}}";
    service.worker = "channel: again,";
    assertThat(run("run", "--drain").exitsWith(1).err()).contains("run mailroom replay w");
    assertThat(service.replay().failures()).asString().contains("another channel wrote it", "t 3");

    service.topics = "events: {collection: inbox}";
    service.worker = "";
    Program replay = run("replay", "w", "--unwritten", "remove").type("y\n").exitsWith(1);

    // The new channel's scan took c for older than d, and its version outranks every true one.
    assertThat(replay.out())
        .contains(
            "t 3 would be changed\n  n: 600 -> 6\n  typo: 6 -> (none)",
            "write the newest event again\n  t 2")
        .endsWith("7 events: 4 changed, 0 unchanged, 1 failed\n");
    service.assertHolds("{k: 1, n: 2}", "{k: 2, n: 4}", "{k: 3, n: 6}", "{k: 4, n: 7}");
  }

  private Program run(String... arguments) {
    return Program.mailroom(
        folder,
        Map.of(),
        Stream.concat(Stream.of("-c", service.write().toString()), Stream.of(arguments))
            .toArray(String[]::new));
  }

  @Test
  void findsThePositionsThatStoredFormat1DroppedAndFailsWhereItCannot() {
    runTheWrongRoute();
    insert("{_id: 'e', k: 5, n: 1}", "{_id: 'f', k: 5, n: 2}");
    service.work(2);
    inbox.updateOne(Filters.eq("f"), Updates.set("n", 3));
    inbox.updateOne(Filters.eq("e"), Updates.set("n", 4));
    service.work(2);
    database
        .getCollection("mailroom_inbox_" + Digest.of("inbox", "w"))
        .updateMany(
            new Document(),
            Updates.combine(
                Updates.unset("sentAt"), Updates.unset("sequence"), Updates.unset("updated")));
    // A reader that has lost its place scans, which must not blur what the entries tell.
    database
        .getCollection("mailroom_readers")
        .updateMany(new Document(), Updates.set("bookmark.scan", "AGAIN"));
    insert("{k: 6, n: 1}");
    service.routes(RIGHT).work(1);
    insert("{k: 7, n: 1}");

    Report report = service.replay();

    assertCounts(report, 4, 1, 1);
    assertThat(report.failures().get(0).examples()).containsExactly("t 5");
    assertThat(report.get(Count.WAITING)).isOne();
    service.assertHolds(
        "{k: 1, n: 2}",
        "{k: 2, n: 8}",
        "{k: 3, n: 6}",
        "{k: 4, n: 7}",
        "{k: 5, n: 400, typo: 4}",
        "{k: 6, n: 1}");
    assertCounts(service.replay(), 0, 5, 1);
  }

  @Test
  void movesAndRestoresDocumentsAndUsesAnEditedOneOnlyIfToldTo() {
    service.topics = "events: {collection: inbox, insertsOnly: true}";
    service.routes(
        RIGHT.replace("k: 1", "k: $j"),
        "{target: t, docIdField: k, delete: true, pipeline: [{$match: {n: 2}}]}");
    insert("{k: 1, j: 9, n: 1}", "{k: 2, j: 2, n: 2}", "{_id: 'edited', k: 3, j: 3, n: 3}");
    service.work(3);
    inbox.updateOne(Filters.eq("edited"), Updates.set("n", 4));

    assertCounts(service.routes(RIGHT).replay(Service.REBUILDING), 3, 0, 1);
    service.assertHolds("{k: 1, n: 1}", "{k: 2, n: 2}", "{k: 3, n: 3}");
    assertCounts(
        service.replay(new ReplayOptions(Instant.EPOCH, "", false, null, null, true)), 1, 2, 0);
  }

  @Test
  void leavesADocumentThatIsErasedBeforeOrWhileItRunsAndAnEventThatWasPurged() {
    service.routes(projecting("n: {$divide: [100, $n]}"));
    insert(
        "{k: 1, n: 1}",
        "{k: 2, n: 2}",
        "{k: 3, n: 3}",
        "{k: 3, n: 0, at: {$date: 5}, big: {$numberLong: '7'}}");
    service.work(4);
    database.getCollection("failed").deleteMany(new Document());
    MongoCollection<Document> target = database.getCollection("t");
    target.deleteOne(Filters.eq("k", 1));

    Report report =
        service.routes(RIGHT).replayWithBeforeCommits(() -> target.deleteOne(Filters.eq("k", 2)));

    assertCounts(report, 1, 0, 2);
    assertThat(report.get(Count.WITHDRAWN)).isOne();
    service.assertHolds("{k: 3, n: 3}");
  }
}
