package dev.mailroom.mongodb;

import static dev.mailroom.testing.Eventually.eventually;
import static dev.mailroom.testing.Eventually.inTheEnd;
import static org.assertj.core.api.Assertions.assertThat;

import com.mongodb.client.MongoCollection;
import com.mongodb.client.MongoDatabase;
import com.mongodb.client.model.Filters;
import com.mongodb.client.model.Updates;
import dev.mailroom.testing.RecordedLog;
import dev.mailroom.testing.TestMongo;
import java.time.Instant;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.stream.Stream;
import org.bson.Document;
import org.bson.types.ObjectId;
import org.junit.jupiter.api.Test;

/** On a server whose oplog is so small that a few writes push a position out of it. */
class OplogLossIT {
  private final List<String> seen = new CopyOnWriteArrayList<>();
  private final RecordedLog log = new RecordedLog();

  @Test
  void losesAndRepeatsNothingWhenTheChangesThatItNeedsAreGone() {
    try (TestMongo mongo = TestMongo.with("--oplogSize", "1", "--syncdelay", "1")) {
      MongoDatabase database = mongo.newDatabase();
      MongoConnection connection = MongoConnection.of(mongo.client(), database.getName());
      MongoCollection<Document> inbox = database.getCollection("inbox");
      inbox.insertOne(new Document("_id", "old"));
      try (InboxCollection reader = watch(connection, "inbox", StartFrom.NOW)) {
        inbox.insertMany(List.of(new Document("_id", "done"), new Document("_id", "changed")));
        drain(reader);
      }
      inbox.insertOne(new Document("_id", "missed"));
      inbox.updateOne(Filters.eq("changed"), Updates.set("n", 1));
      database
          .getCollection("dated")
          .insertMany(
              Stream.of(new ObjectId("5".repeat(24)), new ObjectId("6".repeat(24)), "undated")
                  .map(id -> new Document("_id", id))
                  .toList());
      rollOver(mongo);

      try (InboxCollection resumed = watch(connection, "inbox", StartFrom.NOW);
          InboxCollection cutOver =
              watch(connection, "dated", StartFrom.time(Instant.ofEpochSecond(0x60000000)))) {
        drain(resumed);
        drain(cutOver);
      }
    }

    assertThat(seen)
        .containsExactlyInAnyOrder(
            "{_id:done}",
            "{_id:changed}",
            "{_id:missed}",
            "{_id:changed,n:1}",
            "{_id:" + "6".repeat(24) + "}",
            "{_id:undated}");
    eventually(
        () ->
            assertThat(log.entries())
                .filteredOn(entry -> entry.startsWith("warn"))
                .hasSize(2)
                .allMatch(entry -> entry.contains("error 286")));
  }

  private static void rollOver(TestMongo mongo) {
    MongoCollection<Document> filler = mongo.newDatabase().getCollection("filler");
    filler.insertOne(new Document("_id", "marker"));
    MongoCollection<Document> oplog = mongo.client().getDatabase("local").getCollection("oplog.rs");
    inTheEnd(
        () -> {
          filler.insertOne(new Document("text", "x".repeat(300_000)));
          assertThat(oplog.countDocuments(Filters.eq("o._id", "marker"))).isZero();
        });
  }

  private InboxCollection watch(MongoConnection connection, String collection, StartFrom start) {
    InboxCollection reader =
        InboxCollection.create(
            "w",
            message -> seen.add(message.body().replace("\"", "")),
            CollectionConfig.forCollection(connection, collection)
                .startFrom(start)
                .logger(log.logger())
                .build());
    reader.watchCollection();
    return reader;
  }

  private static void drain(InboxCollection reader) {
    eventually(() -> assertThat(reader.loop().isDrained()).isTrue());
  }
}
