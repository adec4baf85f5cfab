package dev.mailroom.testing;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;

/** Starts child processes, and sees to it that none outlives the test run. */
public final class Processes {
  private static final String SERVERS = System.getenv("MAILROOM_SERVERS");
  private static final Set<Process> RUNNING = ConcurrentHashMap.newKeySet();

  static {
    Runtime.getRuntime().addShutdownHook(new Thread(() -> RUNNING.forEach(Processes::kill)));
  }

  private Processes() {}

  public static boolean useDocker() {
    return "docker".equals(SERVERS);
  }

  /** The folder where scripts/test has put a launcher for each server. */
  public static Path servers() {
    if (SERVERS == null) {
      throw new IllegalStateException("this test needs real servers; run it with scripts/test");
    }
    return Path.of(SERVERS);
  }

  /** A new folder for a server's files, which scripts/test removes. */
  public static Path newDataFolder() {
    try {
      return Files.createTempDirectory(Path.of(System.getenv("MAILROOM_DATA")), "server");
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  public static Process start(ProcessBuilder builder) {
    try {
      Process process = builder.start();
      RUNNING.add(process);
      if (SERVERS != null && !useDocker()) {
        Files.writeString(pidFile(process), "");
      }
      return process;
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  /** Sends SIGKILL and waits for the end. */
  public static void kill(Process process) {
    process.destroyForcibly().onExit().join();
    if (RUNNING.remove(process) && SERVERS != null && !useDocker()) {
      pidFile(process).toFile().delete();
    }
  }

  /** Sends a signal by its name, unless the process has ended. */
  static void signal(Process process, String name) throws IOException, InterruptedException {
    if (process.isAlive()) {
      new ProcessBuilder("sh", "-c", "kill -s $0 $1", name, "" + process.pid()).start().waitFor();
    }
  }

  public static int freePort() {
    try (ServerSocket socket = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
      return socket.getLocalPort();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  private static Path pidFile(Process process) {
    return servers().resolve(process.pid() + ".pid");
  }
}
