package dev.mailroom.chaos;

import dev.mailroom.chaos.Plan.Extra;
import dev.mailroom.lambda.LambdaRuntime;
import dev.mailroom.lambda.PipelineHandler;
import dev.mailroom.testing.Program;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.atomic.AtomicInteger;

/** Keeps a trial's two processes running, as an orchestrator would. */
final class Replicas implements AutoCloseable {
  static final int COUNT = 2;

  private final Replica[] replicas = new Replica[COUNT];
  private final AtomicInteger doneByLambda = new AtomicInteger();
  private final ConfigFile config;
  private final Path folder;
  private final Map<String, String> variables;
  private int release;

  /** The feeder is the event source of a Lambda function, and null for a poller. */
  private static final class Replica {
    final Program program;
    final Thread feeder;
    private boolean isReady;

    Replica(Program program, Thread feeder) {
      this.program = program;
      this.feeder = feeder;
    }

    boolean isReady() {
      isReady = isReady || feeder != null || program.err().contains("running tally");
      return isReady;
    }

    void kill() {
      program.close();
      if (feeder != null) {
        feeder.interrupt();
      }
    }
  }

  Replicas(ConfigFile config, Path folder, Map<String, String> endpoints) throws IOException {
    this.config = config;
    this.folder = folder;
    this.variables = new HashMap<>(endpoints);
    variables.put("STORE", config.shelf().address());
    deploy();
  }

  /** Makes a new release, which each process gets at its next start. */
  void deploy() throws IOException {
    release++;
    Files.writeString(file(), config.text(release));
  }

  /** Starts a process in place of each one that has ended, and returns whether all are at work. */
  boolean supervise() throws IOException {
    boolean allReady = true;
    for (int place = 0; place < COUNT; place++) {
      if (replicas[place] != null && !replicas[place].program.isAlive()) {
        replicas[place].kill();
        replicas[place] = null;
      }
      if (replicas[place] == null) {
        replicas[place] = place > 0 && config.plan().has(Extra.LAMBDA) ? function() : poller();
      }
      allReady &= replicas[place].isReady();
    }
    return allReady;
  }

  private Replica poller() {
    Program program =
        config.plan().has(Extra.SABOTAGE)
            ? Program.main(folder, variables, Sabotage.class, file().toString())
            : Program.withClasses(folder, variables, "run", "--config=" + file());
    return new Replica(program, null);
  }

  private Replica function() throws IOException {
    Map<String, String> all = new HashMap<>(variables);
    all.put("MAILROOM_CONFIG", file().toString());
    LambdaRuntime function =
        new LambdaRuntime(folder, PipelineHandler.class.getName() + "::handleRequest", all);
    Thread feeder = new Thread(new EventSource(config.pipe().queue(), function, doneByLambda));
    feeder.start();
    return new Replica(function.program, feeder);
  }

  Program get(int place) {
    return replicas[place].program;
  }

  int doneByLambda() {
    return doneByLambda.get();
  }

  /** Kills the replicas, and has one more process take whatever is left in the source. */
  void drain() throws InterruptedException {
    close();
    Program.withClasses(folder, variables, "run", "--drain", "--config=" + file()).exitsWith(0);
  }

  private Path file() {
    return folder.resolve("release-" + release + ".yaml");
  }

  @Override
  public void close() {
    for (Replica replica : replicas) {
      if (replica != null) {
        replica.kill();
      }
    }
  }
}
