package dev.mailroom.cli;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.mailroom.config.internal.Wiring;
import dev.mailroom.operations.internal.FailedMessages;
import dev.mailroom.operations.internal.MessageEditor;
import dev.mailroom.store.FailedMessage;
import dev.mailroom.store.internal.bson.BsonToJson;
import dev.mailroom.store.spi.Target;
import java.util.concurrent.atomic.AtomicBoolean;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(name = "show", description = "Prints a dead letter whole, with its body and its error.")
final class FailedShowCommand extends Subcommand implements Runnable {
  @Mixin SelectionOptions options = new SelectionOptions();

  @Parameters(paramLabel = "ID", description = "Its id, as the list or the log gives it.")
  String id;

  @Option(names = "--json", description = "Print one JSON object a line.")
  boolean json;

  @Option(
      names = "--body-only",
      description = "Print only its body, exactly, for a file that `failed edit` takes.")
  boolean bodyOnly;

  @Override
  public void run() {
    if (json && bodyOnly) {
      throw usageError("--json and --body-only do not go together");
    }
    if (options.id != null) {
      throw usageError("give the id once, without --id");
    }
    options.id = id;
    AtomicBoolean found = new AtomicBoolean();
    try (Wiring wiring = connect(config())) {
      FailedMessages messages = options.open(wiring);
      if (bodyOnly) {
        FailedMessage failed =
            messages
                .only(options.selection())
                .orElseThrow(() -> FailedCommand.missing(id))
                .message();
        String body = new MessageEditor(new ConfigDeployment(wiring)).editableBody(failed);
        out().println(body);
        return;
      }
      withProgress(
          "found",
          progress ->
              messages.forEach(
                  options.selection(), progress, failed -> print(failed, found.getAndSet(true))));
    }
    if (!found.get()) {
      throw FailedCommand.missing(id);
    }
  }

  private void print(FailedMessage failed, boolean needsSeparator) {
    ObjectNode fields = (ObjectNode) BsonToJson.tree(failed.toBson());
    fields.remove(FailedMessage.DOCUMENT);
    fields.set("key", fields.remove(Target.ID));
    fields.set("error", fields.remove("error"));
    fields.remove("body");
    fields.put("body", failed.message().body());
    if (json) {
      out().println(fields);
      return;
    }
    if (needsSeparator) {
      out().println();
    }
    // Control characters are replaced, so that a body cannot send commands to the terminal.
    for (var field : fields.properties()) {
      JsonNode value = field.getValue();
      String text = value.isTextual() ? value.asText().strip() : value.toString();
      out().println(field.getKey() + ": " + text.replaceAll("[\\p{Cc}&&[^\\n\\t]]", "?"));
    }
  }
}
