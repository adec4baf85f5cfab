package dev.mailroom.store.internal.merge;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.mailroom.Message;
import dev.mailroom.Reject;
import dev.mailroom.memory.MemoryStore;
import dev.mailroom.store.Inbox;
import dev.mailroom.store.internal.bson.Payloads;
import dev.mailroom.store.spi.Commit;
import dev.mailroom.store.spi.DocKey;
import dev.mailroom.store.spi.InboxStore;
import dev.mailroom.store.spi.Mark;
import dev.mailroom.store.spi.Target;
import dev.mailroom.store.spi.Write;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.function.IntSupplier;
import java.util.stream.IntStream;
import org.bson.BsonDocument;
import org.bson.BsonInt32;
import org.bson.BsonInt64;
import org.bson.BsonNull;
import org.bson.BsonString;
import org.bson.BsonValue;
import org.junit.jupiter.api.Test;

/** Random events with versions of mixed kinds, ties and deletes, in many orders of arrival. */
class ArrivalOrderTest {
  private static final DocKey KEY = DocKey.of(Target.named("t"), new BsonInt32(1));
  private static final long NOW = Instant.parse("2026-06-01T10:00:00Z").toEpochMilli();
  private static final List<String> FIELDS = List.of("a", "b", "c");

  private enum Action {
    UPSERT,
    DELETE,
    UNSET,
    INCREMENT
  }

  /** Without a version, the time of sending orders it. */
  private record Event(
      int id, Action action, String field, BsonValue version, int rank, long sentAt) {}

  private record End(List<BsonDocument> documents, Set<Event> failed, Set<Event> late) {}

  private final Random random = new Random(Long.getLong("seed", 14));

  @Test
  void endsAsInVersionOrderAndFailsNothingWhereAllVersionsHaveOneKind() {
    for (int round = 0; round < 300; round++) {
      int kind = round % 5;
      List<Event> events = events(() -> kind);
      List<Event> sorted =
          events.stream()
              .sorted(
                  Comparator.comparingInt((Event event) -> kind == 0 ? 0 : event.rank)
                      .thenComparingLong(Event::sentAt))
              .toList();

      for (int order = 0; order < 10; order++) {
        Collections.shuffle(events, random);
        End end = run(events);

        assertThat(end.failed).isEmpty();
        assertThat(end.documents).as("%s", events).isEqualTo(model(sorted));
        assertCountsWhatLost(events, end);
      }
      assertThat(run(sorted).late).isEmpty();
    }
  }

  @Test
  void givesOneDocumentForEveryOrderOrFailsAnEventWhereKindsAreMixed() {
    int agreed = 0;
    int withFailures = 0;
    for (int round = 0; round < Integer.getInteger("rounds", 1500); round++) {
      int usual = 1 + random.nextInt(4);
      List<Event> events =
          events(
              () ->
                  random.nextInt(20) == 0 ? random.nextInt(5) : random.nextInt(3) == 0 ? 0 : usual);
      Map<List<BsonDocument>, List<Event>> results = new HashMap<>();

      for (int order = 0; order < 20; order++) {
        Collections.shuffle(events, random);
        End end = run(events);
        assertCountsWhatLost(events, end);
        if (end.failed.isEmpty()) {
          results.put(end.documents, List.copyOf(events));
          agreed++;
        } else {
          withFailures++;
        }
      }

      assertThat(results).hasSizeLessThan(2);
    }
    assertThat(withFailures).isPositive().isLessThan(agreed);
  }

  @Test
  void keepsTheBookkeepingOfManyCountersWithinAFewTimesTheData() throws Exception {
    MemoryStore store = new MemoryStore();
    for (int n = 0; n < 3200; n++) {
      int first = n * 10;
      Inbox.of(
              store,
              "w",
              (message, changes) ->
                  IntStream.range(first, first + 10)
                      .forEach(i -> changes.increment("t", 1, "c" + i % 1000, i % 997)))
          .handle(
              Message.builder("t", "" + n, "" + n).sentAt(Instant.ofEpochMilli(NOW + n)).build());
    }

    BsonDocument stored = store.get(KEY).orElseThrow();
    assertThat(Payloads.bytes(stored).length)
        .isLessThan(5 * Payloads.bytes(Bookkeeping.without(stored)).length);
    assertThat(stored.getInt32("c0").getValue())
        .isEqualTo(IntStream.range(0, 32).map(i -> i * 1000 % 997).sum());
    Inbox reset =
        Inbox.of(store, "w", (message, changes) -> changes.upsert("t", 1, Map.of("c0", 0)));
    assertThatThrownBy(
            () ->
                reset.handle(
                    Message.builder("t", "amid", "")
                        .sentAt(Instant.ofEpochMilli(NOW + 50))
                        .build()))
        .hasMessageContaining("increments late");
    reset.handle(
        Message.builder("t", "after", "").sentAt(Instant.ofEpochMilli(NOW + 5000)).build());
    assertThat(store.get(KEY).orElseThrow().getInt32("c0").getValue()).isZero();
  }

  @Test
  void remembersOnlyTheLatestRemovalsAndRejectsAWriteFromBeforeThem() throws Exception {
    MemoryStore store = new MemoryStore();
    Inbox sessions =
        Inbox.of(
            store,
            "w",
            (message, changes) -> {
              if (message.body().isEmpty()) {
                changes.unset("t", 1, message.id());
              } else {
                changes.upsert("t", 1, Map.of(message.body(), 1));
              }
            });
    for (int n = 1; n <= 1000; n++) {
      sessions.handle(
          Message.builder("t", "s" + n, "").sentAt(Instant.ofEpochMilli(NOW + n)).build());
    }

    assertThat(Payloads.bytes(store.get(KEY).orElseThrow()).length).isLessThan(30_000);
    assertThatThrownBy(
            () ->
                sessions.handle(
                    Message.builder("t", "late", "s1").sentAt(Instant.ofEpochMilli(NOW)).build()))
        .hasMessageContaining("removals of fields");
  }

  /** Kind 0 has no version field. Few ranks make many ties. */
  private List<Event> events(IntSupplier kinds) {
    List<Integer> times =
        new ArrayList<>(IntStream.range(0, 2 + random.nextInt(5)).boxed().toList());
    Collections.shuffle(times, random);
    List<Event> events = new ArrayList<>();
    for (int time : times) {
      int rank = 8 + random.nextInt(4);
      BsonValue version =
          switch (kinds.getAsInt()) {
            case 0 -> BsonNull.VALUE;
            case 1 -> new BsonInt32(rank);
            case 2 -> new BsonString(Instant.ofEpochMilli(NOW - 20 + rank).toString());
            case 3 -> new BsonInt64(NOW / 1000 - 20 + rank);
            default -> new BsonString("v" + rank);
          };
      Action action = random.nextBoolean() ? Action.UPSERT : Action.values()[random.nextInt(4)];
      events.add(
          new Event(
              1 << events.size(),
              action,
              FIELDS.get(random.nextInt(3)),
              version,
              rank,
              NOW + time));
    }
    return events;
  }

  private static End run(List<Event> events) {
    MemoryStore store = new MemoryStore();
    Set<Event> failed = new HashSet<>();
    Set<Event> late = new HashSet<>();
    for (Event event : events) {
      try {
        if (store.commit(
                new Commit(
                    new Mark("w", "t", "" + event.id), Map.of(), List.of(write(event)), List.of()))
            == InboxStore.Outcome.LATE) {
          late.add(event);
        } else if (event.action == Action.UPSERT || event.action == Action.INCREMENT) {
          assertThat(store.documents("t").get(0).getInt32(event.field).getValue() & event.id)
              .as("%s shows, or is late, in %s", event, events)
              .isNotZero();
        }
      } catch (Reject e) {
        failed.add(event);
      }
    }
    return new End(store.documents("t"), failed, late);
  }

  /** What was counted as late must indeed have left no trace. */
  private static void assertCountsWhatLost(List<Event> events, End end) {
    for (Event event : end.late) {
      end.documents.forEach(
          document ->
              assertThat(document.getInt32(event.field, new BsonInt32(0)).getValue() & event.id)
                  .as("%s", events)
                  .isZero());
    }
  }

  /** Each event writes a bit of its own, so a value tells which events it holds. */
  private static Write write(Event event) {
    Message message =
        Message.builder("t", "" + event.id, "" + event.id)
            .sentAt(Instant.ofEpochMilli(event.sentAt))
            .build();
    Version version =
        event.version.isNull()
            ? Version.of(message)
            : Version.of(message).fromField("v", event.version, message);
    return switch (event.action) {
      case UPSERT ->
          new Write.Upsert(
              KEY, version, new BsonDocument(event.field, new BsonInt32(event.id)), null);
      case DELETE -> new Write.Delete(KEY, version, null);
      case UNSET -> new Write.Unset(KEY, version, List.of(event.field));
      case INCREMENT -> new Write.Increment(KEY, version, event.field, new BsonInt32(event.id));
    };
  }

  private static List<BsonDocument> model(List<Event> inOrder) {
    BsonDocument document = new BsonDocument();
    for (Event event : inOrder) {
      document.put("_id", KEY.id());
      switch (event.action) {
        case UPSERT -> document.put(event.field, new BsonInt32(event.id));
        case DELETE -> document.clear();
        case UNSET -> document.remove(event.field);
        case INCREMENT ->
            document.put(
                event.field,
                new BsonInt32(
                    document.getInt32(event.field, new BsonInt32(0)).getValue() + event.id));
      }
    }
    return document.isEmpty() ? List.of() : List.of(document);
  }
}
