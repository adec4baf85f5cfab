package dev.mailroom.cli;

import static dev.mailroom.testing.Eventually.eventually;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.mongodb.client.MongoCollection;
import com.mongodb.client.MongoDatabase;
import com.mongodb.client.model.Filters;
import dev.mailroom.Message;
import dev.mailroom.config.internal.Config;
import dev.mailroom.config.internal.Wiring;
import dev.mailroom.testing.HttpProxy;
import dev.mailroom.testing.Processes;
import dev.mailroom.testing.Program;
import dev.mailroom.testing.TestMongo;
import dev.mailroom.testing.TestQueue;
import dev.mailroom.testing.TestSqs;
import java.io.IOException;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.stream.IntStream;
import org.bson.Document;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** What someone on call does, with the built jar. */
class OnCallIT {
  private static final String CONFIG =
      """
      store: {mongodb: "${URI}"}
      topics:
        events: {sqs: {shifts: "${QUEUE}", audit: "${QUEUE}-audit"}, waitTime: 1s}
        changes: {sqs: "${QUEUE}-changes.fifo"}
      workers:
        shifts:
          from: events
          routes:
            - {pipeline: [$project: {_id: "${ID}", status: 1}], target: shifts}
        audit:
          from: events
          routes: [{target: log}]
      """;

  @TempDir Path folder;
  private final TestMongo mongo = TestMongo.shared();
  private final MongoDatabase database = mongo.newDatabase();
  private final String queue = "q-" + UUID.randomUUID();
  private final Map<String, String> variables =
      new HashMap<>(Map.of("URI", mongo.uri(database.getName()), "QUEUE", queue, "ID", "$shift"));

  @BeforeEach
  void writeTheConfig() throws IOException {
    Files.writeString(folder.resolve("mailroom.yaml"), CONFIG);
  }

  @Test
  void putsRightAWrongPipelineThatFailedAThousandMessages() throws Exception {
    assertThat(out("init"))
        .contains("made the queue " + queue + "-changes.fifo", "made the collection shifts");
    assertThat(out("init")).doesNotContain("made").contains("the queue " + queue + " exists");
    TestQueue events = TestQueue.named(queue);
    events.send(
        IntStream.range(0, 1000)
            .mapToObj(n -> "{\"shift\": " + n + ", \"status\": \"old secret\"}")
            .toList());
    variables.put("ID", "$shfit");
    assertThat(mailroom("run", "--drain").exitsWith(0).err()).doesNotContain("secret");

    assertThat(out("failed", "list", "--summary"))
        .containsPattern("1000 +shifts +there is no value for docIdField \"_id\"");
    Program first =
        mailroom("failed", "list", "--json", "--limit", "600", "--since", "1h").exitsWith(0);
    String after = first.err().replaceAll("(?s).*--after (\\S+),.*", "$1");
    List<JsonNode> listed =
        json(first.out() + out("failed", "list", "--json", "--limit", "600", "--after", after));
    assertThat(listed)
        .extracting(one -> one.path("id").asText())
        .hasSize(1000)
        .doesNotHaveDuplicates();
    assertThat(out("failed", "show", listed.get(0).path("id").asText()))
        .contains("\"status\": \"old secret\"", "error: dev.mailroom.Reject");
    assertThat(mailroom("failed", "show", "a", "--id", "b").exitsWith(2).err())
        .contains("give the id once");

    variables.put("ID", "$shift");
    events.send("{\"shift\": 7, \"status\": \"newer\"}");
    mailroom("run", "--drain").exitsWith(0);
    assertThat(out("failed", "redrive", "--dry-run"))
        .contains("would send 1000 messages back to the channel shifts of events");
    assertThat(events.size()).isZero();
    out("failed", "redrive", "--worker", "shifts");
    // As after a redrive that was killed and run again.
    out("failed", "redrive", "--id", listed.get(1).path("id").asText());
    assertThat(out("failed", "purge", "--yes")).contains("deleted 0 messages");
    JsonNode status = json(out("status", "--json")).get(0);
    assertThat(status.path("channels").findValuesAsText("waiting"))
        .containsExactly("0", "1001", "0");
    assertThat(status.at("/failed/1").toString())
        .isEqualTo("{\"worker\":\"shifts\",\"messages\":1000,\"redriven\":1000}");
    mailroom("run", "--drain").exitsWith(0);

    MongoCollection<Document> shifts = database.getCollection("shifts");
    assertThat(shifts.countDocuments(Filters.eq("status", "old secret"))).isEqualTo(999);
    assertThat(shifts.find(Filters.eq(7)).first()).containsEntry("status", "newer");
    assertThat(database.getCollection("mailroom_marks").countDocuments()).isEqualTo(1001);
    assertThat(database.getCollection("log").countDocuments()).isZero();
    assertThat(out("failed", "list")).contains("there are no such dead letters");
  }

  @Test
  void showsSkipsAndPurgesAnOutboxRecordThatIsStuck() throws Exception {
    try (Wiring mailroom =
        Wiring.of(Config.read(folder.resolve("mailroom.yaml"), variables))
            .adjustSqs(sqs -> sqs.client(TestSqs.CLIENT))) {
      mailroom.store().addToOutbox("changes", "k", List.of(1, 2));
      mailroom.store().outbox().sweep(ofSeconds(8));
    }

    Program status = mailroom("status").exitsWith(1);
    assertThat(status.out())
        .containsPattern("changes +2 +\\S+ +\\d+ s +the SQS queue .* does not exist");
    assertThat(status.out()).doesNotContain("IN FLIGHT");
    assertThat(status.err().lines()).hasSize(3).allMatch(line -> line.contains("does not exist"));
    JsonNode stuck = json(out("outbox", "list", "--json")).get(0);
    assertThat(stuck.path("behind").asInt()).isOne();
    out("outbox", "skip", stuck.path("id").asText());
    assertThat(out("outbox", "list"))
        .containsPattern("changes +k +\\d+ s +0 +no relay has tried it");

    assertThat(mailroom("failed", "purge").type("").exitsWith(1).err())
        .contains("Delete 1 message for good?", "nothing was deleted");
    assertThat(mailroom("failed", "purge").type("y\n").exitsWith(0).out())
        .contains("deleted 1 message");
  }

  @Test
  void namesEachFaultOfTheSetUpInOneLine() throws Exception {
    variables.put("QUEUE", TestQueue.standard().name());
    Files.writeString(
        folder.resolve("mailroom.yaml"),
        "store: {mongodb: '${URI}'}\ntopics: {t: {sqs: '${QUEUE}'}}\nworkers: {w: {from: t, routes: [{target: x}]}}");
    try (HttpProxy refusing = new HttpProxy(TestSqs.ENDPOINT, Duration.ZERO)) {
      refusing.inject(action -> HttpProxy.Fault.BAD_CREDENTIALS);
      Map<String, Map<String, String>> faults =
          Map.of(
              "the SQS queue \"typo\" does not exist", Map.of("QUEUE", "typo"),
              "AWS refused the credentials",
                  Map.of("AWS_ENDPOINT_URL", refusing.endpoint().toString()),
              "MongoDB cannot be reached",
                  Map.of(
                      "URI",
                      "mongodb://u:secret@127.0.0.1:"
                          + Processes.freePort()
                          + "/db?serverSelectionTimeoutMS=500"));
      for (Map.Entry<String, Map<String, String>> fault : faults.entrySet()) {
        Map<String, String> faulty = new HashMap<>(variables);
        faulty.putAll(fault.getValue());
        for (Program one :
            List.of(
                Program.mailroom(folder, faulty, "check", "--connect"),
                Program.mailroom(folder, faulty, "run"))) {
          assertThat(one.exitsWith(1).err().lines())
              .singleElement()
              .asString()
              .contains(fault.getKey())
              .doesNotContain("secret");
        }
      }
    }
  }

  @Test
  void servesMetricsAndHealthAndLogsJson() throws Exception {
    int port = Processes.freePort();
    Files.writeString(folder.resolve("events.json"), "{\"shift\": 1} {\"secret\": 2}");
    Program run =
        mailroom(
            "run",
            "--local",
            "--port",
            "" + Processes.freePort(),
            "--send",
            "events=events.json",
            "--log-format",
            "json",
            "--http-host",
            "127.0.0.1",
            "--http-port",
            "" + port);

    eventually(
        () ->
            assertThat(get(port, "/metrics"))
                .contains(
                    "mailroom_messages_received_total{topic=\"events\",worker=\"shifts\"} 2.0",
                    "mailroom_messages_done_total{topic=\"events\",worker=\"shifts\"} 1.0",
                    "mailroom_messages_failed_total{topic=\"events\",worker=\"shifts\"} 1.0",
                    "mailroom_commit_time_seconds_count{topic=\"events\",worker=\"audit\"} 2",
                    "mailroom_outbox_lag_seconds{topic=\"changes\"} 0.0"));
    assertThat(List.of(get(port, "/health/live"), get(port, "/health/ready")))
        .containsOnly("200 ok\n");

    String log = run.terminate().exitsWith(0).err();
    assertThat(log).doesNotContain("secret");
    assertThat(json(log))
        .filteredOn(line -> line.path("level").asText().equals("WARN"))
        .singleElement()
        .satisfies(line -> assertThat(line.path("worker").asText()).isEqualTo("shifts"))
        .satisfies(
            line ->
                assertThat(line.path("message").asText())
                    .startsWith("message " + line.path("messageId").asText() + " of events"));
  }

  @Test
  void failsLivenessAndThenExitsWhenItStaysStalled() throws Exception {
    int port = Processes.freePort();
    Files.writeString(folder.resolve("events.json"), "{}");
    Files.writeString(
        folder.resolve("mailroom.yaml"),
        """
        store: {dynamodb: unused}
        topics: {t: {mongoQueue: q}}
        workers:
          w: {from: t, class: dev.mailroom.cli.Hanging, batchTimeout: 100ms, batchForceThreshold: 1, messageTimeout: 3s, shutdownTimeout: 1s}
        """);
    Program run =
        Program.withClasses(
            folder,
            variables,
            "run",
            "--local",
            "--drain",
            "--send",
            "t=events.json",
            "--http-host",
            "127.0.0.1",
            "--http-port",
            "" + port);

    eventually(() -> assertThat(get(port, "/health/live")).startsWith("503 w: stalled"));

    assertThat(run.exitsWith(1).err())
        .contains(
            "ERROR [w] t: 1 batches in a row outlasted batchTimeout",
            "still stalled after messageTimeout");
  }

  private static String get(int port, String path) throws InterruptedException {
    try {
      HttpResponse<String> answer =
          HttpClient.newHttpClient()
              .send(
                  HttpRequest.newBuilder(URI.create("http://127.0.0.1:" + port + path)).build(),
                  HttpResponse.BodyHandlers.ofString());
      return answer.statusCode() + " " + answer.body();
    } catch (IOException notYet) {
      return notYet.toString();
    }
  }

  private static List<JsonNode> json(String lines) {
    return lines.lines().map(line -> Message.builder("", "", line).build().json()).toList();
  }

  private String out(String... arguments) throws InterruptedException {
    return mailroom(arguments).exitsWith(0).out();
  }

  private Program mailroom(String... arguments) {
    return Program.mailroom(folder, variables, arguments);
  }
}
