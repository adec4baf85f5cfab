package dev.mailroom.lambda;

import static dev.mailroom.testing.Eventually.inTheEnd;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.nio.file.StandardOpenOption.CREATE;
import static java.nio.file.StandardOpenOption.WRITE;
import static org.assertj.core.api.Assertions.assertThat;

import com.amazonaws.services.lambda.runtime.api.client.AWSLambda;
import com.fasterxml.jackson.databind.JsonNode;
import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpServer;
import dev.mailroom.internal.Json;
import dev.mailroom.testing.Program;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.channels.FileChannel;
import java.nio.file.FileSystem;
import java.nio.file.FileSystems;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.stream.Stream;

/**
 * One execution environment: AWS's runtime interface client, the unpacked jar, and a loopback API.
 */
public final class LambdaRuntime implements AutoCloseable {
  static final Path JAR = Path.of("target", "mailroom-lambda.jar").toAbsolutePath();
  private static final Path TASK_ROOT = unpack();

  public final Program program;
  private final AtomicBoolean polling = new AtomicBoolean();
  private final HttpServer api;
  private final ExecutorService threads = Executors.newCachedThreadPool();
  private final BlockingQueue<String> events = new LinkedBlockingQueue<>();
  private final BlockingQueue<String> answers = new LinkedBlockingQueue<>();

  public LambdaRuntime(Path folder, String handler, Map<String, String> variables)
      throws IOException {
    api = HttpServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 0);
    api.createContext("/2018-06-01/runtime/", this::serve);
    api.setExecutor(threads);
    api.start();
    Map<String, String> all = new HashMap<>(variables);
    all.put("AWS_LAMBDA_RUNTIME_API", "127.0.0.1:" + api.getAddress().getPort());
    all.put("AWS_LAMBDA_FUNCTION_NAME", "under-test");
    all.put("LAMBDA_TASK_ROOT", TASK_ROOT.toString());
    List<String> classPath = new ArrayList<>(List.of(TASK_ROOT.toString()));
    // A nested class is a handler that a test or the benchmark has written.
    boolean ownHandler = handler.contains("$");
    Stream.of(System.getProperty("java.class.path").split(":", 0))
        .filter(
            entry ->
                entry.contains("aws-lambda-java-")
                    || (ownHandler && entry.endsWith("test-classes")))
        .forEach(entry -> classPath.add(Path.of(entry).toAbsolutePath().toString()));
    program = start(folder, all, classPath, handler);
  }

  /**
   * Every client unpacks its native library to the same path, so two must not start at once. The
   * file's lock keeps out the other JVMs that run tests.
   */
  private Program start(
      Path folder, Map<String, String> variables, List<String> classPath, String handler)
      throws IOException {
    synchronized (LambdaRuntime.class) {
      try (FileChannel file = FileChannel.open(JAR.resolveSibling("lambda.lock"), CREATE, WRITE)) {
        file.lock();
        Program program =
            new Program(
                folder,
                variables,
                List.of(
                    "--add-opens=java.base/java.util=ALL-UNNAMED",
                    "-cp",
                    String.join(":", classPath),
                    AWSLambda.class.getName(),
                    handler));
        inTheEnd(() -> assertThat(polling.get() || !program.isAlive()).isTrue());
        assertThat(polling).as("the function said: %s%s", program.out(), program.err()).isTrue();
        return program;
      }
    }
  }

  /** The handler's answer, or the error that the runtime reports. */
  public JsonNode invoke(String event) throws InterruptedException, IOException {
    events.add(event);
    String answer = answers.poll(1, TimeUnit.MINUTES);
    assertThat(answer)
        .as("an answer; the function said: %s%s", program.out(), program.err())
        .isNotNull();
    return Json.mapper().readTree(answer);
  }

  private void serve(HttpExchange exchange) throws IOException {
    try (exchange) {
      if (exchange.getRequestURI().getPath().endsWith("/next")) {
        polling.set(true);
        byte[] event = events.take().getBytes(UTF_8);
        exchange
            .getResponseHeaders()
            .add("Lambda-Runtime-Aws-Request-Id", UUID.randomUUID().toString());
        exchange
            .getResponseHeaders()
            .add("Lambda-Runtime-Deadline-Ms", "" + Instant.now().plusSeconds(60).toEpochMilli());
        // The client's native code crashes without this one.
        exchange.getResponseHeaders().add("Content-Type", "application/json");
        exchange.sendResponseHeaders(200, event.length);
        exchange.getResponseBody().write(event);
      } else {
        answers.add(new String(exchange.getRequestBody().readAllBytes(), UTF_8));
        exchange.sendResponseHeaders(202, -1);
      }
    } catch (InterruptedException closing) {
      Thread.currentThread().interrupt();
    }
  }

  @Override
  public void close() {
    program.close();
    threads.shutdownNow();
    api.stop(0);
  }

  private static Path unpack() {
    try (FileSystem jar = FileSystems.newFileSystem(JAR);
        Stream<Path> entries = Files.walk(jar.getPath("/"))) {
      Path root = Files.createTempDirectory(JAR.getParent(), "task");
      for (Path entry : entries.skip(1).toList()) {
        Files.copy(entry, root.resolve(entry.toString().substring(1)));
      }
      return root;
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
