package dev.mailroom.cli;

import static dev.mailroom.testing.Eventually.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import dev.mailroom.Publisher;
import dev.mailroom.config.internal.Wiring;
import dev.mailroom.outbox.Relay;
import dev.mailroom.testing.TestQueue;
import dev.mailroom.testing.TestRedis;
import java.nio.file.Path;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.bson.Document;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Renames, changed routes and shared databases, with the built jar. */
class RenameIT {
  private static final String COUNTING =
      "class: dev.mailroom.testing.Counting, config: {target: counts}";

  @TempDir Path folder;
  private Project project;

  @BeforeEach
  void makeProject() {
    project = new Project(folder);
  }

  @Test
  void givesTwoServicesOnOneDatabaseTheirOwnRecords() throws Exception {
    List<TestQueue> queues = List.of(TestQueue.standard(), TestQueue.standard());
    try (Wiring first = project.config("topics: {events: {sqs: %s}}", queues.get(0).name()).open();
        Wiring second = project.config("topics: {events: {sqs: %s}}", queues.get(1).name()).open();
        Wiring reader =
            project.config("topics: {events: {sqs: %s}}", TestQueue.standard().name()).open();
        Relay idle = reader.store().outbox().startRelay()) {
      first.store().addToOutbox("events", "k", Collections.nCopies(20, "first"));
      second.store().addToOutbox("events", "k", Collections.nCopies(20, "second"));

      try (Relay one = second.store().outbox().startRelay();
          Relay other = first.store().outbox().startRelay()) {
        eventually(() -> assertThat(project.count("mailroom_outbox", "{}")).isZero());
      }
    }

    assertThat(queues.get(0).takeAll()).hasSize(20).allMatch(one -> one.body().contains("first"));
    assertThat(queues.get(1).takeAll()).hasSize(20).allMatch(one -> one.body().contains("second"));
  }

  @Test
  void refusesASecondServiceWithTheSameNamesOnAnotherQueue() throws Exception {
    String config =
        "topics: {in: {sqs: %s}}\nworkers: {main: {from: in, idField: id, routes: [{target: t}]}}";
    TestQueue second = TestQueue.standard();
    TestQueue first = TestQueue.standard();
    first.send("{\"id\": 1}");
    second.send("{\"id\": 1}");
    project.config(config, "a-typo").start("run").exitsWith(1);
    project.config(config, first.name()).drain();

    project.config(config, second.name());

    assertThat(project.start("check", "--connect").exitsWith(1).err()).contains("movedFrom");
    assertThat(project.start("run", "--drain").exitsWith(1).err())
        .contains("rename this topic or worker");
    assertThat(second.visible()).isOne();
  }

  @ParameterizedTest
  @ValueSource(
      strings = {"collection: inbox", "redisStream: {url: '${REDIS}', stream: '${STREAM}'}"})
  void neverAppliesAHistoryAgainUnlessItIsToldTo(String transport) throws Exception {
    project.variables.putAll(
        Map.of("REDIS", TestRedis.shared().url(), "STREAM", TestRedis.newStream()));
    String config =
        "topics: {%s: {" + transport + "%s}}\nworkers: {%s: {from: %1$s, %s" + COUNTING + "}}";
    try (Wiring mailroom = project.config(config, "in", "", "old", "").open()) {
      mailroom
          .publisher("in")
          .publish(
              IntStream.range(0, 50)
                  .mapToObj(n -> new Publisher.Outgoing("" + n, null, "{\"n\": 1}"))
                  .toList())
          .orThrow();
    }
    project.drain();

    assertThat(
            project.config(config, "in", "", "new", "").start("run", "--drain").exitsWith(1).err())
        .contains("channel: old", "newChannels: {new: now}");
    project.config(config, "renamed", "", "new", "channel: old, ").drain();
    project.config(config, "in", ", newChannels: {late: now}", "late", "").drain();
    assertThat(project.count("counts", "{count: 50}")).isOne();

    project.config(config, "in", ", newChannels: {again: beginning}", "again", "").drain();
    assertThat(project.count("counts", "{count: 100}")).isOne();
  }

  @Test
  void sendsARenamedTopicsRecordsFirstAndMovesThoseThatNoTopicClaims() throws Exception {
    TestQueue queue = TestQueue.fifo();
    try (Wiring mailroom =
        project.config("topics: {old: {sqs: %s}, gone: {sqs: nowhere}}", queue.name()).open()) {
      mailroom.store().addToOutbox("old", "k", IntStream.range(0, 10).boxed().toList());
      mailroom.store().addToOutbox("gone", "k", 11);
    }
    try (Wiring mailroom = project.config("topics: {new: {sqs: %s}}", queue.name()).open()) {
      mailroom.store().addToOutbox("new", "k", 10);
    }

    assertThat(project.start("run", "--drain").exitsWith(1).err())
        .contains("outbox move gone TOPIC");
    assertThat(project.start("status").exitsWith(0).out())
        .containsPattern("gone +1 .* no topic here sends");
    assertThat(project.start("outbox", "move", "gone", "new").exitsWith(0).out())
        .contains("moved 1 message to new");
    project.drain();

    assertThat(queue.takeAll())
        .extracting(one -> Integer.valueOf(one.body()))
        .containsExactlyElementsOf(IntStream.range(0, 12).boxed().toList());
  }

  @Test
  void redrivesToANamedChannelAlsoAfterARename() throws Exception {
    TestQueue queue = TestQueue.standard();
    String config =
        "topics: {%s: {sqs: {%s: "
            + queue.name()
            + "}}}\nworkers: {%s: {from: {topic: %1$s, channel: %2$s}, routes: [{target: t, docIdField: %s}]}}";
    queue.send("{\"refund\": 1}");
    project.config(config, "refunds", "finance", "audit", "refund, versionField: wrong").drain();
    assertThat(project.count("failed", "{channel: 'finance'}")).isOne();

    project.config(config, "credits", "books", "ledger", "refund");
    assertThat(project.start("failed", "redrive").exitsWith(0).out())
        .contains("the channel books of credits");
    project.drain();

    assertThat(project.count("t", "{refund: 1}")).isOne();
    assertThat(project.failedReasons()).isEmpty();
  }

  @Test
  void appliesExistingDocumentsWhenTheirTypeGetsARoute() throws Exception {
    String config = "topics: {in: {collection: inbox}}\nworkers: {w: {from: in, routes: [%s]}}";
    String route = "{eventType: %s, target: t, publish: out}";
    config = config.replace("inbox}}", "inbox}, out: {collection: out}}");
    project
        .database
        .getCollection("inbox")
        .insertMany(
            Stream.of("a", "b", "b", "c").map(type -> new Document("eventType", type)).toList());
    project.config(config, route.formatted("a")).drain();

    project.config(config, route.formatted("a") + ", " + route.formatted("b")).drain();

    assertThat(
            List.of(
                project.count("out", "{eventType: 'a'}"),
                project.count("out", "{eventType: 'b'}"),
                project.count("out", "{}")))
        .containsExactly(1L, 2L, 3L);
    assertThat(project.failedReasons()).isEmpty();
  }

  @Test
  void refusesAChangedDocIdFieldUntilItsStepsAreTaken() throws Exception {
    TestQueue queue = TestQueue.standard();
    String config =
        "topics: {in: {sqs: "
            + queue.name()
            + "}}\nworkers: {w: {from: in, routes: [{target: stock, docIdField: %s}]}}";
    queue.send("{\"sku\": 0, \"site\": 1}");
    project.config(config, "sku").drain();
    queue.send("{\"sku\": 1, \"site\": 1}", "{\"sku\": 1, \"site\": 2}");

    assertThat(project.config(config, "[sku, site]").start("run", "--drain").exitsWith(1).err())
        .contains("drop the index mailroom_sku");
    project.database.getCollection("stock").dropIndex("mailroom_sku");
    assertThat(project.start("run", "--drain").exitsWith(1).err())
        .contains("formerDocIdField: [sku]");
    project.config(config, "[sku, site], formerDocIdField: [sku]").drain();

    assertThat(project.count("stock", "{}")).isEqualTo(3);
  }
}
