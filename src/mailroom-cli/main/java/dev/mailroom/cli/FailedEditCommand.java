package dev.mailroom.cli;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.mailroom.config.internal.Wiring;
import dev.mailroom.internal.Json;
import dev.mailroom.internal.Text;
import dev.mailroom.operations.internal.Deployment;
import dev.mailroom.operations.internal.FailedMessages;
import dev.mailroom.operations.internal.MessageEditor;
import dev.mailroom.operations.internal.RedriveOptions;
import dev.mailroom.operations.internal.Refusal;
import dev.mailroom.operations.internal.Selection;
import dev.mailroom.store.internal.bson.Storable;
import java.io.IOException;
import java.io.InputStream;
import java.nio.ByteBuffer;
import java.nio.charset.CharacterCodingException;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
    name = "edit",
    description = "Gives a dead letter a new body, and redrives it under its own id and version.")
final class FailedEditCommand extends Subcommand implements Runnable {
  @Parameters(index = "0", paramLabel = "ID", description = "Its id or key, as the list gives it.")
  String id;

  @Parameters(
      index = "1",
      paramLabel = "FILE",
      arity = "0..1",
      description =
          "The new body (default: standard input). `failed show ID --body-only` prints the old one.")
  Path file = Path.of("-");

  @Option(
      names = "--worker",
      paramLabel = "NAME",
      description = "The worker, if several failed on it.")
  @Nullable String worker;

  @Option(
      names = "--as-new",
      description = "Send it even if it is too old to tell whether a copy was applied.")
  boolean asNew;

  @Option(
      names = "--override-version",
      description = "Let it replace stored versions that would stop it.")
  boolean overrides;

  @Override
  public void run() {
    try (Wiring wiring = connect(config())) {
      Deployment deployment = new ConfigDeployment(wiring);
      String body = readBody();
      FailedMessages.Keyed found =
          FailedMessages.inStore(deployment)
              .only(Selection.all().withId(id).withGroup(worker, null))
              .orElseThrow(() -> FailedCommand.missing(id));
      new MessageEditor(deployment)
          .editAndRetry(found.key(), body, new RedriveOptions(false, asNew, overrides));
    }
    out()
        .println(
            "sent "
                + Text.oneLine(id)
                + " back with the new body; failed keeps the original until it is applied");
  }

  /** Drops the byte order mark and the last line break, which an editor or a shell adds. */
  private String readBody() {
    String name = MessageFile.nameOf(file);
    try (InputStream in = MessageFile.open(file)) {
      byte[] bytes = in.readNBytes(Storable.MAX_BYTES + 1);
      if (bytes.length > Storable.MAX_BYTES) {
        throw new Refusal(name + " has more than 16 MiB, which failed cannot hold");
      }
      String text = UTF_8.newDecoder().decode(ByteBuffer.wrap(bytes)).toString();
      return Json.withoutBom(text).replaceFirst("\r?\n\\z", "");
    } catch (CharacterCodingException e) {
      throw new Refusal(name + " is not UTF-8 text; save it as UTF-8");
    } catch (NoSuchFileException e) {
      throw new Refusal(
          "there is no file " + name + "; give the new body in a file, or on standard input");
    } catch (IOException e) {
      throw new Refusal("cannot read " + name + ": " + Text.firstLine(e));
    }
  }
}
