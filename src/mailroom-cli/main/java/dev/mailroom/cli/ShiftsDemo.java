package dev.mailroom.cli;

import dev.mailroom.Message;
import dev.mailroom.Publisher;
import dev.mailroom.cli.MessageFile.Entry;
import dev.mailroom.config.internal.Config;
import dev.mailroom.config.internal.Wiring;
import dev.mailroom.memory.Event;
import dev.mailroom.memory.MemoryStore;
import dev.mailroom.store.FailedMessage;
import dev.mailroom.store.internal.bson.BsonToJson;
import java.io.IOException;
import java.io.InputStream;
import java.io.PrintWriter;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.UUID;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.TimeUnit;
import org.bson.BsonDocument;
import org.bson.BsonValue;
import org.slf4j.helpers.NOPLogger;

/** Sends the events of examples/shifts one at a time, and prints what the store did with each. */
final class ShiftsDemo {
  private final PrintWriter out;
  private final BlockingQueue<Event> events = new LinkedBlockingQueue<>();
  private final Map<BsonValue, BsonDocument> lastSeen = new HashMap<>();

  ShiftsDemo(PrintWriter out) {
    this.out = out;
  }

  void run() throws IOException, InterruptedException {
    Path folder = Files.createTempDirectory("mailroom-demo");
    folder.toFile().deleteOnExit();
    Config config = Config.read(unpack("mailroom.yaml", folder), Map.of());
    List<Entry> entries = MessageFile.read(unpack("events.jsonl", folder));
    out.println("Shift bookings: embedded SQS -> pipelines -> an in-memory store -> embedded SQS");
    out.println("The config and the events are in examples/shifts.\n");

    MemoryStore store = new MemoryStore(this::watch);
    List<String> forwarded;
    try (EmbeddedSqs sqs = new EmbeddedSqs(0, config.queueNames());
        Wiring wiring =
            Wiring.of(config)
                .useStore(store)
                .adjustSqs(sqs::redirect)
                .adjustLoops(loop -> loop.logger(NOPLogger.NOP_LOGGER));
        Workers workers = new Workers(wiring, wiring.config().workerNames())) {
      workers.start();
      for (Entry entry : entries) {
        out.println(play(entry, wiring.publisher("shift-events")));
      }
      workers.await(new CountDownLatch(1), true);
      forwarded = sqs.takeAll("shift-changes.fifo");
    }

    out.println("\nshifts");
    for (BsonDocument shift : store.documents("shifts")) {
      shift.remove("_id");
      out.println("  " + BsonToJson.text(shift));
    }
    out.println("\nfailed");
    for (FailedMessage failed : store.failed(entries.size())) {
      out.printf("  %s: %s%n    %s%n", failed.id(), failed.reason(), failed.message().body());
    }
    out.println("\nforwarded to shift-changes.fifo");
    forwarded.forEach(body -> out.println("  " + body));
  }

  /** Leaves out publications, which are printed at the end, after they arrive on their queue. */
  private void watch(Event event) {
    if (!(event instanceof Event.Published)) {
      events.add(event);
    }
  }

  private String play(Entry entry, Publisher topic) throws InterruptedException {
    var message = new Publisher.Outgoing(UUID.randomUUID().toString(), null, entry.body());
    topic.publish(List.of(message)).orThrow();
    Event event = events.poll(60, TimeUnit.SECONDS);
    if (event == null) {
      throw new CommandFailed(entry.location() + ": the worker did not handle this event in 60 s");
    }
    var body = Message.builder("demo", entry.location(), entry.body()).build().json();
    String id = body.at("/event_id/string").asText();
    return "  %-4s %-14s %s".formatted(id, body.at("/event/string").asText(), describe(event));
  }

  private String describe(Event event) {
    if (event instanceof Event.Failed failed) {
      return "failed   " + failed.message().reason();
    }
    if (!(event instanceof Event.Written written)) {
      return "repeat   its mark is there, so nothing is written";
    }
    BsonDocument after = written.after().orElseThrow();
    BsonDocument before = lastSeen.put(written.key().id(), after);
    String shift = "shift " + written.key().id().asNumber().intValue();
    String status = after.getString("status").getValue();
    if (before == null || !Objects.equals(before.get("at"), after.get("at"))) {
      return "applied  " + shift + " is " + status;
    }
    List<String> added = after.keySet().stream().filter(name -> !before.containsKey(name)).toList();
    return "late     %s stays %s%s"
        .formatted(shift, status, added.isEmpty() ? "" : ", and gains " + String.join(", ", added));
  }

  private static Path unpack(String name, Path folder) throws IOException {
    Path file = folder.resolve(name);
    try (InputStream in = ShiftsDemo.class.getResourceAsStream("shifts/" + name)) {
      Files.copy(Objects.requireNonNull(in, name), file);
    }
    file.toFile().deleteOnExit();
    return file;
  }
}
