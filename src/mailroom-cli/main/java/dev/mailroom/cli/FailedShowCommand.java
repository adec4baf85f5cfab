package dev.mailroom.cli;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.mailroom.config.internal.Wiring;
import dev.mailroom.internal.Text;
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

  @Override
  public void run() {
    if (options.id != null) {
      throw usageError("give the id once, without --id");
    }
    options.id = id;
    AtomicBoolean found = new AtomicBoolean();
    try (Wiring mailroom = connect(config())) {
      options
          .open(mailroom)
          .forEach(
              options.selection(),
              progress("found"),
              failed -> print(failed, found.getAndSet(true)));
    }
    if (!found.get()) {
      throw new CommandFailed("there is no dead letter with the id " + Text.oneLine(id));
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
