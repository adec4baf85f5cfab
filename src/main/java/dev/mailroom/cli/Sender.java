package dev.mailroom.cli;

import dev.mailroom.Publisher;
import dev.mailroom.Publisher.Outgoing;
import dev.mailroom.Publisher.Receipt;
import dev.mailroom.cli.MessageFile.Entry;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.UUID;
import java.util.function.Function;

/** Sends a file's messages, after checking that the topic can take every one. */
final class Sender {
  /** Keeps a whole file in order on a FIFO queue. */
  static final Function<Entry, String> ONE_KEY = entry -> "mailroom";

  private Sender() {}

  static void send(Publisher topic, List<Entry> entries, Function<Entry, String> key) {
    List<Outgoing> messages = new ArrayList<>();
    for (Entry entry : entries) {
      Outgoing message = new Outgoing(UUID.randomUUID().toString(), key.apply(entry), entry.body());
      topic
          .objection(message)
          .ifPresent(
              objection -> {
                throw new CommandFailed(entry.place() + ": " + objection + "; nothing was sent");
              });
      messages.add(message);
    }
    Receipt receipt = topic.publish(messages);
    if (receipt.problem() == null) {
      return;
    }
    Set<Outgoing> accepted = new HashSet<>(receipt.accepted());
    int first = 0;
    while (accepted.contains(messages.get(first))) {
      first++;
    }
    throw new CommandFailed(
        "%s (sent %d of %d messages; the first that is not confirmed is at %s)"
            .formatted(
                receipt.problem(), accepted.size(), messages.size(), entries.get(first).place()));
  }
}
