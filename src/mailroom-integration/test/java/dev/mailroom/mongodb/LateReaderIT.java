package dev.mailroom.mongodb;

import static dev.mailroom.testing.Eventually.inTheEnd;
import static org.assertj.core.api.Assertions.assertThat;

import com.mongodb.client.MongoCollection;
import com.mongodb.client.MongoDatabase;
import com.mongodb.client.model.Filters;
import com.mongodb.client.model.Updates;
import dev.mailroom.store.Inbox;
import dev.mailroom.testing.TestMongo;
import java.util.Map;
import java.util.stream.IntStream;
import org.bson.Document;
import org.junit.jupiter.api.Test;

/** A reader that is so far behind that the server no longer has the states of its updates. */
class LateReaderIT {
  @Test
  void givesAnUpdateTheTimeOfItsOwnWriting() {
    try (TestMongo mongo =
        TestMongo.with("--setParameter", "minSnapshotHistoryWindowInSeconds=0")) {
      MongoDatabase database = mongo.newDatabase();
      MongoCollection<Document> inbox = database.getCollection("inbox");
      MongoStore store = MongoStore.of(mongo.client(), database.getName(), MongoOptions.DEFAULTS);
      inbox.insertOne(new Document("_id", "a").append("is", "first"));
      drain(store);

      inbox.updateOne(Filters.eq("a"), Updates.set("is", "second"));
      // More than a page lies between the two updates.
      inbox.insertMany(
          IntStream.range(0, 600).mapToObj(n -> new Document("is", "between")).toList());
      inbox.updateOne(Filters.eq("a"), Updates.set("is", "last"));
      drain(store);

      assertThat(database.getCollection("t").find().first()).containsEntry("is", "last");
    }
  }

  private static void drain(MongoStore store) {
    Inbox latest =
        Inbox.of(
            store,
            "w",
            (message, changes) ->
                changes.upsert("t", 1, Map.of("is", message.json().path("is").asText())));
    try (InboxCollection inbox =
        InboxCollection.create(
            "w",
            latest,
            CollectionConfig.forCollection(store.connection(), "inbox").concurrency(200).build())) {
      inbox.watchCollection();
      inTheEnd(() -> assertThat(inbox.loop().isDrained()).isTrue());
    }
  }
}
