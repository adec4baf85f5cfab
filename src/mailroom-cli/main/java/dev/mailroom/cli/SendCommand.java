package dev.mailroom.cli;

import com.fasterxml.jackson.databind.JsonNode;
import dev.mailroom.Message;
import dev.mailroom.Publisher;
import dev.mailroom.cli.MessageFile.Entry;
import dev.mailroom.config.internal.Config;
import dev.mailroom.config.internal.Wiring;
import dev.mailroom.sqs.internal.LoopbackSqs;
import dev.mailroom.store.internal.bson.FieldPaths;
import dev.mailroom.store.internal.merge.Version;
import java.nio.file.Path;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;
import software.amazon.awssdk.services.sqs.SqsClient;

@Command(name = "send", description = "Sends JSON, a JSON array or JSON Lines to a topic.")
final class SendCommand extends Subcommand implements Runnable {
  @Parameters(index = "0", paramLabel = "TOPIC", description = "A topic of the config.")
  String topic;

  @Parameters(
      index = "1",
      arity = "0..1",
      paramLabel = "FILE",
      description = "The messages (default: standard input).")
  Path file = Path.of("-");

  @Option(
      names = "--key-field",
      paramLabel = "PATH",
      description = "On a FIFO queue: the field that picks the group (default: all in one group).")
  @Nullable String keyField;

  @Option(
      names = "--override-version",
      description = "Let the messages replace stored versions that would stop them.")
  boolean overrides;

  @Option(names = "--local", description = "Send to the embedded SQS of `run --local`.")
  boolean local;

  @Option(
      names = "--port",
      paramLabel = "PORT",
      converter = Port.class,
      description = "With --local: its port (default: 9324).")
  @Nullable Integer port;

  @Override
  public void run() {
    boolean embedded = local || Wiring.isLocal();
    if (!embedded && port != null) {
      throw usageError("--port needs --local");
    }
    Config config = config();
    if (embedded && config.queueNames(topic).isEmpty()) {
      throw usageError("--local sends only to sqs topics");
    }
    try (Wiring wiring = Wiring.of(config);
        SqsClient client =
            embedded
                ? new LoopbackSqs(port == null ? EmbeddedSqs.DEFAULT_PORT : port).client()
                : null) {
      if (client != null) {
        wiring.adjustSqs(queue -> queue.client(client)).keepOnlySqs();
      }
      Publisher publisher = wiring.publisher(topic);
      Map<String, String> attributes = overrides ? Map.of(Version.OVERRIDE, "true") : Map.of();
      long sent = new Sender(publisher, this::key, attributes).send(file, err());
      out().printf("sent %s to %s%n", FailedCommand.messages(sent), topic);
    }
  }

  private String key(Entry entry) {
    String path = keyField;
    if (path == null) {
      return Sender.ONE_KEY.apply(entry);
    }
    JsonNode value = Message.builder(topic, entry.location(), entry.body()).build().json();
    for (String step : FieldPaths.steps(path)) {
      value = value.isArray() ? value.path(FieldPaths.index(step)) : value.path(step);
    }
    if (!value.isTextual() && !value.isNumber()) {
      String problem = "there is no string or number at \"" + path + "\"; nothing was sent";
      throw new CommandFailed(entry.location() + ": " + problem);
    }
    return value.asText();
  }
}
