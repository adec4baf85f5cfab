package dev.mailroom.bench;

import static dev.mailroom.testing.Eventually.eventually;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.mailroom.internal.Json;
import dev.mailroom.testing.HttpProxy;
import dev.mailroom.testing.Processes;
import dev.mailroom.testing.Program;
import dev.mailroom.testing.TestQueue;
import dev.mailroom.testing.TestSqs;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.Writer;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** A contender's process, as the benchmark drives it. */
final class Peer implements AutoCloseable {
  /** One run: how fast, at what CPU for each message, and in how many requests for 1,000. */
  record Run(
      double perSecond, double cpuMicros, double requests, double compiling, double seconds) {}

  final String name;
  private final HttpProxy proxy = new HttpProxy(TestSqs.ENDPOINT, Benchmark.ADDED_DELAY);
  private final Process process;
  private final BufferedReader answers;
  private final Writer jobs;

  private Peer(String name, List<String> command) {
    this.name = name;
    ProcessBuilder builder =
        new ProcessBuilder(command).redirectError(ProcessBuilder.Redirect.INHERIT);
    Program.reachOnlyTestServers(builder.environment());
    builder.environment().put("AWS_ENDPOINT_URL", proxy.endpoint().toString());
    process = Processes.start(builder);
    answers = process.inputReader(UTF_8);
    jobs = process.outputWriter(UTF_8);
  }

  static Peer java(String name, Contender contender, String... flags) {
    List<String> all =
        new ArrayList<>(
            List.of("-Xms1g", "-Xmx1g", "-Dorg.slf4j.simpleLogger.defaultLogLevel=error"));
    all.addAll(List.of(flags));
    String classPath = System.getProperty("java.class.path");
    return new Peer(
        name, javaCommand(all, "-cp", classPath, Contender.class.getName(), contender.name()));
  }

  /** Returns the command for a JVM with these flags and the one in BENCH_JVM_FLAG. */
  static List<String> javaCommand(List<String> flags, String... arguments) {
    List<String> command = new ArrayList<>(flags);
    command.add(0, Path.of(System.getProperty("java.home"), "bin", "java").toString());
    Stream.ofNullable(System.getenv("BENCH_JVM_FLAG")).forEach(command::add);
    command.addAll(List.of(arguments));
    return command;
  }

  static Peer node(String name, String style) {
    return new Peer(
        name, List.of("node", "src/mailroom-integration/test/resources/node/sqs-peer.js", style));
  }

  Run run(int messages, int concurrency, Work work) throws IOException {
    return run(messages, concurrency, work, "");
  }

  Run run(int messages, int concurrency, Work work, String databaseUrl) throws IOException {
    TestQueue queue = TestQueue.standard();
    if (messages % 100 != 0) {
      throw new IllegalArgumentException("a backlog is sent in hundreds");
    }
    IntStream.range(0, messages / 100)
        .parallel()
        .forEach(
            part ->
                queue.send(
                    IntStream.range(part * 100, part * 100 + 100).mapToObj(work::body).toList()));
    int before = proxy.requests();
    String url = queue.url().replaceFirst("^http://[^/]+", proxy.endpoint().toString());
    Meter.Result result =
        Json.mapper()
            .readValue(
                ask(
                    Json.text(
                        Json.mapper(), new Job(url, messages, concurrency, work, databaseUrl))),
                Meter.Result.class);
    eventually(() -> assertThat(queue.size()).as("what %s left", name).isZero());
    double requests = (proxy.requests() - before) * 1000.0 / messages;
    ask("stop");

    return new Run(
        result.perSecond(), result.cpuMicros(), requests, result.compiling(), result.seconds());
  }

  private String ask(String line) throws IOException {
    jobs.append(line).append('\n').flush();
    return Objects.requireNonNull(answers.readLine(), name + " has ended");
  }

  @Override
  public void close() throws IOException {
    Processes.kill(process);
    proxy.close();
  }
}
