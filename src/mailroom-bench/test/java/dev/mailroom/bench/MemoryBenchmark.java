package dev.mailroom.bench;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import com.mongodb.client.MongoDatabase;
import dev.mailroom.testing.Program;
import dev.mailroom.testing.TestMongo;
import dev.mailroom.testing.TestQueue;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import java.util.regex.Pattern;
import java.util.stream.IntStream;

/**
 * {@code run} in a heap of 256 MB, from SQS into MongoDB. It reads the heap's size from the GC's
 * log.
 */
final class MemoryBenchmark {
  private static final Pattern AFTER_GC = Pattern.compile("->(\\d+)M");

  private MemoryBenchmark() {}

  static void report() throws Exception {
    System.out.println(
        "\n| Backlog | Seconds | Least heap after a collection in each quarter of the run, MB | Most, MB |\n|---|---|---|---|");
    drain("400 messages of 1 MiB", 400, "x".repeat(1_048_576 - 30));
    drain("200,000 small messages", 200_000, "x");
  }

  private static void drain(String name, int messages, String text) throws Exception {
    TestQueue queue = TestQueue.standard();
    int batch = text.length() > 1000 ? 1 : 10;
    IntStream.range(0, messages / batch)
        .parallel()
        .forEach(
            part ->
                queue.send(
                    IntStream.range(part * batch, (part + 1) * batch)
                        .mapToObj(
                            n -> "{\"n\":" + n / batch / batch + ",\"text\":\"" + text + "\"}")
                        .toList()));
    MongoDatabase database = TestMongo.shared().newDatabase();
    Path folder = Files.createTempDirectory(Path.of("target").toAbsolutePath(), "memory");
    Files.writeString(
        folder.resolve("mailroom.yaml"),
        "store: {mongodb: '%s'}\ntopics: {t: {sqs: %s}}\nworkers: {w: {from: t, routes: [{target: x, docIdField: n}]}}"
            .formatted(TestMongo.shared().uri(database.getName()), queue.name()));
    long start = System.nanoTime();
    try (Program run =
        new Program(
            folder,
            Map.of(),
            List.of(
                "-Xmx256m",
                "-Xlog:gc:file=gc.log",
                "-jar",
                folder.resolveSibling("mailroom.jar").toString(),
                "run",
                "--drain"))) {
      while (run.isAlive()) {
        Thread.sleep(500);
      }
      run.exitsWith(0);
    }
    assertThat(database.getCollection("mailroom_marks").countDocuments()).isEqualTo(messages);
    List<Integer> sizes =
        AFTER_GC
            .matcher(Files.readString(folder.resolve("gc.log")))
            .results()
            .map(size -> Integer.parseInt(size.group(1)))
            .toList();
    System.out.printf(
        "| %s | %d | %s | %d |%n",
        name,
        TimeUnit.NANOSECONDS.toSeconds(System.nanoTime() - start),
        IntStream.range(0, 4)
            .mapToObj(
                quarter ->
                    ""
                        + Collections.min(
                            sizes.subList(
                                sizes.size() * quarter / 4, sizes.size() * (quarter + 1) / 4)))
            .collect(joining(", ")),
        Collections.max(sizes));
  }
}
