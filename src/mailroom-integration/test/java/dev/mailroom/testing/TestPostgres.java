package dev.mailroom.testing;

import static dev.mailroom.testing.Eventually.eventually;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowable;
import static org.junit.jupiter.api.Assumptions.assumeFalse;

import java.io.File;
import java.io.IOException;
import java.lang.ProcessBuilder.Redirect;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.List;
import java.util.UUID;
import org.testcontainers.containers.GenericContainer;

/** A real PostgreSQL that a test can take down and bring back. */
public final class TestPostgres implements AutoCloseable {
  private static TestPostgres shared;

  private final GenericContainer<?> container;
  private final ProcessBuilder launcher;
  private final int port;
  private Process process;

  public TestPostgres() {
    if (Processes.useDocker()) {
      container =
          new GenericContainer<>("postgres:17")
              .withEnv("POSTGRES_HOST_AUTH_METHOD", "trust")
              .withExposedPorts(5432);
      container.start();
      port = container.getFirstMappedPort();
      launcher = null;
    } else {
      container = null;
      port = Processes.freePort();
      String data = newFolder().resolve("data").toString();
      Process init =
          Processes.start(
              launcher(
                  "initdb",
                  "-D",
                  data,
                  "-U",
                  "postgres",
                  "-A",
                  "trust",
                  "-E",
                  "UTF8",
                  "--no-locale",
                  "--no-sync"));
      assertThat(init.onExit().join().exitValue()).as("initdb's exit status").isZero();
      Processes.kill(init);
      launcher =
          launcher(
              "postgres", "-D", data, "-h", "127.0.0.1", "-p", "" + port, "-k", "", "-N", "200");
      process = Processes.start(launcher);
    }
    awaitReady(url("postgres"));
  }

  /** The server that all tests of a JVM share. */
  public static synchronized TestPostgres shared() {
    if (shared == null) {
      shared = new TestPostgres();
    }
    return shared;
  }

  /** The servers refuse to run as root, so their user needs a way into the folder. */
  private static Path newFolder() {
    Path folder = Processes.newDataFolder();
    folder.getParent().toFile().setExecutable(true, false);
    folder.toFile().setExecutable(true, false);
    folder.toFile().setWritable(true, false);
    return folder;
  }

  private ProcessBuilder launcher(String program, String... arguments) {
    ProcessBuilder builder = new ProcessBuilder(Processes.servers().resolve(program).toString());
    builder.command().addAll(List.of(arguments));
    File log = Path.of("target", program + "-" + port + ".log").toAbsolutePath().toFile();
    return builder
        .directory(new File("/"))
        .redirectErrorStream(true)
        .redirectOutput(Redirect.appendTo(log));
  }

  public int port() {
    return port;
  }

  private String url(String database) {
    return "jdbc:postgresql://127.0.0.1:%d/%s?user=postgres".formatted(port, database);
  }

  /** Returns the URL of a new, empty database. */
  public String newDatabase() {
    String name = "d" + UUID.randomUUID().toString().replace("-", "");
    execute(url("postgres"), "CREATE DATABASE " + name);
    return url(name);
  }

  /** Runs SQL on a connection of its own, and returns the first column of the result as text. */
  public static List<String> execute(String url, String sql) {
    try (Connection connection = DriverManager.getConnection(url);
        Statement statement = connection.createStatement()) {
      List<String> values = new ArrayList<>();
      if (statement.execute(sql)) {
        for (ResultSet row = statement.getResultSet(); row.next(); ) {
          values.add(row.getString(1));
        }
      }
      return values;
    } catch (SQLException e) {
      throw new IllegalStateException(e);
    }
  }

  /** A PgBouncer in transaction mode, and the URL that leads through it. */
  public record Pooler(Process process, String url) implements AutoCloseable {
    @Override
    public void close() {
      Processes.kill(process);
    }
  }

  /** Starts a pooler with this many connections to the database. */
  public Pooler behindPooler(String url, int connections) throws IOException {
    assumeFalse(Processes.useDocker(), "this test needs a native PgBouncer");
    int own = Processes.freePort();
    Path config = newFolder().resolve("pgbouncer.ini");
    Files.writeString(
        config,
        """
        [databases]
        * = host=127.0.0.1 port=%d user=postgres
        [pgbouncer]
        listen_addr = 127.0.0.1
        listen_port = %d
        unix_socket_dir =
        auth_type = any
        pool_mode = transaction
        server_round_robin = 1
        default_pool_size = %d
        """
            .formatted(port, own, connections));
    Pooler pooler =
        new Pooler(
            Processes.start(launcher("pgbouncer", config.toString())),
            url.replace(":" + port, ":" + own));
    awaitReady(pooler.url);
    return pooler;
  }

  /**
   * Stops the server without a checkpoint, as a crash would; under Docker, freezes the container.
   */
  public void takeDown() throws IOException, InterruptedException {
    if (container == null) {
      Processes.signal(process, "QUIT");
      process.waitFor();
      Processes.kill(process);
    } else {
      container.getDockerClient().pauseContainerCmd(container.getContainerId()).exec();
    }
  }

  /** Sends SIGKILL to the server and to each of its child processes. It needs a native server. */
  public void kill() throws IOException, InterruptedException {
    // A paused server cannot start new children.
    Processes.signal(process, "STOP");
    process.descendants().forEach(ProcessHandle::destroyForcibly);
    Processes.kill(process);
    // The next server refuses to start while a dying child still holds the shared memory.
    Thread.sleep(500);
  }

  public void bringBack() {
    if (container == null) {
      process = Processes.start(launcher);
    } else {
      container.getDockerClient().unpauseContainerCmd(container.getContainerId()).exec();
    }
    awaitReady(url("postgres"));
  }

  private static void awaitReady(String url) {
    eventually(() -> assertThat(catchThrowable(() -> execute(url, "SELECT 1"))).isNull());
  }

  @Override
  public void close() throws IOException, InterruptedException {
    if (container == null) {
      takeDown();
    } else {
      container.stop();
    }
  }
}
