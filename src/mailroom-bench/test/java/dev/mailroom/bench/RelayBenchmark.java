package dev.mailroom.bench;

import static dev.mailroom.testing.Eventually.inTheEnd;
import static org.assertj.core.api.Assertions.assertThat;

import com.mongodb.client.MongoCollection;
import com.mongodb.client.MongoDatabase;
import dev.mailroom.testing.TestMongo;
import dev.mailroom.testing.TestQueue;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.bson.Document;

/** Replicas that commit a backlog, and relay the record that each message publishes. */
final class RelayBenchmark {
  private static final int WARM_UP = 2000;
  private static final int BACKLOG = 10_000;

  private RelayBenchmark() {}

  static void report() throws Exception {
    // MongoDB's default. Six full transactions at once can outlast the tests' shorter limit.
    TestMongo.shared()
        .admin(Document.parse("{setParameter: 1, transactionLifetimeLimitSeconds: 60}"));
    System.out.println(
        "\n| Replicas | Commits a second | Records waiting at the last commit | Seconds until the outbox is empty | Share that each sent | Sent twice |\n|---|---|---|---|---|---|");
    report(1);
    report(3);
  }

  private static void report(int count) throws Exception {
    TestQueue in = TestQueue.standard();
    MongoDatabase database = TestMongo.shared().newDatabase();
    MongoCollection<Document> outbox = database.getCollection("mailroom_outbox");
    String config =
        "store: {mongodb: '%s'}\ntopics: {in: {sqs: %s}, out: {sqs: %s}}\nworkers: {w: {from: in, routes: [{target: x, docIdField: n, publish: out}]}}"
            .formatted(
                TestMongo.shared().uri(database.getName()), in.name(), TestQueue.standard().name());
    try (Replicas replicas = new Replicas(count, config, Map.of())) {
      replicas.drain(in, WARM_UP, n -> Work.STORE.body(BACKLOG + n));
      inTheEnd(() -> assertThat(outbox.find().first()).isNull());
      List<Integer> before = replicas.sent();

      double commits = replicas.drain(in, BACKLOG, Work.STORE::body);
      long start = System.nanoTime();
      long waiting = outbox.countDocuments();
      inTheEnd(() -> assertThat(outbox.find().first()).isNull());
      double seconds = (System.nanoTime() - start) / 1e9;

      int[] sent =
          IntStream.range(0, count).map(i -> replicas.sent().get(i) - before.get(i)).toArray();
      System.out.printf(
          "| %d | %,.0f | %,d | %.1f | %s | %d |%n",
          count,
          commits,
          waiting,
          seconds,
          IntStream.of(sent)
              .mapToObj(one -> "%.0f%%".formatted(100.0 * one / BACKLOG))
              .collect(Collectors.joining(", ")),
          IntStream.of(sent).sum() - BACKLOG);
    }
  }
}
