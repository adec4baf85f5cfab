package dev.mailroom.store;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.mongodb.ConnectionString;
import com.mongodb.MongoClientSettings;
import com.mongodb.client.MongoClient;
import com.mongodb.client.MongoClients;
import com.mongodb.client.MongoCollection;
import com.mongodb.client.MongoDatabase;
import com.mongodb.event.CommandListener;
import com.mongodb.event.CommandStartedEvent;
import dev.mailroom.Message;
import dev.mailroom.consume.LoopOptions;
import dev.mailroom.consume.internal.BatchRunner;
import dev.mailroom.dynamodb.DynamoStore;
import dev.mailroom.internal.aws.Aws;
import dev.mailroom.mongodb.MongoOptions;
import dev.mailroom.mongodb.MongoStore;
import dev.mailroom.store.spi.Commit;
import dev.mailroom.store.spi.DocKey;
import dev.mailroom.store.spi.InboxStore;
import dev.mailroom.store.spi.Mark;
import dev.mailroom.store.spi.Target;
import dev.mailroom.testing.Destination;
import dev.mailroom.testing.DynamoProxy;
import dev.mailroom.testing.TestAws;
import dev.mailroom.testing.TestMongo;
import dev.mailroom.testing.TestSqs;
import dev.mailroom.testing.Threads;
import java.math.BigInteger;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.IntSupplier;
import java.util.stream.IntStream;
import org.bson.BsonString;
import org.bson.BsonValue;
import org.bson.Document;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import software.amazon.awssdk.regions.Region;
import software.amazon.awssdk.services.dynamodb.DynamoDbClient;

/** Messages that would conflict with each other, or must keep an order, share transactions. */
class SharedCommitsIT {
  enum Kind {
    MONGODB,
    DYNAMODB
  }

  private final Deque<AutoCloseable> toClose = new ArrayDeque<>();
  private IntSupplier transactions;

  @AfterEach
  void close() throws Exception {
    for (AutoCloseable one : toClose) {
      one.close();
    }
  }

  @ParameterizedTest
  @EnumSource
  void commitsAGroupsMessagesTogetherAndInOrder(Kind kind) {
    InboxStore store = open(kind);
    Destination out = addTopic(store);
    runGroup(store, List.of("warm", "up"));
    int before = transactions.getAsInt();

    List<String> ids = IntStream.range(0, 10).mapToObj(String::valueOf).toList();
    runGroup(store, ids);

    assertThat(transactions.getAsInt() - before).isLessThan(5);
    store.outbox().flush();
    assertThat(unquoted(out).subList(2, 12)).isEqualTo(ids);
  }

  @ParameterizedTest
  @EnumSource
  void keepsAGroupInOrderPastARefusalARetryAndARepeat(Kind kind) {
    InboxStore store = open(kind);
    Destination out = addTopic(store);
    runGroup(store, List.of("old"));

    runGroup(store, List.of("a", "refused", "old", "b", "flaky", "old", "c", "b", "d"));

    store.outbox().flush();
    assertThat(unquoted(out)).containsExactly("old", "a", "b", "flaky", "c", "d");
    assertThat(store.failed(10))
        .extracting(failed -> failed.message().body())
        .containsExactly("{\"id\":\"refused\"}");
  }

  @ParameterizedTest
  @EnumSource
  void appliesNoCommitBeforeThoseThatItMustFollow(Kind kind) {
    InboxStore store = open(kind);
    Mark first = new Mark("w", "t", "1");
    Commit second =
        new Commit(
            new Mark("w", "t", "2"), Map.of(), List.of(), List.of(), null, List.of(first.key()));

    assertThat(store.commit(second)).isEqualTo(InboxStore.Outcome.CONFLICT);
    store.commit(new Commit(first, Map.of(), List.of(), List.of()));
    assertThat(store.commit(second)).isEqualTo(InboxStore.Outcome.APPLIED);
  }

  @ParameterizedTest
  @EnumSource
  void commitsManyUpdatesOfAHotDocumentInOneTransaction(Kind kind) throws Exception {
    InboxStore store = open(kind);
    Destination out = addTopic(store);
    Inbox inbox = Inbox.of(store, "w", SharedCommitsIT::count);

    Threads.run(60, i -> inbox.handle(message("" + i)));

    assertThat(transactions.getAsInt()).isLessThan(30);
    inbox.handle(message("last"));
    store.outbox().flush();
    assertThat(out.bodies()).containsExactly("61");
  }

  @Test
  void doesNotLetReadersOfOneDynamoDbItemCancelEachOther() {
    Inbox inbox =
        Inbox.of(
            open(Kind.DYNAMODB),
            "w",
            (message, changes) ->
                changes.upsert(
                    "orders",
                    message.id(),
                    Map.of("on", changes.get("settings", "shop", JsonNode.class).isPresent())));

    Threads.run(40, i -> inbox.handle(message("" + i)));

    assertThat(transactions.getAsInt()).isLessThanOrEqualTo(40);
  }

  @Test
  void waitsForAnotherProcessesTurnAndRemovesItWhenItNeverEnds() throws Exception {
    MongoDatabase database = TestMongo.shared().newDatabase();
    MongoCollection<Document> leases = database.getCollection("mailroom_leases");
    byte[] claim =
        ByteBuffer.allocate(4)
            .putInt(DocKey.of(Target.named("totals"), new BsonString("all")).digest().hashCode())
            .array();
    List<Document> line =
        List.of(
            new Document("id", "dead").append("claims", claim),
            new Document("id", "unrelated").append("claims", new byte[4]));
    leases.insertOne(new Document("_id", "commits").append("line", line));
    Inbox inbox = Inbox.of(openMongo(database), "w", SharedCommitsIT::count);

    Threads.run(10, i -> inbox.handle(message("" + i)));

    assertThat(database.getCollection("totals").find().first()).containsEntry("count", 10);
    assertThat(leases.distinct("line.id", BsonValue.class))
        .contains(new BsonString("unrelated"))
        .doesNotContain(new BsonString("dead"));
  }

  private static void count(Message message, Changes changes) {
    int count =
        changes.get("totals", "all", JsonNode.class).map(all -> all.path("count").asInt()).orElse(0)
            + 1;
    changes.upsert("totals", "all", Map.of("count", count));
    if (message.id().equals("last")) {
      changes.publish("out", count);
    }
  }

  /** Runs a group's messages, each of which publishes its id, as one batch. */
  private static void runGroup(InboxStore store, List<String> ids) {
    AtomicInteger flakyRuns = new AtomicInteger();
    InboxIterator route =
        new InboxIterator() {
          @Override
          public void handle(Message message, Changes changes) {
            if (message.id().equals("flaky") && flakyRuns.incrementAndGet() <= 2) {
              throw new IllegalStateException();
            }
            changes.upsert("texts", message.id(), Map.of("text", "x"));
            if (message.id().equals("refused")) {
              changes.increment("texts", "old", "text", 1);
            }
            changes.publish("out", "key", message.id());
          }

          @Override
          public boolean isPure() {
            return true;
          }

          @Override
          public boolean isSelfContained() {
            return true;
          }
        };
    List<Message> messages =
        ids.stream()
            .map(
                id -> Message.builder("t", UUID.randomUUID().toString(), "{\"id\":\"" + id + "\"}"))
            .map(message -> message.position(new Message.Position("group", BigInteger.ONE)).build())
            .toList();
    Duration soon = Duration.ofMillis(10);
    LoopOptions options = LoopOptions.builder().retryDelays(soon, soon).build();
    assertThat(
            new BatchRunner(Inbox.of(store, "w", route).withIdField("id"), options)
                .run(messages, Duration.ofMinutes(1)))
        .isEmpty();
  }

  private static Destination addTopic(InboxStore store) {
    Destination out = new Destination();
    store.outbox().addTopic("out", out);
    return out;
  }

  private static List<String> unquoted(Destination out) {
    return out.bodies().stream().map(body -> body.replace("\"", "")).toList();
  }

  private static Message message(String id) {
    return Message.builder("t", id, "{}").build();
  }

  private InboxStore open(Kind kind) {
    if (kind == Kind.MONGODB) {
      MongoDatabase database = TestMongo.shared().emptyDatabase();
      toClose.push(() -> TestMongo.shared().recycle(database));
      return openMongo(database);
    }
    DynamoProxy proxy = new DynamoProxy(TestAws.ENDPOINT);
    toClose.push(proxy);
    DynamoDbClient client =
        DynamoDbClient.builder()
            .endpointOverride(proxy.endpoint())
            .region(Region.EU_WEST_1)
            .credentialsProvider(TestSqs.CREDENTIALS)
            .httpClientBuilder(Aws.http(Aws.TIMEOUT))
            .build();
    toClose.push(client);
    transactions = proxy::transactions;
    return DynamoStore.of(client, TestAws.newTable(), Map.of());
  }

  private InboxStore openMongo(MongoDatabase database) {
    AtomicInteger started = new AtomicInteger();
    CommandListener counter =
        new CommandListener() {
          @Override
          public void commandStarted(CommandStartedEvent event) {
            started.addAndGet(event.getCommand().containsKey("startTransaction") ? 1 : 0);
          }
        };
    MongoClient client =
        MongoClients.create(
            MongoClientSettings.builder()
                .applyConnectionString(
                    new ConnectionString(TestMongo.shared().uri(database.getName())))
                .addCommandListener(counter)
                .build());
    toClose.push(client);
    transactions = started::get;
    return MongoStore.of(client, database.getName(), MongoOptions.DEFAULTS);
  }
}
