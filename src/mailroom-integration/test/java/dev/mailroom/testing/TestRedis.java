package dev.mailroom.testing;

import static dev.mailroom.testing.Eventually.eventually;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowable;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import java.io.IOException;
import java.lang.ProcessBuilder.Redirect;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.UUID;
import org.testcontainers.containers.GenericContainer;
import redis.clients.jedis.Jedis;
import redis.clients.jedis.RedisClient;

/**
 * A real redis-server. A durable one syncs every write, so a test can kill it and bring it back.
 */
public final class TestRedis implements AutoCloseable {
  private static TestRedis shared;

  private final GenericContainer<?> container;
  private final ProcessBuilder launcher;
  private final int port;
  private final RedisClient client;
  private Process process;

  /** Further options for redis-server need a native one, so under Docker they skip the test. */
  public TestRedis(boolean durable, String... options) {
    this(System.getProperty("redis", "redis-server"), durable, options);
  }

  /** Another of the servers that {@code scripts/test -Dfull} installs. */
  public static TestRedis of(String program) {
    return new TestRedis(program, false, "--databases", "1");
  }

  private TestRedis(String program, boolean durable, String... options) {
    if (Processes.useDocker()) {
      assumeTrue(options.length == 0, "this test needs a native redis-server");
      container = new GenericContainer<>("redis:7").withExposedPorts(6379);
      container.start();
      port = container.getFirstMappedPort();
      launcher = null;
    } else {
      container = null;
      port = Processes.freePort();
      Path data = Processes.newDataFolder();
      launcher =
          new ProcessBuilder(
                  Processes.servers().resolve(program).toString(),
                  "--bind",
                  "127.0.0.1",
                  "--port",
                  "" + port,
                  "--dir",
                  data.toString(),
                  "--save",
                  "",
                  "--appendonly",
                  durable ? "yes" : "no",
                  "--appendfsync",
                  "always",
                  "--ignore-warnings",
                  "ARM64-COW-BUG")
              .redirectErrorStream(true)
              .redirectOutput(
                  Redirect.appendTo(Path.of("target", "redis-" + port + ".log").toFile()));
      launcher.command().addAll(List.of(options));
      process = Processes.start(launcher);
    }
    client = RedisClient.create("127.0.0.1", port);
    awaitReady();
  }

  /** The server that all tests of a JVM share. It keeps nothing on disk. */
  public static synchronized TestRedis shared() {
    if (shared == null) {
      shared = new TestRedis(false);
    }
    return shared;
  }

  public static String newStream() {
    return UUID.randomUUID() + ":stream";
  }

  /** A connection for the commands of an administrator. */
  public Jedis admin() {
    return new Jedis("127.0.0.1", port);
  }

  public RedisClient client() {
    return client;
  }

  public int port() {
    return port;
  }

  public String url() {
    return "redis://127.0.0.1:" + port;
  }

  /** Runs redis-cli. */
  public void cli(String... arguments) throws IOException, InterruptedException {
    List<String> command =
        new ArrayList<>(
            container == null
                ? List.of(
                    Processes.servers().resolve("redis-cli").toString(),
                    "-h",
                    "127.0.0.1",
                    "-p",
                    "" + port)
                : List.of("redis-cli"));
    command.addAll(List.of(arguments));
    int status =
        container == null
            ? new ProcessBuilder(command).redirectOutput(Redirect.DISCARD).start().waitFor()
            : container.execInContainer(command.toArray(String[]::new)).getExitCode();
    assertThat(status).isZero();
  }

  /** Kills the process; under Docker, freezes the container. */
  public void takeDown() {
    if (container == null) {
      Processes.kill(process);
    } else {
      container.getDockerClient().pauseContainerCmd(container.getContainerId()).exec();
    }
  }

  public void bringBack() {
    if (container == null) {
      process = Processes.start(launcher);
    } else {
      container.getDockerClient().unpauseContainerCmd(container.getContainerId()).exec();
    }
    awaitReady();
  }

  private void awaitReady() {
    eventually(() -> assertThat(catchThrowable(client::dbSize)).isNull());
  }

  @Override
  public void close() {
    client.close();
    if (container == null) {
      takeDown();
    } else {
      container.stop();
    }
  }
}
