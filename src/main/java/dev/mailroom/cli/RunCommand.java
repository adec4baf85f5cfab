package dev.mailroom.cli;

import dev.mailroom.cli.WatchedStore.Event;
import dev.mailroom.config.Config;
import dev.mailroom.config.Mailroom;
import dev.mailroom.memory.MemoryStore;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import org.bson.BsonDocument;
import org.bson.BsonNull;
import org.bson.BsonString;
import org.bson.BsonValue;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import picocli.CommandLine.Command;
import picocli.CommandLine.ExitCode;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.ParameterException;
import picocli.CommandLine.Parameters;
import picocli.CommandLine.ParentCommand;
import picocli.CommandLine.Spec;

@Command(name = "run", description = "Runs workers until SIGTERM or Ctrl-C.")
final class RunCommand implements Callable<Integer> {
  @ParentCommand Main main;
  @Spec CommandSpec spec;

  @Parameters(paramLabel = "WORKER", description = "The workers to run (default: all).")
  List<String> names = new ArrayList<>();

  @Option(names = "--drain", description = "Exit once the queues are empty.")
  boolean drain;

  @Option(
      names = "--local",
      description = "Use an embedded SQS and an in-memory store, and print each write.")
  boolean local;

  @Option(
      names = "--port",
      paramLabel = "PORT",
      description = "With --local: the embedded SQS's port (default: 9324, or any with --drain).")
  @Nullable Integer port;

  @Option(
      names = "--send",
      paramLabel = "TOPIC=FILE",
      description = "With --local: send a file's messages first.")
  Map<String, Path> files = new LinkedHashMap<>();

  @Override
  public Integer call() throws InterruptedException {
    boolean embedded = local || Boolean.parseBoolean(System.getenv("MAILROOM_LOCAL"));
    if (!embedded && (port != null || !files.isEmpty())) {
      throw new ParameterException(spec.commandLine(), "--port and --send need --local");
    }
    Config config = main.config();
    try (Mailroom mailroom = Mailroom.of(config)) {
      if (embedded) {
        runLocally(config, mailroom);
      } else {
        run(mailroom);
      }
    }
    return ExitCode.OK;
  }

  private void runLocally(Config config, Mailroom mailroom) throws InterruptedException {
    int defaultPort = drain ? 0 : EmbeddedSqs.DEFAULT_PORT;
    try (EmbeddedSqs sqs =
        new EmbeddedSqs(port == null ? defaultPort : port, config.queueNames())) {
      mailroom.useStore(new WatchedStore(new MemoryStore(), this::print)).adjustSqs(sqs::redirect);
      log()
          .info(
              "local SQS is at {}; nothing is kept after the exit",
              EmbeddedSqs.endpoint(sqs.port()));
      files.forEach(
          (topic, file) ->
              Sender.send(mailroom.topic(topic), MessageFile.read(file), Sender.ONE_KEY));
      run(mailroom);
    }
  }

  private void run(Mailroom mailroom) throws InterruptedException {
    if (drain) {
      // The exit has to wait for the last poll.
      mailroom.adjustSqs(queue -> queue.waitTime(Duration.ofSeconds(1)));
    }
    List<String> chosen = names.isEmpty() ? mailroom.workerNames() : names;
    Workers workers = new Workers(mailroom, chosen);
    try (StopSignal signal = new StopSignal()) {
      try (workers) {
        workers.start();
        log().info("running {}", String.join(", ", chosen));
        if (drain) {
          workers.awaitDrained(signal.received);
        } else {
          signal.received.await();
        }
        log().info(signal.received.getCount() == 0 ? "stopping" : "the queues are empty; stopping");
      }
      log().info("stopped");
    }
  }

  private void print(Event event) {
    BsonDocument line = new BsonDocument();
    if (event instanceof Event.Written written) {
      line.append("target", new BsonString(written.key().target().name()))
          .append("document", written.after().map(BsonValue.class::cast).orElse(BsonNull.VALUE));
    } else if (event instanceof Event.Repeated repeated) {
      line.append("repeat", new BsonString(repeated.mark().id()));
    } else if (event instanceof Event.Failed failed) {
      line.append("failed", new BsonString(failed.failed().id()))
          .append("reason", new BsonString(failed.failed().reason()));
    }
    spec.commandLine().getOut().println(line.toJson());
  }

  private static Logger log() {
    return LoggerFactory.getLogger("dev.mailroom");
  }
}
