package dev.mailroom.cli;

import static dev.mailroom.testing.Eventually.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import com.mongodb.client.MongoDatabase;
import dev.mailroom.testing.Processes;
import dev.mailroom.testing.Program;
import dev.mailroom.testing.TestMongo;
import dev.mailroom.testing.TestQueue;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.bson.Document;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The built jar, run from another folder as a user would. */
class CommandLineIT {
  private static final Path EXAMPLE = Path.of("examples", "shifts").toAbsolutePath();
  private static final String EVENTS = EXAMPLE.resolve("events.jsonl").toString();

  @TempDir Path folder;
  private final Map<String, String> variables = new HashMap<>();
  private final TestQueue changes = TestQueue.fifo();
  private TestQueue queue = TestQueue.standard();

  @BeforeEach
  void copyTheExample() throws IOException {
    Files.writeString(
        folder.resolve("mailroom.yaml"),
        Files.readString(EXAMPLE.resolve("mailroom.yaml"))
            .replace("shift-events}", "shift-events}\n    waitTime: 1s"));
    variables.put("CHANGES_QUEUE", changes.name());
  }

  @Test
  void demoShowsWhatTheReadmeSays() throws Exception {
    Program demo = mailroom("demo").exitsWith(0);

    assertThat(demo.out())
        .contains(
            "repeat",
            "late     shift 8 stays cancelled",
            "\"pay\":\"$18.50\"",
            "e5: there is no value");
    assertThat(demo.out().lines().dropWhile(line -> !line.startsWith("forwarded")))
        .hasSize(5)
        .last()
        .asString()
        .contains("North Depot");
    assertThat(demo.err()).isEmpty();
    assertThat(Files.readString(Path.of("README.md")))
        .contains(demo.out().lines().filter(line -> line.matches("  e\\d  .*")).toList());
  }

  @Test
  void sendAndRunUpdateAnExistingTargetInPlace() throws Exception {
    MongoDatabase database = useMongo();
    database
        .getCollection("shifts")
        .insertMany(
            List.of(
                Document.parse("{_id: 'older', shift_id: 7, status: 'draft', note: 'mine', at: 5}"),
                Document.parse(
                    "{_id: 'newer', shift_id: NumberLong(8), status: 'paid', at: ISODate('2030-01-01T00:00:00Z')}"),
                Document.parse("{_id: 'other', id: 7}")));

    assertThat(mailroom("send", "shift-events", EVENTS).exitsWith(0).out())
        .isEqualToIgnoringNewLines("sent 6 messages to shift-events");
    Program run = mailroom("run", "--drain").exitsWith(0);

    assertThat(database.getCollection("shifts").find().projection(new Document("_mailroom", 0)))
        .containsExactly(
            Document.parse(
                "{_id: 'older', shift_id: 7, status: 'booked', note: 'mine', at: 1767261900000, site: 'Harbour Cafe', pay: '$18.50', staff_id: 31}"),
            Document.parse(
                "{_id: 'newer', shift_id: NumberLong(8), status: 'paid', at: ISODate('2030-01-01T00:00:00Z'), site: 'North Depot', pay: '$21.00', reason: 'storm warning'}"),
            Document.parse("{_id: 'other', id: 7}"));
    assertThat(database.getCollection("failed").find())
        .singleElement()
        .satisfies(
            failed -> {
              assertThat(failed).containsEntry("id", "e5").containsEntry("attempts", 1);
              assertThat(failed.getString("body")).contains("staff_id");
              assertThat(run.err())
                  .contains(failed.getString("receivedId"))
                  .doesNotContain("staff_id");
            });
    assertThat(queue.size()).isZero();
    assertThat(changes.takeAll())
        .extracting(message -> message.attributesAsStrings().get("MessageGroupId"))
        .containsExactlyInAnyOrder("7", "7", "8", "8");
  }

  @Test
  void sigtermLeavesNothingHidden() throws Exception {
    MongoDatabase database = useMongo();
    queue.send(
        IntStream.range(0, 3000)
            .mapToObj(
                i ->
                    "{\"event_id\": {\"string\": \"e%d\"}, \"event\": {\"string\": \"shiftOpened\"}, \"created_at\": {\"long\": 1}, \"properties\": {\"ShiftProperties\": {\"shift_id\": {\"int\": %1$d}}}}"
                        .formatted(i))
            .toList());
    Program run = mailroom("run");
    eventually(() -> assertThat(database.getCollection("shifts").countDocuments()).isPositive());

    run.terminate().exitsWith(0);

    assertThat(queue.hidden()).isZero();
    assertThat(queue.visible()).isPositive();
    assertThat(database.getCollection("shifts").countDocuments() + queue.visible()).isEqualTo(3000);
  }

  @Test
  void runLocalTakesSendsFromAnotherProcessAndPrintsTheWrites() throws Exception {
    String port = "" + Processes.freePort();
    Program run = mailroom("run", "--local", "--port", port);
    eventually(() -> assertThat(run.err()).contains("running shifts"));

    mailroom("send", "--local", "--port", port, "shift-events")
        .type(Files.readString(Path.of(EVENTS)))
        .exitsWith(0);

    eventually(() -> assertThat(run.out().lines()).hasSize(10));
    assertThat(run.terminate().exitsWith(0).out())
        .contains("{\"repeat\":\"e2\"}", "{\"failed\":\"e5\"", "\"status\":\"cancelled\"");
    assertThat(run.err()).doesNotContain("failed, and is retried");
    assertThat(queue.size()).isZero();
  }

  @Test
  void runLocalDrainsItsFilesAndExits() throws Exception {
    assertThat(
            mailroom(
                    "run",
                    "--local",
                    "--drain",
                    "--send",
                    "shift-events=" + EVENTS,
                    "--send",
                    "shift-events=" + EVENTS)
                .exitsWith(0)
                .out()
                .lines())
        .hasSize(16);
  }

  @Test
  void sendKeepsAFifoFileInOrderUnderItsKeys() throws Exception {
    queue = TestQueue.fifo();

    mailroom("send", "shift-events", "--key-field", "k")
        .type("{\"k\":\"a\",\"n\":1} {\"k\":7} {\"k\":\"a\",\"n\":2}")
        .exitsWith(0);

    assertThat(queue.takeAll())
        .filteredOn(message -> message.attributesAsStrings().get("MessageGroupId").equals("a"))
        .extracting(message -> message.body())
        .containsExactly("{\"k\":\"a\",\"n\":1}", "{\"k\":\"a\",\"n\":2}");
  }

  @Test
  void sendSendsNothingOfAFileWithAMessageThatIsTooLarge() throws Exception {
    Program send =
        mailroom("send", "shift-events").type("{}\n\"" + "x".repeat(1_048_576) + "\"").exitsWith(1);

    assertThat(send.err()).startsWith("standard input:2: it has 1048578 bytes");
    assertThat(queue.size()).isZero();
  }

  @Test
  void checkWorksOfflineAndShowsNoPassword() throws Exception {
    variables.put("MONGODB_URI", "mongodb://user:secret@127.0.0.1:1/rota");

    assertThat(mailroom("check").exitsWith(0).out())
        .contains(
            "database rota",
            "shiftOpened -> shifts and topic shift-changes by shift_id, pipeline in the JVM")
        .doesNotContain("secret");
  }

  @Test
  void endsAWrongCallOrConfigWithOneLineAndStatusTwo() throws Exception {
    assertThat(mailroom("check").exitsWith(2).err())
        .startsWith("mailroom.yaml:6: store has no value for mongodb or")
        .hasLineCount(1);
    assertThat(mailroom("-c", "absent.yaml", "check").exitsWith(2).err())
        .isEqualToIgnoringNewLines("absent.yaml: there is no such file");
    assertThat(mailroom("send", "--local", "--port", "99999", "t").exitsWith(2).err())
        .contains("0 to 65535");
    assertThat(mailroom("run", "shift").exitsWith(2).err())
        .isEqualToIgnoringNewLines("unknown worker \"shift\"; did you mean \"shifts\"?");
  }

  @Test
  void refusesToTouchTheRealStoreWhenAskedToStayLocal() throws Exception {
    MongoDatabase database = useMongo();
    variables.put("MAILROOM_LOCAL", "true");

    assertThat(mailroom("init").exitsWith(2).err()).startsWith("MAILROOM_LOCAL is set");
    assertThat(mailroom("failed", "list").exitsWith(2).err()).startsWith("MAILROOM_LOCAL is set");
    assertThat(database.listCollectionNames()).isEmpty();
  }

  @Test
  void transformRunsAPastedPipelineAndGoesOnAfterAnEventThatFails() throws Exception {
    Files.writeString(
        folder.resolve("p.js"),
        "[ // from Compass\n { $project: { half: { $divide: ['$n', 2] }, n: 1, }, },\n]");
    String events = "{\"n\": 3}\n{\"n\": \"secret\"}\n{\"n\": 5000000000}";

    Program plain = mailroom("transform", "p.js").type(events).exitsWith(1);
    Program canonical =
        mailroom("transform", "--canonical", "p.js").type("[{\"n\": 1}]").exitsWith(0);

    assertThat(plain.out().lines())
        .containsExactly("{\"n\": 3, \"half\": 1.5}", "{\"n\": 5000000000, \"half\": 2.5E+9}");
    assertThat(plain.err())
        .isEqualToIgnoringNewLines(
            "standard input:2: the pipeline failed: $divide needs a number, and got string");
    assertThat(canonical.out()).contains("{\"$numberInt\": \"1\"}");
  }

  @Test
  void transformUsesMongoDbOnlyWhenToldTo() throws Exception {
    useMongo();
    Files.writeString(folder.resolve("p.yaml"), "- $count: n");

    assertThat(mailroom("transform", "p.yaml").exitsWith(2).err())
        .contains("uses $count", "--connect");
    assertThat(mailroom("transform", "--connect", "p.yaml").type("{}").exitsWith(0).out())
        .isEqualToIgnoringNewLines("{\"n\": 1}");
  }

  @Test
  void testPassesTheExamplesCasesAndShowsWhatDiffersInAWrongOne() throws Exception {
    assertThat(
            mailroom("test", "-c", EXAMPLE.resolve("mailroom.yaml").toString()).exitsWith(0).out())
        .endsWith("3 passed, 0 failed\n");

    Files.writeString(
        folder.resolve("mailroom.test.yaml"),
        """
        - name: wrong
          events: %s
          targets:
            shifts:
              - {shift_id: 8, status: open, site: North Depot, pay: $21.00, at: 1767262800000.0, extra: 1, reason: storm warning}
          published: {shift-changes: []}
          failed: [no route]
        """
            .formatted(EVENTS));

    assertThat(mailroom("test").exitsWith(1).out())
        .contains(
            "FAIL  wrong (mailroom.test.yaml:1)",
            "status: expected \"open\", got \"cancelled\"",
            "extra: expected 1, got no such field",
            "target shifts: unexpected {\"shift_id\":7",
            "topic shift-changes: unexpected",
            "no event failed with \"no route\"",
            "failed: unexpected event 6: there is no value",
            "0 passed, 1 failed")
        .doesNotContain("at: expected");
  }

  @Test
  void testPassesNoCaseThatCannotFailOrThatNeedsMongoDb() throws Exception {
    Files.writeString(
        folder.resolve("mailroom.yaml"),
        """
        store: {mongodb: unused}
        topics: {in: {sqs: in}}
        workers: {w: {from: in, routes: [{target: t, docIdField: k, pipeline: [{$set: {at: {$toDate: $at}}}]}]}}
        """);
    Files.writeString(folder.resolve("empty.yaml"), "- {name: a, events: [], targets: {}}");
    Files.writeString(
        folder.resolve("cases.yaml"),
        """
        - {name: server, events: [{k: 1, at: Jan 5 2026}], failed: [date]}
        - {name: twins, given: {t: [{k: 1}, {k: 1}]}, events: [], failed: []}
        - {name: dates, events: [{k: 1, at: "2026-01-05 01:00:00+01"}], targets: {t: [{k: 1, at: {$date: "2026-01-05T00:00:00.000Z"}}]}}
        """);

    assertThat(mailroom("test", "empty.yaml").exitsWith(2).err())
        .startsWith("empty.yaml:1: a test needs a target");
    assertThat(mailroom("test", "cases.yaml").exitsWith(1).out())
        .contains(
            "cannot be tested offline: event 1",
            "given: documents of",
            "ok    dates",
            "1 passed, 2 failed");
  }

  @Test
  void testSaysThatAnEventOfAFailingCaseWasARepeat() throws Exception {
    Files.writeString(
        folder.resolve("mailroom.yaml"),
        """
        store: {mongodb: unused}
        topics: {in: {sqs: in}}
        workers: {w: {from: in, idField: id, routes: [{target: t, docIdField: k}]}}
        """);
    Files.writeString(
        folder.resolve("mailroom.test.yaml"),
        "- {name: a, events: [{id: e, k: 1}, {id: e, k: 2}], targets: {t: [{id: e, k: 1}, {id: e, k: 2}]}}");

    assertThat(mailroom("test").exitsWith(1).out()).contains("dropped as a repeat of the id \"e\"");
  }

  @Test
  void refusesARouteThatFeedsItselfThroughAnEmptyPipeline() throws Exception {
    Files.writeString(
        folder.resolve("mailroom.yaml"),
        """
        store: {mongodb: "mongodb://127.0.0.1/unused"}
        topics: {in: {sqs: in}}
        workers: {w: {from: in, routes: [{publish: in, pipeline: []}]}}
        """);

    assertThat(mailroom("check").exitsWith(2).err()).contains("which never ends");
  }

  private MongoDatabase useMongo() {
    MongoDatabase database = TestMongo.shared().newDatabase();
    variables.put("MONGODB_URI", TestMongo.shared().uri(database.getName()));
    return database;
  }

  private Program mailroom(String... arguments) {
    variables.putIfAbsent("EVENTS_QUEUE", queue.name());
    return Program.mailroom(folder, variables, arguments);
  }
}
