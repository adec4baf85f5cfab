package dev.mailroom.cli;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.mailroom.config.ConfigException;
import dev.mailroom.config.internal.Config;
import dev.mailroom.config.internal.Wiring;
import dev.mailroom.operations.internal.Progress;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.io.PrintWriter;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.ParameterException;
import picocli.CommandLine.Spec;

/** Gives a command its output streams and the config file that {@code --config} names. */
abstract class Subcommand {
  private static final int STOP_SECONDS = 10;

  @Spec CommandSpec spec;

  PrintWriter out() {
    return spec.commandLine().getOut();
  }

  PrintWriter err() {
    return spec.commandLine().getErr();
  }

  /** Returns an error that prints the message and the usage, and exits with status 2. */
  ParameterException usageError(String message) {
    return new ParameterException(spec.commandLine(), message);
  }

  void checkLimit(int limit) {
    if (limit < 1) {
      throw usageError("--limit takes 1 or more");
    }
  }

  /**
   * Runs a long operation, and prints lines such as "deleted 500 so far". Ctrl-C stops it after the
   * current page, and lets it print its result so far.
   *
   * @throws CommandFailed afterwards, if it could not search everything
   */
  void withProgress(String verb, Consumer<Progress> operation) {
    List<String> gaps = track(verb, operation).gaps();
    if (!gaps.isEmpty()) {
      throw new CommandFailed(String.join("\n", gaps));
    }
  }

  /** Works as {@link #withProgress} does, but does not throw for what it could not search. */
  Progress track(String verb, Consumer<Progress> operation) {
    Progress progress = new Progress(new ProgressPrinter(err(), verb));
    CountDownLatch ended = new CountDownLatch(1);
    Runtime.getRuntime().addShutdownHook(new Thread(() -> stop(progress, ended), "mailroom-stop"));
    try {
      operation.accept(progress);
      if (progress.isStopped()) {
        err().println("stopped early, so this covers only what it had looked at");
      }
    } finally {
      ended.countDown();
    }
    return progress;
  }

  private static void stop(Progress progress, CountDownLatch ended) {
    progress.stop();
    try {
      ended.await(STOP_SECONDS, TimeUnit.SECONDS);
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    }
  }

  /** Asks a question, and ends the command with the given words unless the answer is yes. */
  void confirm(String question, String otherwise) throws IOException {
    err().printf("%s [y/N] ", question).flush();
    String answer = new BufferedReader(new InputStreamReader(System.in, UTF_8)).readLine();
    if (answer == null || !answer.strip().matches("(?i)y|yes")) {
      throw new CommandFailed(otherwise + "; answer y, or pass --yes");
    }
  }

  Path configFile() {
    return ((Main) spec.root().userObject()).configFile;
  }

  Config config() {
    return Config.read(configFile(), System.getenv());
  }

  /** Wires the real store and queues. It refuses if the user has asked for local ones. */
  Wiring connect(Config config) {
    if (Wiring.isLocal()) {
      throw new ConfigException(
          "MAILROOM_LOCAL is set, and this command works only on the real store and queues; unset it");
    }
    return Wiring.of(config);
  }
}
