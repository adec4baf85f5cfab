package dev.mailroom.mongodb;

import static dev.mailroom.testing.Eventually.inTheEnd;
import static org.assertj.core.api.Assertions.assertThat;

import com.mongodb.client.MongoDatabase;
import dev.mailroom.store.Inbox;
import dev.mailroom.testing.TestMongo;
import java.util.List;
import org.bson.Document;
import org.junit.jupiter.api.Test;

/** A document that both {@code processBatch} and the watcher get. */
class GivenDocumentsIT {
  @Test
  void appliesItOnceWhicheverComesFirst() {
    MongoDatabase database = TestMongo.shared().newDatabase();
    MongoStore store =
        MongoStore.of(TestMongo.shared().client(), database.getName(), MongoOptions.DEFAULTS);
    List<Document> documents = List.of(new Document("_id", 1), new Document("_id", 2));
    database.getCollection("inbox").insertMany(documents);
    Inbox counting =
        Inbox.of(store, "w", (message, changes) -> changes.increment("t", "all", "n", 1));

    try (InboxCollection inbox =
        InboxCollection.create(
            "w", counting, CollectionConfig.forCollection(store.connection(), "inbox").build())) {
      inbox.processBatch(documents.subList(0, 1));
      inbox.watchCollection();
      inTheEnd(() -> assertThat(inbox.loop().isDrained()).isTrue());
      inbox.processBatch(documents);
      database.getCollection("inbox").deleteOne(documents.get(0));
      inbox.processBatch(documents.subList(0, 1));
    }

    assertThat(database.getCollection("t").find().first()).containsEntry("n", 2);
  }
}
