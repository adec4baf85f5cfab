package dev.mailroom.mongodb;

import static java.time.Duration.ofHours;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.fasterxml.jackson.databind.JsonNode;
import com.mongodb.client.MongoCollection;
import com.mongodb.client.MongoDatabase;
import com.mongodb.client.model.Filters;
import com.mongodb.client.model.Updates;
import dev.mailroom.Message;
import dev.mailroom.Outage;
import dev.mailroom.Publisher.Outgoing;
import dev.mailroom.Reject;
import dev.mailroom.internal.Daemons;
import dev.mailroom.internal.Json;
import dev.mailroom.memory.MemoryStore;
import dev.mailroom.mongodb.MongoQueue.Received;
import dev.mailroom.spi.Source;
import dev.mailroom.store.Inbox;
import dev.mailroom.store.internal.merge.Version;
import dev.mailroom.test.SourceConformance;
import dev.mailroom.testing.Profile;
import dev.mailroom.testing.Program;
import dev.mailroom.testing.TestMongo;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.NoSuchElementException;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.bson.BsonDocument;
import org.bson.Document;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class MongoQueueIT implements SourceConformance {
  @TempDir Path folder;
  private final TestMongo mongo = TestMongo.shared();
  private final MongoDatabase database = mongo.newDatabase();
  private final MongoConnection connection = MongoConnection.of(mongo.client(), database.getName());
  private final MongoCollection<BsonDocument> stored =
      database.getCollection("jobs", BsonDocument.class);
  private MongoQueue queue = MongoQueue.of(connection, "jobs");

  @Override
  public Source open(Duration lease) {
    return use(QueueOptions.builder().visibility(lease)).source();
  }

  @Override
  public void add(String... bodies) {
    assertThat(
            queue
                .publisher()
                .publish(Stream.of(bodies).map(body -> new Outgoing("", null, body)).toList())
                .problem())
        .isNull();
  }

  @Test
  void claimsADocumentWhoseTriesAreNotANumber() {
    stored.insertOne(
        BsonDocument.parse("{visible: '2020-01-01T00:00:00.000Z', payload: 'odd', tries: '1'}"));
    queue.add("next");

    assertThat(queue.source().receive(5))
        .extracting(one -> one.message().body())
        .containsExactly("odd", "next");
  }

  @ParameterizedTest
  @ValueSource(strings = {"text", "dates"})
  void sharesAQueueWithTsMongoQueue(String form) throws Exception {
    use(QueueOptions.builder().dates(form.equals("dates")));
    queue.add("held in Java");
    Received held = queue.get().orElseThrow();
    queue.addMany(List.of(Map.of("price", "$5"), 7));

    JsonNode node = node(form, "exchange");

    assertThat(node.path("got").toString()).isEqualTo("[{\"price\":\"$5\"},7]");
    assertThat(node.path("counts").toString()).isEqualTo("[6,2,2,2]").isEqualTo(counts());
    Received fromNode = queue.get().orElseThrow();
    assertThat(fromNode.payload()).isEqualTo(BsonDocument.parse("{from: 'node', at: {$date: 0}}"));
    queue.ack(fromNode.ack());
    queue.ack(held.ack());
    Source source = queue.source();
    Source.Delivery text = source.receive(5).get(0);
    assertThat(text.message().body()).isEqualTo("text");
    source.acknowledge(List.of(text.handle()));
    assertThat(node(form, "count").path("counts").toString())
        .isEqualTo("[6,0,1,5]")
        .isEqualTo(counts());
  }

  @Test
  void storesTheFieldsThatNodeExpects() {
    String time = "\\d{4}-\\d\\d-\\d\\dT\\d\\d:\\d\\d:\\d\\d\\.\\d{3}Z";
    String id = queue.add(new Document("at", Instant.EPOCH));
    assertThat(stored.find().first().keySet()).containsExactly("_id", "visible", "payload");

    Received message = queue.get().orElseThrow();
    assertThat(message.ack()).matches("[0-9a-f]{32}");
    assertThat(List.of(message.id(), queue.ping(message.ack()), queue.ack(message.ack())))
        .containsOnly(id);

    BsonDocument done = stored.find().first();
    assertThat(done.keySet())
        .containsExactlyInAnyOrder("_id", "visible", "payload", "ack", "tries", "deleted");
    assertThat(done.getString("visible").getValue()).matches(time);
    assertThat(done.getString("deleted").getValue()).matches(time);
    assertThat(done.getDocument("payload").isDateTime("at")).isTrue();
  }

  @Test
  void readsAndKeepsTheFormThatItWouldNotWrite() {
    MongoQueue.of(connection, "jobs", QueueOptions.builder().dates(true).build()).add("v2");

    queue.ack(queue.get().orElseThrow().ack());

    assertThat(stored.find().first().isDateTime("deleted")).isTrue();
  }

  @Test
  void givesTheOldestFirstAndCountsNoDelayedMessageAsInFlight() {
    use(QueueOptions.builder().delay(ofHours(1)));
    queue.add("later");
    queue.addMany(List.of(1, 2, 3), Duration.ZERO);

    assertThat(
            Stream.generate(queue::get)
                .limit(4)
                .flatMap(Optional::stream)
                .map(one -> one.payload(Integer.class)))
        .containsExactly(1, 2, 3);
    assertThat(counts()).isEqualTo("[4,0,3,0]");
  }

  @Test
  void ordersVersionsAsTheyWereAddedAlsoWithinAMillisecond() throws Exception {
    queue.addMany(IntStream.rangeClosed(1, 100).mapToObj(n -> Map.of("n", n)).toList());
    MemoryStore store = new MemoryStore();
    Inbox inbox =
        Inbox.of(store, "w", (message, changes) -> changes.upsert("t", 1, message.json()));

    int last = 0;
    for (Source.Delivery one : queue.source().receive(100)) {
      inbox.handle(one.message());
      assertThat(store.documents("t").get(0).getInt32("n").getValue()).isEqualTo(++last);
    }
    assertThat(last).isEqualTo(100);
  }

  @Test
  void refusesAStaleTokenAndChangesNothing() {
    queue.add("a");
    Received paused = queue.get(Duration.ZERO).orElseThrow();
    Received next = queue.get().orElseThrow();
    BsonDocument before = stored.find().first();

    assertThatThrownBy(() -> queue.ack(paused.ack())).isInstanceOf(NoSuchElementException.class);
    assertThatThrownBy(() -> queue.ping(paused.ack())).hasMessageContaining("got again");
    assertThat(queue.source().acknowledge(List.of(paused.ack())))
        .containsExactly(Source.Result.STALE);
    assertThat(stored.find().first()).isEqualTo(before);
    assertThat(next.tries()).isEqualTo(2);
  }

  @Test
  void cleansOnlyWhatIsDoneOrRemovesItAtOnce() {
    queue.addMany(List.of("a", "b", "c", "d"));
    queue.ack(queue.get().orElseThrow().ack());
    queue.clean();
    assertThat(counts()).isEqualTo("[3,3,0,0]");

    Source source = use(QueueOptions.builder().removeDone(true)).source();
    queue.ack(queue.get().orElseThrow().ack());
    assertThat(source.acknowledge(List.of(source.receive(1).get(0).handle())))
        .containsExactly(Source.Result.DONE);
    assertThat(counts()).isEqualTo("[1,1,0,0]");
  }

  @Test
  void movesSpentMessagesToTheDeadQueueUpToTheLimitOfOneGet() {
    use(QueueOptions.builder().deadQueue("dead").maxRetries(1).recursionLimit(2));
    List<String> ids = queue.addMany(List.of("a", "b", "c", "fresh"));
    stored.updateMany(Filters.ne("payload", "fresh"), Updates.set("tries", 1));

    assertThat(queue.get()).isEmpty();
    assertThat(queue.get().orElseThrow().payload(String.class)).isEqualTo("fresh");

    MongoQueue dead = MongoQueue.of(connection, "dead");
    assertThat(List.of(dead.size(), queue.done())).containsOnly(3L);
    BsonDocument letter = dead.get().orElseThrow().payload().asDocument();
    assertThat(letter.remove("ack").asString().getValue()).hasSize(32);
    assertThat(letter)
        .isEqualTo(BsonDocument.parse("{id: '%s', payload: 'a', tries: 2}".formatted(ids.get(0))));
  }

  @Test
  void keepsAMessageWhoseMoveToTheDeadQueueFails() {
    database.runCommand(Document.parse("{create: 'dead', validator: {never: {$exists: true}}}"));
    use(QueueOptions.builder().deadQueue("dead").maxRetries(1)).add("a");
    queue.get(Duration.ZERO);

    assertThatThrownBy(queue::get).isInstanceOf(Outage.class);
    assertThat(queue.done()).isZero();
  }

  @Test
  void givesEachMessageToOneOfManyClaimers() {
    List<String> ids = queue.addMany(IntStream.range(0, 600).boxed().toList());
    List<String> claimed = new CopyOnWriteArrayList<>();

    Stream.generate(() -> MongoQueue.of(connection, "jobs").source())
        .limit(4)
        .map(
            source ->
                CompletableFuture.runAsync(
                    () -> {
                      while (claimed.addAll(
                          source.receive(40).stream().map(Source.Delivery::sourceId).toList())) {}
                    },
                    Daemons.named("test")))
        .toList()
        .forEach(CompletableFuture::join);

    assertThat(claimed).containsExactlyInAnyOrderElementsOf(ids);
  }

  @Test
  void findsWorkWithoutPassingTheBacklogOrWhatIsDone() {
    queue.addMany(IntStream.range(0, 1000).boxed().toList());
    stored.updateMany(
        Filters.lt("payload", 500), Updates.set("deleted", "2020-01-01T00:00:00.000Z"));
    Source source = queue.source();

    long examined =
        Profile.examined(
            database,
            () -> {
              source.acknowledge(source.receive(10).stream().map(Source.Delivery::handle).toList());
              assertThat(source.isEmpty()).isFalse();
            });

    assertThat(examined).isLessThan(200);
  }

  @Test
  void takesOverFromTheOutboxInTheCommitItself() throws Exception {
    MongoStore store = MongoStore.of(mongo.client(), database.getName(), MongoOptions.DEFAULTS);
    store.outbox().addTopic("jobs", queue.publisher());
    Inbox inbox =
        Inbox.of(
            store,
            "w",
            (message, changes) -> {
              changes.upsert("strict", message.id(), message.json());
              changes.publish("jobs", "key", message.json());
            });
    database.runCommand(Document.parse("{create: 'strict', validator: {n: 1}}"));
    Message good =
        Message.builder("t", "1", "{\"n\":1}")
            .sentAt(Instant.ofEpochMilli(1_700_000_000_005L))
            .build();

    inbox.handle(good);
    assertThatThrownBy(() -> inbox.handle(Message.builder("t", "2", "{\"n\":2}").build()))
        .isInstanceOf(Reject.class);

    assertThat(store.outbox().isEmpty()).isTrue();
    assertThat(queue.source().receive(5))
        .singleElement()
        .satisfies(one -> assertThat(one.message().body()).isEqualTo("{\"n\":1}"))
        .satisfies(one -> assertThat(Version.of(one.message())).isEqualTo(Version.of(good)));
  }

  @Test
  void getsTheRecordsOfAnotherStoreThroughTheRelay() {
    MemoryStore store = new MemoryStore();
    store.outbox().addTopic("jobs", queue.publisher());
    store.addToOutbox("jobs", "key", List.of(1, 2, 3));

    store.outbox().sweep(ofSeconds(8));

    assertThat(queue.source().receive(5))
        .extracting(one -> one.message().body())
        .containsExactly("1", "2", "3");
  }

  private MongoQueue use(QueueOptions.Builder options) {
    queue = MongoQueue.of(connection, "jobs", options.build());
    return queue;
  }

  private String counts() {
    return "[%d,%d,%d,%d]".formatted(queue.total(), queue.size(), queue.inFlight(), queue.done());
  }

  private JsonNode node(String form, String job) throws Exception {
    return Json.mapper()
        .readTree(
            Program.node(folder, "queue-peer.js", mongo.uri(database.getName()), "jobs", form, job)
                .exitsWith(0)
                .out());
  }
}
