package dev.mailroom.bench;

import static dev.mailroom.testing.Eventually.inTheEnd;
import static org.assertj.core.api.Assertions.assertThat;

import dev.mailroom.testing.HttpProxy;
import dev.mailroom.testing.Program;
import dev.mailroom.testing.TestQueue;
import dev.mailroom.testing.TestSqs;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.IntFunction;
import java.util.regex.Pattern;
import java.util.stream.IntStream;

/**
 * Processes of {@code mailroom run} on one config, each behind its own proxy. The proxies count
 * what the replicas acknowledge and send, and hold their receives back while a backlog is being
 * sent.
 */
final class Replicas implements AutoCloseable {
  private static final Pattern ENTRY = Pattern.compile("\"Id\":");

  private final List<Program> programs = new ArrayList<>();
  private final List<HttpProxy> proxies = new ArrayList<>();
  private final List<AtomicInteger> sent = new ArrayList<>();
  private final AtomicInteger acknowledged = new AtomicInteger();
  private volatile CompletableFuture<Void> backlogIsSent = CompletableFuture.completedFuture(null);

  /** Starts the replicas, with further variables, and waits until they run. */
  Replicas(int count, String config, Map<String, String> variables) throws IOException {
    Path folder = newFolder(config);
    for (int i = 0; i < count; i++) {
      Map<String, String> own = new HashMap<>(variables);
      own.put("AWS_ENDPOINT_URL_SQS", newProxy().endpoint().toString());
      Program program = Program.withClasses(folder, own, "run");
      programs.add(program);
      inTheEnd(() -> assertThat(program.err()).contains("running"));
    }
  }

  /** Returns a folder that holds only this config file. */
  static Path newFolder(String config) throws IOException {
    Path folder = Files.createTempDirectory(Path.of("target").toAbsolutePath(), "bench");
    Files.writeString(folder.resolve("mailroom.yaml"), config);
    return folder;
  }

  private HttpProxy newProxy() {
    HttpProxy proxy = new HttpProxy(TestSqs.ENDPOINT, Benchmark.ADDED_DELAY);
    AtomicInteger own = new AtomicInteger();
    proxy.observe(
        (action, request) -> {
          switch (action) {
            case "ReceiveMessage" -> backlogIsSent.join();
            case "DeleteMessageBatch" -> acknowledged.addAndGet(entries(request));
            case "SendMessageBatch" -> own.addAndGet(entries(request));
            default -> {}
          }
        });
    proxies.add(proxy);
    sent.add(own);
    return proxy;
  }

  private static int entries(String request) {
    return (int) ENTRY.matcher(request).results().count();
  }

  /**
   * Sends a backlog, and returns when all of it is acknowledged.
   *
   * @return the messages a second, between a tenth of them and nine tenths
   */
  double drain(TestQueue queue, int messages, IntFunction<String> body)
      throws InterruptedException {
    int before = acknowledged.get();
    backlogIsSent = new CompletableFuture<>();
    queue.send(IntStream.range(0, messages).mapToObj(body).toList());
    backlogIsSent.complete(null);
    int first = awaitAcknowledged(before + messages / 10);
    long start = System.nanoTime();
    int last = awaitAcknowledged(before + messages * 9 / 10);
    double perSecond = (last - first) * 1e9 / (System.nanoTime() - start);
    awaitAcknowledged(before + messages);
    return perSecond;
  }

  private int awaitAcknowledged(int count) throws InterruptedException {
    long deadline = System.nanoTime() + TimeUnit.MINUTES.toNanos(5);
    while (acknowledged.get() < count) {
      if (System.nanoTime() > deadline || !programs.stream().allMatch(Program::isAlive)) {
        throw new IllegalStateException(
            "the replicas are stuck: " + programs.stream().map(Program::err).toList());
      }
      Thread.sleep(5);
    }
    return acknowledged.get();
  }

  /** Returns how many messages each replica has sent so far. */
  List<Integer> sent() {
    return sent.stream().map(AtomicInteger::get).toList();
  }

  @Override
  public void close() throws IOException {
    programs.forEach(Program::close);
    for (HttpProxy proxy : proxies) {
      proxy.close();
    }
    programs.stream()
        .flatMap(one -> one.err().lines())
        .filter(line -> line.matches(".*(WARN|ERROR).*"))
        .forEach(System.err::println);
  }
}
