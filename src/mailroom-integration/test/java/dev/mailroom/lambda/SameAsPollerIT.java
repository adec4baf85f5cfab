package dev.mailroom.lambda;

import static dev.mailroom.testing.Eventually.eventually;
import static dev.mailroom.testing.Eventually.inTheEnd;
import static java.time.Duration.ofMinutes;
import static org.assertj.core.api.Assertions.assertThat;

import dev.mailroom.Message;
import dev.mailroom.MessageIterator;
import dev.mailroom.Reject;
import dev.mailroom.dynamodb.DynamoStore;
import dev.mailroom.memory.MemoryStore;
import dev.mailroom.mongodb.MongoOptions;
import dev.mailroom.mongodb.MongoStore;
import dev.mailroom.outbox.Relay;
import dev.mailroom.sqs.SqsProcessor;
import dev.mailroom.store.Inbox;
import dev.mailroom.store.spi.DocKey;
import dev.mailroom.store.spi.DocumentStore;
import dev.mailroom.store.spi.Target;
import dev.mailroom.testing.Destination;
import dev.mailroom.testing.TestAws;
import dev.mailroom.testing.TestMongo;
import dev.mailroom.testing.TestQueue;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.Supplier;
import org.bson.BsonDocument;
import org.bson.BsonString;
import org.junit.jupiter.api.Test;

/** One iterator and one set of messages, through both hosts and on both stores. */
class SameAsPollerIT {
  record Order(String id, String sku, int count) {}

  record Stock(int count) {}

  private static final List<String> BODIES = new ArrayList<>();

  static {
    Random random = new Random(9);
    for (int i = 0; i < 30; i++) {
      int order = random.nextInt(20);
      BODIES.add(
          "{\"id\": \"o%d\", \"sku\": \"%s\", \"count\": %d}"
              .formatted(order, List.of("a", "b", "unknown").get(order % 3), order));
    }
    BODIES.add("not json");
  }

  @Test
  void storesAndPublishesTheSame() throws IOException {
    List<Supplier<DocumentStore>> stores =
        List.of(
            () ->
                MongoStore.of(
                    TestMongo.shared().client(),
                    TestMongo.shared().newDatabase().getName(),
                    MongoOptions.DEFAULTS),
            () -> DynamoStore.of(TestAws.DYNAMODB, TestAws.newTable(), Map.of()));
    List<Order> orders =
        BODIES.stream()
            .distinct()
            .filter(body -> body.startsWith("{"))
            .map(body -> Message.builder("t", "", body).build().json(Order.class))
            .toList();
    Set<String> expected = new TreeSet<>(Set.of("failed not json"));
    for (String sku : List.of("a", "b")) {
      expected.add(
          sku
              + " has "
              + (1000
                  - orders.stream()
                      .filter(order -> order.sku.equals(sku))
                      .mapToInt(Order::count)
                      .sum()));
    }
    orders.forEach(
        order -> expected.add((order.sku.equals("unknown") ? "failed " : "shipped ") + order.id));

    for (Supplier<DocumentStore> store : stores) {
      assertThat(resultOf(store.get(), false)).containsExactlyInAnyOrderElementsOf(expected);
      assertThat(resultOf(store.get(), true)).containsExactlyInAnyOrderElementsOf(expected);
    }
  }

  @Test
  void appliesAMessageOnceThatReachesBothUnderOtherNames() throws IOException {
    TestQueue queue = TestQueue.standard();
    MemoryStore store = new MemoryStore();
    Inbox inbox =
        Inbox.of(store, "orders", (message, changes) -> changes.increment("t", 1, "n", 1))
            .withIdField("id");
    Events.invoke(
        new SqsEventHandler(inbox) {},
        Events.sqs(queue.name(), List.of("{\"id\": 1}")),
        ofMinutes(2));
    queue.send("{\"id\": 1}");

    try (SqsProcessor poller =
        SqsProcessor.create(inbox, queue.config().topic("named-in-a-config").build())) {
      poller.startProcessingQueue();
      eventually(() -> assertThat(queue.size()).isZero());
    }

    assertThat(store.documents("t")).containsExactly(BsonDocument.parse("{_id: 1, n: 1}"));
  }

  private static List<String> resultOf(DocumentStore store, boolean onLambda) throws IOException {
    Destination shipments = new Destination();
    store.outbox().addTopic("shipments", shipments).addCollectionTopic("stock", "stock");
    store.addToOutbox(
        "stock",
        null,
        List.of(Map.of("_id", "a", "count", 1000), Map.of("_id", "b", "count", 1000)));
    MessageIterator iterator =
        Inbox.of(
                store,
                "orders",
                (message, changes) -> {
                  Order order = message.json(Order.class);
                  Stock stock =
                      changes
                          .get("stock", order.sku, Stock.class)
                          .orElseThrow(() -> new Reject("unknown sku"));
                  changes.upsert("stock", order.sku, new Stock(stock.count - order.count));
                  changes.publish("shipments", order.id, order);
                })
            .withIdField("id");

    if (onLambda) {
      assertThat(
              Events.reported(
                  Events.invoke(
                      new SqsEventHandler(iterator) {},
                      Events.sqs("orders", BODIES),
                      ofMinutes(2))))
          .isEmpty();
      Events.invoke(new OutboxHandler(store.outbox()) {}, "{}", ofMinutes(2));
    } else {
      TestQueue queue = TestQueue.standard();
      queue.send(BODIES);
      try (SqsProcessor processor = SqsProcessor.create(iterator, queue.config().build());
          Relay relay = store.outbox().startRelay()) {
        processor.startProcessingQueue();
        inTheEnd(() -> assertThat(queue.size() == 0 && store.outbox().isEmpty()).isTrue());
      }
    }

    List<String> result = new ArrayList<>();
    for (String sku : List.of("a", "b")) {
      result.add(
          sku
              + " has "
              + store
                  .get(DocKey.of(Target.named("stock"), new BsonString(sku)))
                  .orElseThrow()
                  .getInt32("count")
                  .getValue());
    }
    shipments.messages().forEach(message -> result.add("shipped " + message.key()));
    store
        .failed(100)
        .forEach(
            failed ->
                result.add(
                    "failed "
                        + (failed.id().startsWith("o") ? failed.id() : failed.message().body())));
    return result;
  }
}
