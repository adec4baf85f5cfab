package dev.mailroom.bench;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.mongodb.client.MongoDatabase;
import dev.mailroom.Message;
import dev.mailroom.dynamodb.DynamoStore;
import dev.mailroom.store.Changes;
import dev.mailroom.store.Inbox;
import dev.mailroom.store.InboxIterator;
import dev.mailroom.testing.DynamoProxy;
import dev.mailroom.testing.TestAws;
import dev.mailroom.testing.TestMongo;
import dev.mailroom.testing.TestQueue;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.bson.Document;

/** Workloads in which many messages share a document or a FIFO group. */
public final class SkewBenchmark {
  private static final int RUNS = 3;
  private static final int ROUTE_BACKLOG = 8000;
  private static final String ROUTE =
      "routes: [{target: target, pipeline: [{$project: {_id: $n, text: 1}}]}]";

  /** The numbers of transactions that were started and aborted. */
  private record Transactions(long started, long aborted) {
    static Transactions onMongo() {
      Document counts =
          TestMongo.shared()
              .admin(new Document("serverStatus", 1))
              .get("transactions", Document.class);
      return new Transactions(counts.getLong("totalStarted"), counts.getLong("totalAborted"));
    }
  }

  /** One line of the table, which adds up its runs. */
  private static final class Row {
    private final String name;
    private final int messages;
    private final Supplier<Transactions> counter;
    private final Callable<Double> drain;
    private final List<Double> rates = new ArrayList<>();
    private long started;
    private long aborted;

    Row(String name, int messages, Supplier<Transactions> counter, Callable<Double> drain) {
      this.name = name;
      this.messages = messages;
      this.counter = counter;
      this.drain = drain;
    }

    void run() throws Exception {
      Transactions before = counter.get();
      rates.add(drain.call());
      Transactions after = counter.get();
      started += after.started - before.started;
      aborted += after.aborted - before.aborted;
    }

    void print() {
      Collections.sort(rates);
      System.out.printf(
          "| %s | %,.0f (%,.0f to %,.0f) | %.3f | %.1f%% |%n",
          name,
          rates.get(RUNS / 2),
          rates.get(0),
          rates.get(RUNS - 1),
          (double) started / RUNS / messages,
          100.0 * aborted / started);
    }
  }

  /** Reads a counter, and writes it back. */
  public static final class CountsInOneDocument implements InboxIterator {
    @Override
    public void handle(Message message, Changes changes) {
      long count =
          changes
              .get("totals", "all", JsonNode.class)
              .map(all -> all.path("count").asLong())
              .orElse(0L);
      changes.upsert("totals", "all", Map.of("count", count + 1));
    }
  }

  /** Reads the settings, which nothing writes, and stores the message in a document of its own. */
  public static final class ReadsSettings implements InboxIterator {
    @Override
    public void handle(Message message, Changes changes) {
      boolean isOn = changes.get("settings", "shop", JsonNode.class).isPresent();
      changes.upsert("orders", message.id(), Map.of("on", isOn));
    }
  }

  private SkewBenchmark() {}

  static void reportRoute() throws Exception {
    heading();
    try (OnMongo one = new OnMongo(1, TestQueue.standard(), ROUTE);
        OnMongo three = new OnMongo(3, TestQueue.standard(), ROUTE);
        Peer spring = Peer.java("Spring", Contender.SPRING_TUNED, SqsBenchmark.QUICK_COMPILER)) {
      String work = "A route; half on one document, the rest on 400 | ";
      report(
          one.row(work + "Mailroom, 1 replica", ROUTE_BACKLOG),
          three.row(work + "Mailroom, 3 replicas", ROUTE_BACKLOG),
          listenerRow(work, spring, 20),
          listenerRow(work, spring, 4));
    }
  }

  private static Row listenerRow(String work, Peer spring, int concurrency) {
    String uri = TestMongo.shared().uri(TestMongo.shared().newDatabase().getName());
    return new Row(
        work + "Spring, a transaction each, concurrency " + concurrency,
        100,
        Transactions::onMongo,
        () -> spring.run(100, concurrency, Work.SKEWED, uri).perSecond());
  }

  static void reportSharing() throws Exception {
    heading();
    reportCounter(1, 10, 400);
    reportCounter(1, 200, 2000);
    reportCounter(3, 200, 2000);
    try (OnMongo fifo = new OnMongo(1, TestQueue.fifo(), ROUTE)) {
      report(fifo.row("One FIFO group, through a route | Mailroom, 1 replica", 200));
    }
    reportSettings();
  }

  private static void reportCounter(int replicas, int concurrency, int messages) throws Exception {
    String worker =
        "concurrency: %d, class: '%s'".formatted(concurrency, CountsInOneDocument.class.getName());
    try (OnMongo counting = new OnMongo(replicas, TestQueue.standard(), worker)) {
      String name =
          "`get`, then `upsert` of one document | Mailroom, %d × concurrency %d"
              .formatted(replicas, concurrency);
      report(counting.row(name, messages));
      assertThat(
              counting
                  .database
                  .getCollection("totals")
                  .find()
                  .first()
                  .get("count", Number.class)
                  .intValue())
          .isEqualTo((RUNS + 1) * messages);
    }
  }

  private static void reportSettings() throws Exception {
    TestQueue queue = TestQueue.standard();
    String table = TestAws.newTable();
    String worker = "concurrency: 64, class: '%s'".formatted(ReadsSettings.class.getName());
    DynamoStore store = DynamoStore.of(TestAws.DYNAMODB, table, Map.of());
    Inbox.of(
            store,
            "setup",
            (message, changes) -> changes.upsert("settings", "shop", Map.of("currency", "EUR")))
        .handle(Message.builder("setup", "1", "{}").build());
    try (DynamoProxy proxy = new DynamoProxy(TestAws.ENDPOINT);
        Replicas replicas =
            new Replicas(
                1,
                config("dynamodb: " + table, queue, worker),
                Map.of("AWS_ENDPOINT_URL_DYNAMODB", proxy.endpoint().toString()))) {
      report(
          new Row(
              "DynamoDB; each reads one settings document | Mailroom, 1 × concurrency 64",
              300,
              () -> new Transactions(proxy.transactions(), proxy.conflicts()),
              () -> replicas.drain(queue, 300, Work.SKEWED::body)));
    }
    assertThat(TestAws.items(table, "orders#")).hasSize((RUNS + 1) * 300);
  }

  /** Replicas of one worker, on a database of their own. */
  private static final class OnMongo implements AutoCloseable {
    private final MongoDatabase database = TestMongo.shared().newDatabase();
    private final TestQueue queue;
    private final Replicas replicas;

    OnMongo(int count, TestQueue queue, String worker) throws IOException {
      this.queue = queue;
      String store = "mongodb: '%s'".formatted(TestMongo.shared().uri(database.getName()));
      this.replicas = new Replicas(count, config(store, queue, worker), Map.of());
    }

    Row row(String name, int messages) {
      return new Row(
          name,
          messages,
          Transactions::onMongo,
          () -> replicas.drain(queue, messages, Work.SKEWED::body));
    }

    @Override
    public void close() throws IOException {
      replicas.close();
      assertThat(database.getCollection("failed").countDocuments()).isZero();
    }
  }

  private static String config(String store, TestQueue queue, String worker) {
    return "store: {%s}\ntopics: {in: {sqs: %s}}\nworkers: {w: {from: in, %s}}"
        .formatted(store, queue.name(), worker);
  }

  private static void heading() {
    System.out.println(
        "\n| Work | Consumer | Messages a second: median (range) | Transactions for each message | Aborted |\n|---|---|---|---|---|");
  }

  /** The rows take turns, after one run each to warm up. */
  private static void report(Row... rows) throws Exception {
    for (Row row : rows) {
      row.drain.call();
    }
    for (int run = 0; run < RUNS; run++) {
      for (Row row : rows) {
        row.run();
      }
    }
    Stream.of(rows).forEach(Row::print);
  }
}
