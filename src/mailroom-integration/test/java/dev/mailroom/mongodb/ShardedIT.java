package dev.mailroom.mongodb;

import static dev.mailroom.testing.Eventually.inTheEnd;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;
import static org.junit.jupiter.api.Assumptions.assumeFalse;

import com.mongodb.client.MongoCollection;
import com.mongodb.client.MongoDatabase;
import com.mongodb.client.model.Filters;
import com.mongodb.client.model.Updates;
import dev.mailroom.Message;
import dev.mailroom.Outage;
import dev.mailroom.store.Inbox;
import dev.mailroom.store.spi.Target;
import dev.mailroom.testing.Processes;
import dev.mailroom.testing.TestShards;
import dev.mailroom.worker.internal.Route;
import dev.mailroom.worker.internal.Routes;
import java.util.List;
import java.util.stream.IntStream;
import org.bson.Document;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledIfSystemProperty;

@EnabledIfSystemProperty(
    named = "full",
    matches = "true",
    disabledReason = "needs scripts/test -Dfull")
class ShardedIT {
  private static TestShards cluster;

  private final MongoDatabase database = cluster.newDatabase();
  private final MongoStore store =
      MongoStore.of(
          cluster.router.client(),
          database.getName(),
          MongoOptions.DEFAULTS.withTimeout(ofSeconds(8)));

  @BeforeAll
  static void start() {
    assumeFalse(Processes.useDocker(), "this test needs native servers");
    cluster = new TestShards();
  }

  @AfterAll
  static void stop() {
    if (cluster != null) {
      cluster.close();
    }
  }

  @Test
  void takesAShardThatHangsForAnOutage() throws Exception {
    cluster.shard(database, "counts", "_id");
    Inbox inbox =
        Inbox.of(
            store,
            "w",
            (message, changes) ->
                IntStream.range(0, 20).forEach(id -> changes.increment("counts", id, "n", 1)));
    inbox.handle(Message.builder("t", "1", "{}").build());
    Message second = Message.builder("t", "2", "{}").build();

    cluster.b.signal("STOP");
    try {
      assertThatThrownBy(() -> inbox.handle(second)).isInstanceOf(Outage.class);
    } finally {
      cluster.b.signal("CONT");
    }

    inTheEnd(() -> assertThat(catchThrowable(() -> inbox.handle(second))).isNull());
    assertThat(database.getCollection("counts").find())
        .hasSize(20)
        .allMatch(count -> count.getInteger("n") == 2);
  }

  @Test
  void explainsATargetThatIsShardedOnAnotherKey() {
    cluster.shard(database, "stock", "site");
    Target bySku = new Target("stock", "sku");

    assertThatThrownBy(() -> store.verify(bySku)).hasMessageContaining("it is sharded on site");
    assertThatThrownBy(() -> store.prepare(bySku))
        .hasMessageContaining("put that key first in docIdField");
  }

  @Test
  void appliesAShardedCollectionAndAQueueToShardedTargets() {
    cluster.shard(database, "inbox", "_id");
    cluster.shard(database, "stock", "site");
    cluster.shard(database, "byId", "site");
    MongoQueue queue = MongoQueue.of(store.connection(), "out");
    store.outbox().addTopic("out", queue.publisher());
    Routes routes =
        new Routes(
            "eventType",
            List.of(
                new Route(null, List::of, "stock", "out", List.of("site", "sku"), null, false),
                new Route(null, List::of, "byId", null, List.of("_id"), null, false)),
            Routes.Unmatched.FAIL);
    routes.targets().forEach(store::verify);
    MongoCollection<Document> inbox = database.getCollection("inbox");
    inbox.insertMany(
        IntStream.range(0, 20)
            .mapToObj(n -> new Document("site", "s" + n).append("sku", n))
            .toList());

    try (InboxCollection reader =
        InboxCollection.create(
            "w",
            Inbox.of(store, "w", routes),
            CollectionConfig.forCollection(store.connection(), "inbox").build())) {
      reader.watchCollection();
      inTheEnd(() -> assertThat(database.getCollection("stock").countDocuments()).isEqualTo(20));
      inbox.updateMany(Filters.empty(), Updates.set("count", 5));
      inTheEnd(() -> assertThat(queue.size()).isEqualTo(40));
    }

    assertThat(List.of("stock", "byId"))
        .allSatisfy(
            name ->
                assertThat(database.getCollection(name).find())
                    .hasSize(20)
                    .allMatch(one -> one.getInteger("count") == 5));
    assertThat(queue.get()).isPresent();
    assertThat(store.failed(1)).isEmpty();
  }
}
