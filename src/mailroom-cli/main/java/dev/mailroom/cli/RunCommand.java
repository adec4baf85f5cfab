package dev.mailroom.cli;

import static dev.mailroom.internal.LogContext.LOG;

import dev.mailroom.Metrics;
import dev.mailroom.config.internal.Wiring;
import dev.mailroom.memory.MemoryStore;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.ExitCode;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(name = "run", description = "Runs workers and the outbox relay until SIGTERM or Ctrl-C.")
final class RunCommand extends Subcommand implements Callable<Integer> {
  @Parameters(paramLabel = "WORKER", description = "The workers to run (default: all).")
  List<String> names = new ArrayList<>();

  @Option(names = "--drain", description = "Exit once the queues and the outbox are empty.")
  boolean drain;

  @Option(
      names = "--local",
      description = "Use an embedded SQS and an in-memory store, and print each write and publish.")
  boolean local;

  @Option(
      names = "--port",
      paramLabel = "PORT",
      converter = Port.class,
      description = "With --local: the embedded SQS's port (default: 9324, or any with --drain).")
  @Nullable Integer port;

  @Option(
      names = "--http-port",
      paramLabel = "PORT",
      converter = Port.class,
      description = "Serve /metrics, /health/live and /health/ready on this port.")
  @Nullable Integer httpPort;

  @Option(
      names = "--http-host",
      paramLabel = "HOST",
      description = "The address to serve them on (default: all).")
  String httpHost = "0.0.0.0";

  @Option(
      names = "--send",
      paramLabel = "TOPIC=FILE",
      description = "With --local: send a file's messages first.")
  List<String> files = new ArrayList<>();

  @Override
  public Integer call() throws InterruptedException {
    boolean embedded = local || Wiring.isLocal();
    if (!embedded && (port != null || !files.isEmpty())) {
      throw usageError("--port and --send need --local; metrics and health take --http-port");
    }
    if (!files.stream().allMatch(file -> file.contains("="))) {
      throw usageError("--send takes TOPIC=FILE");
    }
    try (Wiring mailroom = Wiring.of(config())) {
      if (drain) {
        // The exit has to wait for the last poll.
        mailroom.adjustSqs(queue -> queue.waitTime(Duration.ofSeconds(1)));
      }
      if (embedded) {
        runLocally(mailroom);
      } else {
        run(mailroom);
      }
    }
    return ExitCode.OK;
  }

  private void runLocally(Wiring mailroom) throws InterruptedException {
    int chosenPort = Objects.requireNonNullElse(port, drain ? 0 : EmbeddedSqs.DEFAULT_PORT);
    try (EmbeddedSqs sqs = new EmbeddedSqs(chosenPort, mailroom.config().queueNames())) {
      MemoryStore store = new MemoryStore(event -> out().println(event.toJson()));
      mailroom.useStore(store).adjustSqs(sqs::redirect).keepOnlySqs();
      LOG.info("local SQS is at {}; nothing is kept after the exit", sqs.endpoint);
      for (String file : files) {
        String[] parts = file.split("=", 2);
        new Sender(mailroom.publisher(parts[0]), Sender.ONE_KEY, Map.of())
            .send(Path.of(parts[1]), err());
      }
      run(mailroom);
    }
  }

  private void run(Wiring mailroom) throws InterruptedException {
    try (Monitor monitor = httpPort == null ? null : new Monitor(httpHost, httpPort)) {
      if (monitor != null) {
        Metrics metrics = monitor.metrics();
        mailroom.adjustLoops(loop -> loop.metrics(metrics)).store().outbox().reportTo(metrics);
      }
      run(mailroom, monitor);
    }
  }

  private void run(Wiring mailroom, @Nullable Monitor monitor) throws InterruptedException {
    List<String> chosen = names.isEmpty() ? mailroom.config().workerNames() : names;
    Workers workers = new Workers(mailroom, chosen);
    try (StopSignal signal = new StopSignal()) {
      try (workers) {
        workers.start();
        LOG.info("running {}", chosen.isEmpty() ? "the relay alone" : String.join(", ", chosen));
        if (monitor != null) {
          monitor.watch(workers.topology);
        }
        workers.await(signal.received, drain);
        LOG.info(signal.received.getCount() == 0 ? "stopping" : "the queues are empty; stopping");
      }
      if (workers.lateMessages() > 0 || drain) {
        LOG.info("late in all: {}", FailedCommand.messages(workers.lateMessages()));
      }
      if (drain && signal.received.getCount() > 0) {
        workers.checkLeavesNoRecords();
        workers.checkWasNoRepair();
      }
      LOG.info("stopped");
    }
  }
}
