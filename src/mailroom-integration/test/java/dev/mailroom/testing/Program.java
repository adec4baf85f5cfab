package dev.mailroom.testing;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.mailroom.cli.Main;
import java.io.IOException;
import java.io.OutputStream;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** A JVM of its own that runs the built jar, with AWS settings that reach only the test servers. */
public final class Program implements AutoCloseable {
  private static final Path TARGET = Path.of("target").toAbsolutePath();

  private final Process process;
  private final Path out;
  private final Path err;

  /** Runs {@code java} with these arguments. */
  public Program(Path folder, Map<String, String> variables, List<String> arguments) {
    this(javaCommand(arguments), folder, variables);
  }

  /** Runs a script of src/mailroom-integration/test/resources/node. */
  public static Program node(Path folder, String script, String... arguments) {
    List<String> command =
        new ArrayList<>(
            List.of(
                "node",
                TARGET
                    .resolveSibling("src/mailroom-integration/test/resources/node")
                    .resolve(script)
                    .toString()));
    command.addAll(List.of(arguments));
    return new Program(command, folder, Map.of());
  }

  private static List<String> javaCommand(List<String> arguments) {
    List<String> command = new ArrayList<>();
    command.add(Path.of(System.getProperty("java.home"), "bin", "java").toString());
    // These live for seconds, on few cores.
    command.addAll(List.of("-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC"));
    command.addAll(arguments);
    return command;
  }

  private Program(List<String> command, Path folder, Map<String, String> variables) {
    try {
      out = Files.createTempFile(folder, "out", ".txt");
      err = Files.createTempFile(folder, "err", ".txt");
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    ProcessBuilder builder =
        new ProcessBuilder(command)
            .directory(folder.toFile())
            .redirectOutput(out.toFile())
            .redirectError(err.toFile());
    reachOnlyTestServers(builder.environment());
    builder.environment().putAll(variables);
    process = Processes.start(builder);
  }

  public static void reachOnlyTestServers(Map<String, String> environment) {
    environment
        .keySet()
        .removeIf(name -> name.matches("AWS_.*|MONGODB_URI|MAILROOM_.*|.*JAVA.*OPTIONS"));
    environment.putAll(
        Map.of(
            "AWS_ENDPOINT_URL", TestSqs.ENDPOINT.toString(),
            "AWS_REGION", "eu-west-1",
            "AWS_ACCESS_KEY_ID", "test",
            "AWS_SECRET_ACCESS_KEY", "test",
            "AWS_EC2_METADATA_DISABLED", "true"));
  }

  public static Program mailroom(Path folder, Map<String, String> variables, String... arguments) {
    return java(
        folder, variables, List.of("-jar", TARGET.resolve("mailroom.jar").toString()), arguments);
  }

  /** Runs a test class that uses Mailroom as a library. */
  public static Program main(
      Path folder, Map<String, String> variables, Class<?> main, String... arguments) {
    String classPath =
        Stream.of(System.getProperty("java.class.path").split(":", 0))
            .filter(entry -> entry.endsWith("-classes") || entry.endsWith("-tests.jar"))
            .map(entry -> Path.of(entry).toAbsolutePath().toString())
            .collect(Collectors.joining(":", TARGET.resolve("mailroom.jar") + ":", ""));
    return java(folder, variables, List.of("-cp", classPath, main.getName()), arguments);
  }

  /** Runs a command with the test classes on the class path. */
  public static Program withClasses(
      Path folder, Map<String, String> variables, String... arguments) {
    return main(folder, variables, Main.class, arguments);
  }

  private static Program java(
      Path folder, Map<String, String> variables, List<String> start, String... rest) {
    List<String> arguments = new ArrayList<>();
    arguments.add("-XX:SharedArchiveFile=" + ClassArchive.of(TARGET.resolve("mailroom.jar")));
    arguments.addAll(start);
    arguments.addAll(List.of(rest));
    return new Program(folder, variables, arguments);
  }

  public Program type(String input) throws IOException {
    try (OutputStream in = process.getOutputStream()) {
      in.write(input.getBytes(UTF_8));
    }
    return this;
  }

  /** Waits for the end, and checks the exit status. */
  public Program exitsWith(int status) throws InterruptedException {
    boolean ended = process.waitFor(4, TimeUnit.MINUTES);
    close();
    assertThat(ended).as("ended by itself: %s", err()).isTrue();
    assertThat(process.exitValue()).as("exit status; it said: %s", err()).isEqualTo(status);
    return this;
  }

  public boolean isAlive() {
    return process.isAlive();
  }

  /** Waits for the end, whatever the exit status. */
  public void awaitEnd() throws InterruptedException {
    assertThat(process.waitFor(1, TimeUnit.MINUTES)).as("ended by itself: %s", err()).isTrue();
    close();
  }

  /** Sends a signal by its name, unless the process has ended. */
  public void signal(String name) throws IOException, InterruptedException {
    Processes.signal(process, name);
  }

  /** Sends SIGTERM. */
  public Program terminate() {
    process.destroy();
    return this;
  }

  public String out() {
    return read(out);
  }

  public String err() {
    return read(err);
  }

  /** Sends SIGKILL. */
  @Override
  public void close() {
    Processes.kill(process);
  }

  private static String read(Path file) {
    try {
      return new String(Files.readAllBytes(file), UTF_8);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
