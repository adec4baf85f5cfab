package dev.mailroom.cli;

import static dev.mailroom.store.spi.Publication.Insert.CREATED_AT;

import com.fasterxml.jackson.databind.JsonNode;
import dev.mailroom.MessageIterator;
import dev.mailroom.Outage;
import dev.mailroom.Reject;
import dev.mailroom.config.internal.Config;
import dev.mailroom.config.internal.TestCase;
import dev.mailroom.config.internal.Wiring;
import dev.mailroom.internal.Text;
import dev.mailroom.memory.Event;
import dev.mailroom.memory.MemoryStore;
import dev.mailroom.outbox.internal.StoreOutbox;
import dev.mailroom.outbox.spi.Timer;
import dev.mailroom.outbox.spi.TimerLog;
import dev.mailroom.pipeline.internal.Plan;
import dev.mailroom.sqs.internal.SqsRecord;
import dev.mailroom.store.internal.bson.BsonToJson;
import dev.mailroom.store.internal.bson.ObjectIds;
import dev.mailroom.store.internal.bson.Payloads;
import dev.mailroom.store.spi.Publication;
import dev.mailroom.store.spi.Target;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.function.Predicate;
import org.bson.BsonDocument;

/** One test case, run on a new in-memory store. */
final class TestRun {
  private final TestCase test;
  private final Map<String, List<JsonNode>> published = new HashMap<>();
  private final MemoryStore store = new MemoryStore(this::watch);
  private final Map<Integer, String> reasons = new TreeMap<>();
  private final List<String> repeats = new ArrayList<>();
  private final Config config;

  TestRun(Config config, TestCase test) {
    this.config = config;
    this.test = test;
  }

  /** Runs the test, and returns a line for each difference from the expected outcome. */
  List<String> differences() {
    try (Wiring wiring = Wiring.of(config).useStore(store).offline()) {
      test.given().forEach(this::putGiven);
      send(wiring.iterator(test.worker()), test.topic());
      // Timers that were not cancelled count as published, in the order in which they are due.
      TimerLog timers = StoreOutbox.of(store).log().timers();
      for (List<Timer> due = timers.due(Instant.MAX, null);
          !due.isEmpty();
          due = timers.due(Instant.MAX, null)) {
        timers.fire(due);
      }
    } catch (Outage | Reject e) {
      return List.of("given: " + Text.firstLine(e));
    }
    List<String> lines = new ArrayList<>();
    for (var target : test.targets().entrySet()) {
      List<JsonNode> actual = stored(target.getKey(), target.getValue());
      lines.addAll(Diff.inAnyOrder("target " + target.getKey(), trees(target.getValue()), actual));
    }
    test.published().forEach((topic, expected) -> lines.addAll(comparePublished(topic, expected)));
    for (String part : test.failed()) {
      // An event that failed only for lack of a pipeline server might succeed in production.
      reasons.entrySet().stream()
          .filter(
              one -> one.getValue().contains(part) && !one.getValue().startsWith(Plan.NEEDS_SERVER))
          .map(Map.Entry::getKey)
          .findFirst()
          .ifPresentOrElse(
              reasons::remove, () -> lines.add("failed: no event failed with \"" + part + "\""));
    }
    for (var event : reasons.entrySet()) {
      boolean needsServer = event.getValue().startsWith(Plan.NEEDS_SERVER);
      String verdict = needsServer ? "cannot be tested offline:" : "failed: unexpected";
      lines.add(verdict + " event " + event.getKey() + ": " + event.getValue());
    }
    if (!lines.isEmpty()) {
      for (String id : repeats) {
        lines.add("note: an event was dropped as a repeat of the id \"" + Text.oneLine(id) + "\"");
      }
    }
    return lines;
  }

  private List<String> comparePublished(String topic, List<BsonDocument> expected) {
    Optional<String> collection = StoreOutbox.of(store).topics().collection(topic);
    List<JsonNode> sent = published.getOrDefault(topic, List.of());
    List<JsonNode> actual = collection.map(name -> stored(name, expected)).orElse(sent);
    return Diff.inOrder("topic " + topic, trees(expected), actual);
  }

  private void putGiven(String target, List<BsonDocument> documents) {
    for (BsonDocument document : documents) {
      BsonDocument withId = new BsonDocument(Target.ID, ObjectIds.next());
      withId.putAll(document);
      store.put(target, withId);
    }
  }

  /** Event n has the id "event-n", and is sent a second after the one before it. */
  private void send(MessageIterator iterator, String topic) {
    List<String> bodies = new ArrayList<>(test.events());
    test.eventsFile()
        .ifPresent(file -> MessageFile.read(file).forEach(entry -> bodies.add(entry.body())));
    Instant start = Instant.now();
    for (int n = 1; n <= bodies.size(); n++) {
      var system = Map.of("SentTimestamp", "" + start.plusSeconds(n).toEpochMilli());
      try {
        var event =
            new SqsRecord("event-" + n, bodies.get(n - 1), test.attributes(), Map.of(), system);
        iterator.handle(event.toMessage(topic, false));
      } catch (Exception e) {
        reasons.put(n, Text.firstLine(e));
      }
    }
  }

  private void watch(Event event) {
    if (event instanceof Event.Published one) {
      JsonNode body = BsonToJson.tree(Payloads.fromBody(one.record().body()));
      published.computeIfAbsent(one.record().topic(), topic -> new ArrayList<>()).add(body);
    } else if (event instanceof Event.Repeated repeat) {
      repeats.add(repeat.mark().id());
    }
  }

  /** Returns a target's documents. A generated _id or createdAt stays only if the test has one. */
  private List<JsonNode> stored(String target, List<BsonDocument> expected) {
    List<BsonDocument> documents = store.documents(target);
    Predicate<String> isExpected =
        field -> expected.stream().anyMatch(one -> one.containsKey(field));
    boolean dropsId = !isExpected.test(Target.ID);
    boolean dropsTime = target.equals(Publication.Insert.OUTBOX) && !isExpected.test(CREATED_AT);
    for (BsonDocument document : documents) {
      if (dropsId && document.isObjectId(Target.ID)) {
        document.remove(Target.ID);
      }
      if (dropsTime && document.isDateTime(CREATED_AT)) {
        document.remove(CREATED_AT);
      }
    }
    return trees(documents);
  }

  private static List<JsonNode> trees(List<BsonDocument> documents) {
    return documents.stream().map(BsonToJson::tree).toList();
  }
}
