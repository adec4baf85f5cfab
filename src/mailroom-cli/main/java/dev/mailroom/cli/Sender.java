package dev.mailroom.cli;

import dev.mailroom.Publisher;
import dev.mailroom.Publisher.Outgoing;
import dev.mailroom.Publisher.Receipt;
import dev.mailroom.cli.MessageFile.Entry;
import dev.mailroom.internal.Text;
import dev.mailroom.operations.internal.Progress;
import dev.mailroom.outbox.spi.OutboxRecord;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.io.PrintWriter;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.UUID;
import java.util.function.Function;

/**
 * Sends a file's messages after checking that the topic accepts every one. It reads the file twice
 * and keeps little of it in memory. Each message carries a rising sequence number as its version.
 */
final class Sender {
  /** Keeps a whole file in order on a FIFO queue. */
  static final Function<Entry, String> ONE_KEY = entry -> "mailroom";

  private static final int MAX_MESSAGES = 500;
  private static final int MAX_CHARACTERS = 4_000_000;

  private final Publisher topic;
  private final Function<Entry, String> key;
  private final Map<String, String> attributes;
  private final Map<Outgoing, String> locations = new LinkedHashMap<>();
  private long characters;
  private long sequence;

  Sender(Publisher topic, Function<Entry, String> key, Map<String, String> attributes) {
    this.topic = topic;
    this.key = key;
    this.attributes = attributes;
  }

  /** Returns the number of messages that were sent. */
  long send(Path file, PrintWriter progress) {
    String name = MessageFile.nameOf(file);
    if (!MessageFile.isStandardInput(file)
        && (Files.isRegularFile(file) || Files.notExists(file))) {
      return checkAndSend(file, name, progress);
    }
    // A pipe can be read only once.
    try (InputStream in = MessageFile.open(file)) {
      Path copy = Files.createTempFile("mailroom-send", ".json");
      copy.toFile().deleteOnExit();
      try (OutputStream out = Files.newOutputStream(copy)) {
        in.transferTo(out);
      }
      return checkAndSend(copy, name, progress);
    } catch (IOException e) {
      throw new CommandFailed(
          name + ": cannot read it into a temporary file: " + Text.firstLine(e));
    }
  }

  private long checkAndSend(Path file, String name, PrintWriter err) {
    Progress checked = new Progress(new ProgressPrinter(err, "checked"));
    MessageFile.forEach(
        file,
        name,
        entry -> {
          Optional<String> objection = topic.objection(toMessage(entry));
          if (objection.isPresent()) {
            throw new CommandFailed(
                entry.location() + ": " + objection.get() + "; nothing was sent");
          }
          checked.add(0, 1);
        });
    Progress sent = new Progress(new ProgressPrinter(err, "sent"));
    MessageFile.forEach(
        file,
        name,
        entry -> {
          locations.put(toMessage(entry), entry.location());
          characters += entry.body().length();
          if (locations.size() == MAX_MESSAGES || characters >= MAX_CHARACTERS) {
            flush(sent, checked.done());
          }
        });
    flush(sent, checked.done());
    return sent.done();
  }

  private Outgoing toMessage(Entry entry) {
    sequence = Math.max(sequence + 1, ChronoUnit.MICROS.between(Instant.EPOCH, Instant.now()));
    Map<String, String> all = new HashMap<>(attributes);
    all.put(OutboxRecord.SEQUENCE, String.valueOf(sequence));
    Outgoing message =
        new Outgoing(UUID.randomUUID().toString(), key.apply(entry), entry.body(), all);
    // A message with no room for the sequence number fills a request by itself, so the time at
    // which the queue receives it keeps it in order.
    return topic.objection(message).isEmpty()
        ? message
        : new Outgoing(message.id(), message.key(), message.body(), attributes);
  }

  private void flush(Progress sent, long total) {
    if (locations.isEmpty()) {
      return;
    }
    Receipt receipt = topic.publish(List.copyOf(locations.keySet()));
    sent.add(0, receipt.accepted().size());
    if (receipt.problem() != null) {
      receipt.accepted().forEach(locations::remove);
      String first = locations.values().iterator().next();
      throw new CommandFailed(
          "%s (sent %d of %d messages; the first that is not confirmed is at %s)"
              .formatted(receipt.problem(), sent.done(), total, first));
    }
    locations.clear();
    characters = 0;
  }
}
