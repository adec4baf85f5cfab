package dev.mailroom.cli;

import static dev.mailroom.testing.Eventually.inTheEnd;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.mongodb.client.MongoDatabase;
import dev.mailroom.Message;
import dev.mailroom.config.internal.Config;
import dev.mailroom.config.internal.Wiring;
import dev.mailroom.dynamodb.DynamoStore;
import dev.mailroom.internal.Json;
import dev.mailroom.mongodb.MongoOptions;
import dev.mailroom.mongodb.MongoStore;
import dev.mailroom.operations.internal.FailedMessages;
import dev.mailroom.operations.internal.Progress;
import dev.mailroom.operations.internal.RedriveOptions;
import dev.mailroom.operations.internal.Selection;
import dev.mailroom.store.Inbox;
import dev.mailroom.store.internal.bson.BsonToJson;
import dev.mailroom.store.spi.DocKey;
import dev.mailroom.store.spi.DocumentStore;
import dev.mailroom.store.spi.Target;
import dev.mailroom.testing.TestAws;
import dev.mailroom.testing.TestMongo;
import dev.mailroom.testing.TestQueue;
import dev.mailroom.testing.TestSqs;
import dev.mailroom.worker.Topology;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.bson.BsonDateTime;
import org.bson.BsonDocument;
import org.bson.BsonInt32;
import org.bson.BsonString;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import software.amazon.awssdk.services.dynamodb.model.AttributeValue;

/** Opens what stored format 1 holds. The fixtures are dumps of a store that ran their config. */
class UpgradeIT {
  private static final Path FIXTURES = Path.of("src/mailroom-integration/test/resources/format1");

  @TempDir Path folder;
  private final Instant expiry = Instant.now().plus(Duration.ofDays(1));
  private final TestQueue parcels = TestQueue.standard();
  private final TestQueue tracking = TestQueue.fifo();

  @Test
  void keepsTheMeaningOfWhatMongoDbHolds() throws Exception {
    MongoDatabase database = TestMongo.shared().newDatabase();
    for (String line : Files.readAllLines(FIXTURES.resolve("mongodb.jsonl"))) {
      BsonDocument.parse(line)
          .forEach(
              (collection, document) -> {
                document
                    .asDocument()
                    .computeIfPresent(
                        "expireAt", (name, old) -> new BsonDateTime(expiry.toEpochMilli()));
                database
                    .getCollection(collection, BsonDocument.class)
                    .insertOne(document.asDocument());
              });
    }

    checkUpgrade(
        MongoStore.of(TestMongo.shared().client(), database.getName(), MongoOptions.DEFAULTS));
  }

  @Test
  void keepsTheMeaningOfWhatDynamoDbHolds() throws Exception {
    String table = TestAws.newTable();
    for (String line : Files.readAllLines(FIXTURES.resolve("dynamodb.jsonl"))) {
      Map<String, AttributeValue> item = toItem(Json.tree(line));
      item.computeIfPresent(
          "_expires", (name, old) -> AttributeValue.fromN("" + expiry.getEpochSecond()));
      TestAws.DYNAMODB.putItem(request -> request.tableName(table).item(item));
    }

    checkUpgrade(DynamoStore.of(TestAws.DYNAMODB, table, Map.of()));
  }

  private void checkUpgrade(DocumentStore store) throws Exception {
    Path file =
        Files.writeString(
            folder.resolve("mailroom.yaml"),
            Files.readString(FIXTURES.resolve("mailroom.yaml"))
                    .replace("${QUEUE}-tracking.fifo", tracking.name())
                + "      - {eventType: returned, target: returns, docIdField: parcel}\n");
    send("{'id': 'e4', 'eventType': 'noted', 'parcel': 1, 'note': 'a repeat'}");
    send(
        "{'id': 'n1', 'eventType': 'scanned', 'parcel': 1, 'at': '2026-12-01T09:00:00Z', 'place': 'late'}");
    send("{'id': 'n2', 'eventType': 'scanned', 'parcel': 2, 'at': '2026-12-01T09:00:00Z'}");
    send("{'id': 'n3', 'eventType': 'weighed', 'parcel': 1, 'rev': 4, 'grams': 1}");

    try (Wiring mailroom =
            Wiring.of(Config.read(file, Map.of("QUEUE", parcels.name())))
                .useStore(store)
                .adjustSqs(sqs -> sqs.client(TestSqs.CLIENT));
        Topology topology = mailroom.topology()) {
      FailedMessages failed = FailedMessages.inStore(new ConfigDeployment(mailroom));
      FailedMessages.Group group = failed.summary(Selection.all(), new Progress()).get(0);
      assertThat(group.cause()).isEqualTo("no route for the event type \"returned\"");
      failed.redrive(
          Selection.all().withGroup(group.worker(), group.causeId()).withBody("parcel"),
          new RedriveOptions(false, true, false),
          new Progress());
      topology.start();
      inTheEnd(() -> assertThat(topology.isDrained()).isTrue());

      assertThat(
              List.of(
                  field(store, "notes", "note"),
                  field(store, "parcels", "place"),
                  field(store, "weights", "grams")))
          .containsExactly("fragile", "hub", "500");
      assertThat(store.get(key("parcels", 2))).as("a deleted document").isEmpty();
      assertThat(topology.readers().get(0).loop().lateMessages()).isEqualTo(3);
      assertThat(store.get(key("returns", 3))).as("the redriven message's").isPresent();
      assertThat(store.failed(5)).isEmpty();
      assertThat(
              tracking.takeAll().stream()
                  .map(one -> Json.tree(one.body()))
                  .filter(body -> body.path("parcel").asInt() == 1))
          .extracting(body -> body.path("id").asText())
          .containsExactly("e1", "n1");

      send(
          "{'id': 'n4', 'eventType': 'scanned', 'parcel': 1, 'at': '2026-12-01T11:00:00Z', 'place': 'van'}");
      send("{'id': 'n5', 'eventType': 'weighed', 'parcel': 1, 'rev': 6, 'grams': 600}");
      send("{'id': 'n6', 'eventType': 'noted', 'parcel': 1, 'note': 'new'}");
      inTheEnd(() -> assertThat(topology.isDrained()).isTrue());
      assertThat(
              List.of(
                  field(store, "notes", "note"),
                  field(store, "parcels", "place"),
                  field(store, "weights", "grams")))
          .containsExactly("new", "van", "600");

      Inbox.of(
              store,
              "tally",
              (message, changes) -> changes.upsert("counts", "all", Map.of("n", 100)))
          .handle(
              Message.builder("parcels", "before the increment", "{}")
                  .sentAt(Instant.parse("2026-11-01T00:00:00Z"))
                  .build());
      assertThat(
              store
                  .get(DocKey.of(Target.named("counts"), new BsonString("all")))
                  .orElseThrow()
                  .getInt32("n")
                  .getValue())
          .isEqualTo(103);
    }
  }

  private void send(String body) {
    parcels.send(body.replace('\'', '"'));
  }

  private static DocKey key(String target, int parcel) {
    return DocKey.of(new Target(target, "parcel"), new BsonInt32(parcel));
  }

  private static String field(DocumentStore store, String target, String name) {
    return BsonToJson.plain(store.get(key(target, 1)).orElseThrow().get(name));
  }

  private static Map<String, AttributeValue> toItem(JsonNode json) {
    Map<String, AttributeValue> item = new HashMap<>();
    json.forEachEntry((name, value) -> item.put(name, toAttribute(value)));
    return item;
  }

  private static AttributeValue toAttribute(JsonNode typed) {
    JsonNode value = typed.elements().next();
    return switch (typed.fieldNames().next()) {
      case "S" -> AttributeValue.fromS(value.asText());
      case "N" -> AttributeValue.fromN(value.asText());
      case "L" -> AttributeValue.fromL(value.valueStream().map(UpgradeIT::toAttribute).toList());
      default -> AttributeValue.fromM(toItem(value));
    };
  }
}
