package dev.mailroom.cli;

import dev.mailroom.Outage;
import dev.mailroom.config.ConfigException;
import dev.mailroom.config.internal.Wiring;
import dev.mailroom.config.internal.files.PipelineReader;
import dev.mailroom.internal.Text;
import dev.mailroom.pipeline.internal.Plan;
import dev.mailroom.store.internal.bson.JsonToBson;
import dev.mailroom.store.spi.InvalidPipeline;
import dev.mailroom.store.spi.Pipeline;
import java.nio.file.Path;
import java.util.Optional;
import java.util.concurrent.Callable;
import org.bson.json.JsonMode;
import org.bson.json.JsonWriterSettings;
import picocli.CommandLine.Command;
import picocli.CommandLine.ExitCode;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
    name = "transform",
    description = "Runs a pipeline over events, and prints one result a line.")
final class TransformCommand extends Subcommand implements Callable<Integer> {
  @Parameters(
      index = "0",
      paramLabel = "PIPELINE",
      description = "A file of stages: JSON, YAML or the shell's form.")
  Path pipelineFile;

  @Parameters(
      index = "1",
      arity = "0..1",
      paramLabel = "FILE",
      description = "JSON, a JSON array or JSON Lines (default: standard input).")
  Path file = Path.of("-");

  @Option(
      names = "--canonical",
      description = "Print canonical Extended JSON, which shows every type.")
  boolean canonical;

  @Option(
      names = "--connect",
      description = "Use the config's MongoDB for what the JVM cannot run.")
  boolean connect;

  private boolean anyFailed;

  @Override
  public Integer call() {
    Plan plan = PipelineReader.read(pipelineFile, System.getenv());
    if (!connect && plan.needsServer().isPresent()) {
      throw new ConfigException(
          "%s: the pipeline uses %s, which needs MongoDB; --connect runs it in the config's"
              .formatted(pipelineFile, plan.needsServer().get()));
    }
    try (Wiring wiring = connect ? connect(config()) : null) {
      Pipeline pipeline = plan.open(wiring == null ? Optional.empty() : wiring.pipelineServer());
      JsonMode mode = canonical ? JsonMode.EXTENDED : JsonMode.RELAXED;
      JsonWriterSettings form = JsonWriterSettings.builder().outputMode(mode).build();
      MessageFile.forEach(file, event -> transform(event, pipeline, form));
    } catch (InvalidPipeline e) {
      throw new ConfigException(pipelineFile + ": " + e.getMessage());
    }
    return anyFailed ? ExitCode.SOFTWARE : ExitCode.OK;
  }

  /** Reports an event that fails, so that the remaining events still run. */
  private void transform(MessageFile.Entry event, Pipeline pipeline, JsonWriterSettings form) {
    try {
      var results = pipeline.run(JsonToBson.document(event.body()));
      results.forEach(result -> out().println(result.toJson(form)));
    } catch (Outage | InvalidPipeline e) {
      throw e;
    } catch (RuntimeException e) {
      anyFailed = true;
      err().println(event.location() + ": " + Text.firstLine(e));
    }
  }
}
