package dev.mailroom.bench;

import static dev.mailroom.testing.Eventually.inTheEnd;
import static org.assertj.core.api.Assertions.assertThat;

import com.mongodb.client.MongoDatabase;
import com.mongodb.client.model.Filters;
import dev.mailroom.testing.HttpProxy;
import dev.mailroom.testing.Processes;
import dev.mailroom.testing.Program;
import dev.mailroom.testing.TestMongo;
import dev.mailroom.testing.TestQueue;
import dev.mailroom.testing.TestSqs;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.bson.Document;

/** One {@code mailroom run} with many route workers. It reads the process's figures from /proc. */
final class WorkersBenchmark {
  private static final int WORKERS = 100;
  private static final int BACKLOG_OF_EACH = 200;
  private static final int IDLE_SECONDS = 12;

  private WorkersBenchmark() {}

  static void report() throws Exception {
    System.out.println(
        "\n| JVM flags | Idle threads | Idle MongoDB operations a second | Topics with a relay | Peak threads | Peak resident memory, MB | Messages a second |\n|---|---|---|---|---|---|---|");
    report(List.of("-Xmx160m", "-XX:+UseSerialGC", SqsBenchmark.QUICK_COMPILER));
    report(List.of());
  }

  private static void report(List<String> flags) throws Exception {
    List<TestQueue> queues = Stream.generate(TestQueue::standard).limit(WORKERS).toList();
    MongoDatabase database = TestMongo.shared().newDatabase();
    ProcessBuilder builder =
        new ProcessBuilder(
            Peer.javaCommand(
                flags, "-jar", Path.of("target/mailroom.jar").toAbsolutePath().toString(), "run"));
    Path folder = Replicas.newFolder(config(queues, database));
    Path log = folder.resolve("log.txt");
    builder.directory(folder.toFile()).redirectErrorStream(true).redirectOutput(log.toFile());
    Program.reachOnlyTestServers(builder.environment());
    CompletableFuture<Void> backlogIsSent = new CompletableFuture<>();
    try (HttpProxy proxy = new HttpProxy(TestSqs.ENDPOINT, Benchmark.ADDED_DELAY)) {
      builder.environment().put("AWS_ENDPOINT_URL", proxy.endpoint().toString());
      Process process = Processes.start(builder);
      inTheEnd(() -> assertThat(log).content().contains("running"));
      Thread.sleep(3000);
      long before = operations();
      Thread.sleep(IDLE_SECONDS * 1000L);
      // One of the operations is the request for their number.
      double idleOperations = (operations() - before - 1.0) / IDLE_SECONDS;
      long idleThreads = status(process, "Threads");
      long relays =
          database.getCollection("mailroom_notes").countDocuments(Filters.regex("_id", "^relay:"));

      proxy.observe(
          (action, request) -> {
            if (action.equals("ReceiveMessage")) {
              backlogIsSent.join();
            }
          });
      queues.forEach(
          queue ->
              queue.send(IntStream.range(0, BACKLOG_OF_EACH).mapToObj(Work.STORE::body).toList()));
      backlogIsSent.complete(null);
      long start = System.nanoTime();
      long peakThreads = 0;
      while (database.getCollection("mailroom_marks").estimatedDocumentCount()
          < WORKERS * BACKLOG_OF_EACH) {
        peakThreads = Math.max(peakThreads, status(process, "Threads"));
        Thread.sleep(200);
      }
      System.out.printf(
          "| %s | %d | %.1f | %d | %,d | %d | %,.0f |%n",
          flags.isEmpty() ? "None" : "`" + String.join(" ", flags) + "`",
          idleThreads,
          idleOperations,
          relays,
          peakThreads,
          status(process, "VmHWM") / 1024,
          WORKERS * BACKLOG_OF_EACH * 1e9 / (System.nanoTime() - start));
      Processes.kill(process);
    }
  }

  private static String config(List<TestQueue> queues, MongoDatabase database) {
    StringBuilder topics = new StringBuilder("topics:\n");
    StringBuilder workers = new StringBuilder("workers:\n");
    for (int i = 0; i < queues.size(); i++) {
      topics.append("  t%d: {sqs: %s}\n".formatted(i, queues.get(i).name()));
      workers.append("  w%d: {from: t%d, routes: [{target: x}]}\n".formatted(i, i));
    }
    return "store: {mongodb: '%s'}\n%s%s"
        .formatted(TestMongo.shared().uri(database.getName()), topics, workers);
  }

  private static long operations() {
    Document counts =
        TestMongo.shared().admin(new Document("serverStatus", 1)).get("opcounters", Document.class);
    return counts.values().stream().mapToLong(count -> ((Number) count).longValue()).sum();
  }

  private static long status(Process process, String name) throws IOException {
    return Files.readAllLines(Path.of("/proc", "" + process.pid(), "status")).stream()
        .filter(line -> line.startsWith(name + ":"))
        .mapToLong(line -> Long.parseLong(line.replaceAll("\\D", "")))
        .findFirst()
        .orElseThrow();
  }
}
