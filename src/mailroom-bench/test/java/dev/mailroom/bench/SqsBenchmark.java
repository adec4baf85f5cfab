package dev.mailroom.bench;

import com.mongodb.client.MongoDatabase;
import com.mongodb.client.model.Filters;
import dev.mailroom.store.spi.Mark;
import dev.mailroom.testing.TestMongo;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.function.ToDoubleFunction;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.bson.Document;

/**
 * Mailroom beside its peers on SQS. They take turns, so that none has the machine at a better time.
 */
final class SqsBenchmark {
  private static final String MARKS = "mailroom_marks";
  private static final int MAX_WARM_UPS = 20;

  /** A JVM is warm when its compiler works for less than this share of a run. */
  private static final double AT_REST = 0.05;

  private interface Turn {
    Peer.Run take(Peer peer) throws IOException;
  }

  private record Row(String work, Peer peer, Turn turn) {}

  /** Its timed four fifths are a whole number of transactions, wherever the first one ends. */
  private static final int BULK_BACKLOG = 7500;

  private static final int POSTGRES_BACKLOG = 5000;

  /** Beside a busy database, the optimizing compiler would not finish for many minutes. */
  static final String QUICK_COMPILER = "-XX:TieredStopAtLevel=1";

  private SqsBenchmark() {}

  static void reportConsumers() throws IOException {
    heading();
    try (Peer mailroom = Peer.java("Mailroom", Contender.MAILROOM);
        Peer spring = Peer.java("Spring", Contender.SPRING);
        Peer springTuned = Peer.java("Spring, tuned", Contender.SPRING_TUNED);
        Peer node = Peer.node("sqs-consumer", "plain");
        Peer nodeTuned = Peer.node("sqs-consumer, tuned", "tuned");
        Peer bare = Peer.java("A bare loop", Contender.BARE)) {
      List<Peer> peers = List.of(mailroom, spring, springTuned, node, nodeTuned);
      List<Peer> withBare = Stream.concat(peers.stream(), Stream.of(bare)).toList();
      warm(
          withBare,
          peer ->
              peer.run(
                  peer == node ? 10_000 : peer == nodeTuned ? 30_000 : 100_000, 200, Work.NOTHING));
      report(
          5,
          rows(
              "No-op, concurrency 200",
              withBare,
              peer ->
                  peer.run(
                      peer == node ? 3000 : peer == nodeTuned ? 15_000 : 50_000,
                      200,
                      Work.NOTHING)));

      report(
          3,
          rows(
              "50 ms, concurrency 200",
              peers,
              peer -> peer.run(peer == node ? 3000 : 10_000, 200, Work.STEADY)));
      report(
          3,
          rows(
              "50 ms, concurrency 10",
              peers,
              peer -> peer.run(peer == mailroom ? 2000 : 500, 10, Work.STEADY)));
      // The loop's limit needs many slow messages to show. A peer that waits for each shows in few.
      report(
          3,
          rows(
              "99% 10 ms and 1% 2 s, concurrency 10",
              peers,
              peer -> peer.run(peer == spring || peer == node ? 400 : 4000, 10, Work.MIXED)));
    }
  }

  /** The no-op alone, in more runs, because the two differ by little more than the noise. */
  static void reportCpu() throws IOException {
    heading();
    try (Peer mailroom = Peer.java("Mailroom", Contender.MAILROOM);
        Peer bare = Peer.java("A bare loop", Contender.BARE)) {
      List<Peer> peers = List.of(mailroom, bare);
      warm(peers, peer -> peer.run(100_000, 200, Work.NOTHING));
      report(9, rows("No-op, concurrency 200", peers, peer -> peer.run(50_000, 200, Work.NOTHING)));
    }
  }

  /** Each run has a new JVM. The first round only warms up the server. */
  static void reportNewJvm() throws Exception {
    Race.heading();
    Race race = new Race();
    for (Contender contender : List.of(Contender.SPRING, Contender.MAILROOM, Contender.BARE)) {
      String name =
          contender == Contender.BARE
              ? "A bare loop"
              : contender == Contender.SPRING ? "Spring" : "Mailroom";
      race.add(
          name,
          () -> {
            try (Peer peer = Peer.java(name, contender)) {
              return 50_000 / peer.run(50_000, 200, Work.NOTHING).seconds();
            }
          });
    }
    race.report("The first 50,000 no-ops", 1, 3);
  }

  /** The bare loop shows what a long backlog costs the server, which shares the cores. */
  static void reportBacklog() throws IOException {
    heading();
    try (Peer mailroom = Peer.java("Mailroom", Contender.MAILROOM);
        Peer bare = Peer.java("A bare loop", Contender.BARE)) {
      List<Peer> peers = List.of(mailroom, bare);
      warm(peers, peer -> peer.run(100_000, 200, Work.NOTHING));
      List<Row> rows = new ArrayList<>();
      for (int backlog : List.of(50_000, 500_000)) {
        rows.addAll(
            rows(
                "No-op, %,d waiting".formatted(backlog),
                peers,
                peer -> peer.run(backlog, 200, Work.NOTHING)));
      }
      report(3, rows);
    }
  }

  static void reportStore() throws IOException {
    heading();
    try (Peer mailroom = Peer.java("Mailroom", Contender.MAILROOM);
        Peer listener = Peer.java("Spring, a transaction each", Contender.SPRING_TUNED);
        Peer bare = Peer.java("A bare loop, in bulk", Contender.BARE)) {
      List<Peer> peers = List.of(mailroom, listener, bare);
      MongoDatabase empty = withMarks(0);
      Turn turn =
          peer ->
              peer == listener
                  ? store(peer, 600, 20, empty)
                  : store(peer, BULK_BACKLOG, 1000, empty);
      warm(peers, turn);
      report(5, rows("To MongoDB, inbox and outbox", peers, turn));
      reportMarks(mailroom);
    }
  }

  /** In a small cache, mongod spends much of its time evicting what was just written. */
  private static void reportMarks(Peer mailroom) throws IOException {
    MongoDatabase few = withMarks(10_000);
    MongoDatabase many = withMarks(100_000);
    for (int gigabytes : List.of(1, 8)) {
      setCache(gigabytes);
      String cache = " marks, " + gigabytes + " GB of cache";
      report(
          9,
          List.of(
              new Row("10,000" + cache, mailroom, peer -> store(peer, BULK_BACKLOG, 1000, few)),
              new Row("100,000" + cache, mailroom, peer -> store(peer, BULK_BACKLOG, 1000, many))));
    }
    setCache(1);
  }

  private static void setCache(int gigabytes) {
    TestMongo.shared()
        .admin(
            new Document("setParameter", 1)
                .append("wiredTigerEngineRuntimeConfig", "cache_size=" + gigabytes + "G"));
  }

  private static MongoDatabase withMarks(int count) {
    MongoDatabase database = TestMongo.shared().newDatabase();
    if (count > 0) {
      database
          .getCollection(MARKS)
          .insertMany(
              IntStream.range(0, count)
                  .mapToObj(n -> new Mark("old", "t", "" + n).key())
                  .map(key -> StoreWork.expiring().append("_id", key).append("old", true))
                  .toList());
    }
    return database;
  }

  /** Leaves only the old marks, so that every run starts alike. */
  private static Peer.Run store(Peer peer, int messages, int concurrency, MongoDatabase database)
      throws IOException {
    Peer.Run run =
        peer.run(messages, concurrency, Work.STORE, TestMongo.shared().uri(database.getName()));
    for (String name : database.listCollectionNames().into(new ArrayList<>())) {
      if (name.equals(MARKS)) {
        database.getCollection(name).deleteMany(Filters.exists("old", false));
      } else {
        database.getCollection(name).drop();
      }
    }
    return run;
  }

  /** A listener with more slots than connections receives while its transactions run. */
  static void reportPostgres() throws IOException {
    heading();
    try (Peer mailroom = Peer.java("Mailroom", Contender.MAILROOM, QUICK_COMPILER);
        Peer spring = Peer.java("Spring, tuned", Contender.SPRING_TUNED, QUICK_COMPILER);
        Peer bare = Peer.java("A bare loop", Contender.BARE, QUICK_COMPILER)) {
      List<Peer> peers = List.of(mailroom, spring, bare);
      int pool = PostgresWork.POOL_SIZE;
      warm(peers, peer -> postgres(peer, peer == spring, POSTGRES_BACKLOG, 200));
      List<Row> rows = new ArrayList<>();
      rows.addAll(
          rows(
              "To PostgreSQL, concurrency " + pool,
              List.of(mailroom, spring),
              peer ->
                  postgres(peer, peer == spring, peer == spring ? 2000 : POSTGRES_BACKLOG, pool)));
      rows.addAll(
          rows(
              "To PostgreSQL, concurrency 200",
              peers,
              peer -> postgres(peer, peer == spring, POSTGRES_BACKLOG, 200)));
      report(3, rows);
    }
  }

  private static Peer.Run postgres(Peer peer, boolean isListener, int messages, int concurrency)
      throws IOException {
    String url = PostgresWork.newDatabase();
    Peer.Run run = peer.run(messages, concurrency, Work.POSTGRES, url);
    PostgresWork.checkAndEmpty(
        url, isListener ? PostgresWork.LISTENER_TABLES : PostgresWork.MAILROOM_TABLES, messages);
    return run;
  }

  /** On two busy cores a JVM compiles for minutes, and its compiler counts as its CPU. */
  private static void warm(List<Peer> peers, Turn turn) throws IOException {
    for (Peer peer : peers) {
      int runs = 1;
      while (turn.take(peer).compiling() > AT_REST && runs < MAX_WARM_UPS) {
        runs++;
      }
      System.err.printf("%s had %d runs to warm up%n", peer.name, runs);
    }
  }

  private static void heading() {
    System.out.println(
        "\n| Work | Consumer | Messages a second: median (range) | CPU for each, µs | Requests for 1,000 |\n|---|---|---|---|---|");
  }

  private static List<Row> rows(String work, List<Peer> peers, Turn turn) {
    return peers.stream().map(peer -> new Row(work, peer, turn)).toList();
  }

  private static void report(int count, List<Row> rows) throws IOException {
    Map<Row, List<Peer.Run>> runs = new LinkedHashMap<>();
    rows.forEach(row -> runs.put(row, new ArrayList<>()));
    List<Row> order = new ArrayList<>(rows);
    Random random = new Random(1);
    for (int run = 0; run < count; run++) {
      // In a fixed order, mongod's checkpoint of each minute keeps landing on the same row.
      Collections.shuffle(order, random);
      for (Row row : order) {
        runs.get(row).add(row.turn.take(row.peer));
      }
    }
    runs.forEach(
        (row, all) -> {
          double[] rates = sorted(all, Peer.Run::perSecond);
          System.out.printf(
              "| %s | %s | %,.0f (%,.0f to %,.0f) | %,.0f | %,.0f |%n",
              row.work,
              row.peer.name,
              rates[count / 2],
              rates[0],
              rates[count - 1],
              sorted(all, Peer.Run::cpuMicros)[count / 2],
              sorted(all, Peer.Run::requests)[count / 2]);
        });
  }

  private static double[] sorted(List<Peer.Run> runs, ToDoubleFunction<Peer.Run> figure) {
    return runs.stream().mapToDouble(figure).sorted().toArray();
  }
}
