package dev.mailroom.cli;

import static dev.mailroom.testing.Eventually.inTheEnd;
import static org.assertj.core.api.Assertions.assertThat;

import com.mongodb.client.MongoDatabase;
import dev.mailroom.testing.Program;
import dev.mailroom.testing.Size;
import dev.mailroom.testing.TestMongo;
import dev.mailroom.testing.TestQueue;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.bson.BsonDocument;
import org.bson.Document;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class KillIT {
  private static final int ROUNDS = Size.of(3, 6);
  private static final int EVENTS = ROUNDS * 1000 / 3;
  private static final String OPENED =
      "{$project: {_id: 0, shift_id: '$properties.shift_id.int', status: 'open', site: '$properties.site.string', at: '$created_at.long'}}";
  private static final String BOOKED =
      "{$project: {_id: 0, shift_id: '$properties.shift_id.int', status: 'booked', staff: '$properties.staff.int', at: '$created_at.long'}}";

  /** Its last stage changes nothing, and makes it run in MongoDB. */
  private static final String CANCELLED =
      "{$project: {_id: 0, shift_id: '$properties.shift_id.int', status: 'cancelled', site: {$toUpper: '$properties.site.string'}, at: '$created_at.long'}}, {$redact: '$$KEEP'}";

  private static final Map<String, String> PIPELINES =
      Map.of("opened", OPENED, "booked", BOOKED, "cancelled", CANCELLED);

  @TempDir Path folder;
  private final TestMongo mongo = TestMongo.shared();
  private final MongoDatabase database = mongo.newDatabase();
  private final TestQueue queue = TestQueue.standard();
  private final Random random = new Random(5);

  @Test
  void endsWithMongoDbsOwnResultThoughBothProcessesAreKilledAgainAndAgain() throws Exception {
    List<String> events = IntStream.range(0, EVENTS).mapToObj(this::event).toList();
    List<String> deliveries = new ArrayList<>(events);
    IntStream.range(0, EVENTS / 5)
        .forEach(i -> deliveries.add(events.get(random.nextInt(events.size()))));
    Collections.shuffle(deliveries, random);
    writeConfig();

    Program[] processes = {run(), run()};
    try {
      for (int round = 0; round < ROUNDS; round++) {
        Program victim = processes[round % 2];
        inTheEnd(() -> assertThat(victim.err()).contains("running shifts"));
        long marks = marks();
        queue.send(deliveries.subList(round * 400, round * 400 + 400));
        inTheEnd(() -> assertThat(marks()).isGreaterThan(marks));
        assertThat(queue.size()).as("messages in flight at the kill").isPositive();
        victim.close();
        processes[round % 2] = run();
      }
      inTheEnd(() -> assertThat(queue.size()).isZero());
    } finally {
      Stream.of(processes).forEach(Program::close);
    }

    assertThat(
            database
                .getCollection("shifts")
                .find()
                .projection(BsonDocument.parse("{_id: 0, _mailroom: 0}")))
        .hasSize(300)
        .containsExactlyInAnyOrderElementsOf(aggregateInVersionOrder(events));
    assertThat(marks()).isEqualTo(EVENTS);
    assertThat(database.getCollection("failed").countDocuments()).isZero();
  }

  private String event(int number) {
    String type =
        number % 20 == 0 ? "cancelled" : List.of("opened", "booked").get(random.nextInt(2));
    return """
        {"event_id": "e%d", "event": {"string": "%s"}, "created_at": {"long": %d},
         "properties": {"shift_id": {"int": %d}, "site": {"string": "$site%d"}, "staff": {"int": %d}}}"""
        .formatted(
            number,
            type,
            1_700_000_000_000L + number,
            number < 300 ? number : random.nextInt(300),
            number,
            number);
  }

  private List<Document> aggregateInVersionOrder(List<String> events) {
    database.getCollection("events").insertMany(events.stream().map(Document::parse).toList());
    List<Document> stages = new ArrayList<>(List.of(Document.parse("{$match: {event: null}}")));
    PIPELINES.forEach(
        (type, stage) ->
            stages.add(
                Document.parse(
                    "{$unionWith: {coll: 'events', pipeline: [{$match: {'event.string': '%s'}}, %s]}}"
                        .formatted(type, stage))));
    stages.add(Document.parse("{$sort: {at: 1}}"));
    stages.add(Document.parse("{$group: {_id: '$shift_id', merged: {$mergeObjects: '$$ROOT'}}}"));
    stages.add(Document.parse("{$replaceWith: '$merged'}"));
    return database.getCollection("events").aggregate(stages).into(new ArrayList<>());
  }

  private void writeConfig() throws IOException {
    StringBuilder config =
        new StringBuilder(
            """
        store: {mongodb: "%s"}
        topics:
          events: {sqs: %s, visibilityTimeout: 5s, waitTime: 1s}
        workers:
          shifts:
            from: events
            eventTypeField: event.string
            idField: event_id
            routes:
        """
                .formatted(mongo.uri(database.getName()), queue.name()));
    PIPELINES.forEach(
        (type, stage) ->
            config.append(
                "      - {eventType: %s, pipeline: [%s], target: shifts, docIdField: shift_id, versionField: at}\n"
                    .formatted(type, stage)));
    Files.writeString(folder.resolve("mailroom.yaml"), config);
  }

  private long marks() {
    return database.getCollection("mailroom_marks").countDocuments();
  }

  private Program run() {
    return Program.mailroom(folder, Map.of(), "run");
  }
}
