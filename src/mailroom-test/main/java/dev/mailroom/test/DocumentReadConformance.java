package dev.mailroom.test;

import static dev.mailroom.test.Eventually.inTheEnd;
import static java.util.Objects.requireNonNull;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.fasterxml.jackson.annotation.JsonInclude;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.mailroom.Message;
import dev.mailroom.Publisher;
import dev.mailroom.Reject;
import dev.mailroom.outbox.Relay;
import dev.mailroom.store.Changes;
import dev.mailroom.store.Inbox;
import dev.mailroom.store.internal.bson.BsonToJson;
import dev.mailroom.store.internal.merge.FieldChange;
import dev.mailroom.store.spi.DocKey;
import dev.mailroom.store.spi.DocumentStore;
import dev.mailroom.store.spi.Mark;
import dev.mailroom.store.spi.Target;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import java.util.stream.IntStream;
import org.bson.BsonObjectId;
import org.bson.BsonString;
import org.bson.types.ObjectId;
import org.jspecify.annotations.Nullable;
import org.junit.jupiter.api.Test;

/**
 * The tests of iterators that read documents, which every {@link DocumentStore} must pass. They
 * check that an iterator runs again when a document that it read has changed, and that writing a
 * changed copy back keeps the fields and types that the iterator did not touch.
 */
public interface DocumentReadConformance extends DocumentStoreFixture {
  @Test
  default void runsAgainWhenWhatItReadHasChangedOrAppeared() throws Exception {
    List<Integer> seen = new ArrayList<>();

    apply(
        "1",
        0,
        changes -> {
          int count = changes.get("stock", "a", Stock.class).map(Stock::count).orElse(0);
          seen.add(count);
          if (seen.size() < 3) {
            put("stock", json("{_id: 'a', count: " + seen.size() * 10 + "}"));
          }
          changes.upsert("reports", "a", Map.of("count", count));
        });

    assertThat(seen).containsExactly(0, 10, 20);
    assertHolds("reports", "{_id: 'a', count: 20}");
  }

  @Test
  default void losesNoUpdateOfAHotDocumentWhateverTheSendingOrder() {
    put("stock", json("{_id: 'a', sku: 'a', count: 30}"));
    Inbox inbox =
        inbox(
            (message, changes) -> {
              Stock stock = changes.get("stock", "a", Stock.class).orElseThrow();
              if (stock.count() == 0) {
                throw new Reject("sold out");
              }
              changes.upsert("stock", "a", new Stock("a", stock.count() - 1));
            });

    List<Throwable> failures = Threads.attempt(40, i -> inbox.handle(message("" + i, 1000 - i)));

    assertThat(failures)
        .filteredOn(failure -> failure != null)
        .hasSize(10)
        .allMatch(Reject.class::isInstance);
    assertHolds("stock", "{_id: 'a', sku: 'a', count: 0}");
  }

  @Test
  default void failsNoMessageOverAWriteThatNeverCommits() {
    put("stock", json("{_id: 'a', sku: 'a', count: 0}"));
    put("other", json("{_id: 'x', count: 'not a number'}"));
    Inbox inbox =
        inbox(
            (message, changes) -> {
              int count = changes.get("stock", "a", Stock.class).orElseThrow().count();
              if (count < 0) {
                throw new Reject("it saw a write that was refused");
              }
              boolean isRefused = message.id().startsWith("refused");
              changes.upsert("stock", "a", new Stock("a", isRefused ? -1 : count + 1));
              if (isRefused) {
                changes.increment("other", "x", "count", 1);
              }
            });

    List<Throwable> failures =
        Threads.attempt(12, i -> inbox.handle(message((i % 4 == 3 ? "refused" : "good") + i, i)));

    assertThat(IntStream.range(0, 12).filter(i -> failures.get(i) != null))
        .containsExactly(3, 7, 11);
    assertHolds("stock", "{_id: 'a', sku: 'a', count: 9}");
  }

  @Test
  default void losesNoUpdateOfTwoHotDocumentsThatAreReadInEitherOrder() {
    List.of("a", "b")
        .forEach(id -> put("stock", json("{_id: '%s', sku: '%s', count: 0}".formatted(id, id))));
    Inbox inbox =
        inbox(
            (message, changes) -> {
              int number = Integer.parseInt(message.id());
              for (String id : number % 2 == 0 ? List.of("a", "b") : List.of("b", "a")) {
                if (number % 3 == 0) {
                  changes.increment("stock", id, "count", 1);
                } else {
                  int count = changes.get("stock", id, Stock.class).orElseThrow().count();
                  changes.upsert("stock", id, new Stock(id, count + 1));
                }
              }
            });

    Threads.run(12, i -> inbox.handle(message("" + i, i)));

    assertHolds("stock", "{_id: 'a', sku: 'a', count: 12}", "{_id: 'b', sku: 'b', count: 12}");
  }

  @Test
  default void runsAgainWhenItFailedOnTwoReadsThatNeverHeldTogether() throws Exception {
    put("stock", json("{_id: 'a', count: 1}"));
    put("stock", json("{_id: 'b', count: 1}"));

    apply(
        "1",
        0,
        changes -> {
          int a = changes.get("stock", "a", Stock.class).orElseThrow().count();
          put("stock", json("{_id: 'a', count: 2}"));
          put("stock", json("{_id: 'b', count: 2}"));
          if (changes.get("stock", "b", Stock.class).orElseThrow().count() != a) {
            throw new Reject("the counts differ");
          }
        });

    assertThat(store().isMarked(new Mark("w", "t", "1"))).isTrue();
  }

  @Test
  default void showsARunItsOwnWrites() throws Exception {
    put("stock", json("{_id: 'a', sku: 'a', count: 5}"));

    apply(
        "1",
        0,
        changes -> {
          changes.increment("stock", "a", "count", 2);
          assertThat(changes.get("stock", "a", Stock.class)).contains(new Stock("a", 7));
          changes.delete("stock", "a");
          assertThat(changes.get("stock", "a", Stock.class)).isEmpty();
          changes.upsert("stock", "a", Map.of("count", 1));
        });

    assertHolds("stock", "{_id: 'a', count: 1}");
  }

  @Test
  default void keepsStoredTypesWhenADocumentIsWrittenBack() throws Exception {
    String rest =
        "_id: ObjectId('65a000000000000000000001'), at: ISODate('2026-01-01T00:00:00Z'), whole: 5.0,"
            + " price: NumberDecimal('1.10'), parts: [{of: ObjectId('65a000000000000000000002'), n: NumberLong(1)}]";
    put("t", json("{" + rest + ", note: 'old'}"));
    ObjectId id = new ObjectId("65a000000000000000000001");

    apply(
        "1",
        0,
        changes -> {
          Map<Object, Object> fields =
              new HashMap<Object, Object>(
                  (Map<?, ?>) changes.get("t", id, Map.class).orElseThrow());
          fields.put("note", "new");
          changes.upsert("t", id, fields);
        });

    assertHolds("t", "{" + rest + ", note: 'new'}");
  }

  @Test
  default void keepsNestedFieldsThatTheClassDoesNotKnow() throws Exception {
    record Place(String city) {}
    record Customer(int n, Place home, Place work, List<Place> past) {}
    put(
        "t",
        json(
            "{_id: 1, n: 1, home: {city: 'a', zip: 1}, work: {city: 'b', zip: 2}, past: [{city: 'c', zip: 3}]}"));

    apply(
        "1",
        0,
        changes -> {
          Customer old = changes.get("t", 1, Customer.class).orElseThrow();
          changes.upsert(
              "t",
              1,
              new Customer(
                  2, old.home(), new Place("B"), List.of(new Place("new"), old.past().get(0))));
        });

    assertHolds(
        "t",
        "{_id: 1, n: 2, home: {city: 'a', zip: 1}, work: {city: 'B', zip: 2}, past: [{city: 'new'}, {city: 'c', zip: 3}]}");
  }

  @Test
  default void versionsWhatARunSetsAfterAReadButNotWhatItOnlyCopies() throws Exception {
    apply(
        "first",
        1,
        changes -> changes.upsert("t", 1, Map.of("sku", "a", "count", 5, "status", "open")));
    apply(
        "third",
        3,
        changes -> {
          Stock stock = changes.get("t", 1, Stock.class).orElseThrow();
          changes.upsert("t", 1, new Stock(stock.sku(), stock.count() - 1));
          changes.upsert("t", 1, Map.of("status", "open"));
        });

    apply(
        "second",
        2,
        changes ->
            changes.upsert("t", 1, Map.of("sku", "renamed", "count", 9, "status", "closed")));

    assertHolds("t", "{_id: 1, sku: 'renamed', count: 4, status: 'open'}");
  }

  @Test
  default void removesAFieldThatACopyHasLost() throws Exception {
    List<Consumer<Changes>> ways =
        List.of(
            changes -> {
              @SuppressWarnings("unchecked")
              Map<String, Object> same = changes.get("t", 1, Map.class).orElseThrow();
              same.put("draft", true);
              changes.upsert("t", 1, same);
              same.remove("draft");
              same.remove("email");
              changes.upsert("t", 1, same);
            },
            changes -> {
              Map<?, ?> read = changes.get("t", 1, Map.class).orElseThrow();
              Map<Object, Object> copy = new HashMap<>(read);
              copy.remove("email");
              changes.upsert("t", 1, copy);
            },
            changes ->
                changes.upsert(
                    "t",
                    1,
                    changes
                        .get("t", 1, ObjectNode.class)
                        .orElseThrow()
                        .deepCopy()
                        .without("email")));

    for (int way = 0; way < ways.size(); way++) {
      put("t", json("{_id: 1, n: 5, email: 'a@example.com'}"));
      apply("way " + way, 0, ways.get(way));

      assertHolds("t", "{_id: 1, n: 5}");
    }
  }

  @Test
  default void removesNothingForAPartThatWasBuiltAfterARead() throws Exception {
    put("t", json("{_id: 1, n: 5, status: 'open', email: 'a@example.com'}"));

    apply(
        "1",
        0,
        changes -> {
          Map<?, ?> read = changes.get("t", 1, Map.class).orElseThrow();
          changes.upsert(
              "t", 1, Map.of("_id", read.get("_id"), "status", read.get("status"), "n", 6));
          changes.increment("t", 1, "seen", 1);
        });

    assertHolds("t", "{_id: 1, n: 6, status: 'open', email: 'a@example.com', seen: 1}");
  }

  @Test
  default void keepsWhatTheClassLacksInAnElementThatChanged() throws Exception {
    record Line(String sku, int count) {}
    record Order(List<Line> lines) {}
    put(
        "t",
        json(
            "{_id: 1, lines: [{sku: 'a', count: 1, note: 'x'}, {sku: 'b', count: 2, note: 'y'}]}"));

    apply(
        "1",
        0,
        changes ->
            changes.upsert(
                "t",
                1,
                new Order(
                    List.of(
                        changes.get("t", 1, Order.class).orElseThrow().lines().get(0),
                        new Line("b", 3)))));
    assertThatThrownBy(
            () ->
                apply(
                    "2",
                    0,
                    changes -> {
                      assertThat(changes.get("t", 1, Order.class)).isPresent();
                      changes.upsert("t", 1, new Order(List.of(new Line("b", 1))));
                    }))
        .hasMessageContaining("could come from several");

    assertHolds(
        "t", "{_id: 1, lines: [{sku: 'a', count: 1, note: 'x'}, {sku: 'b', count: 3, note: 'y'}]}");
  }

  @Test
  default void removesNothingForAPatchOfTheClassThatWasRead() throws Exception {
    @JsonInclude(JsonInclude.Include.NON_NULL)
    record Order(String status, @Nullable String email) {}
    put("t", json("{_id: 1, status: 'paid', email: 'a'}"));

    apply(
        "1",
        0,
        changes ->
            changes.upsert(
                "t", 1, new Order(changes.get("t", 1, Order.class).orElseThrow().status(), null)));

    assertHolds("t", "{_id: 1, status: 'paid', email: 'a'}");
  }

  @Test
  default void dropsAnIncrementFromBeforeADeleteAlsoAfterAReadHasMadeTheDocumentAgain()
      throws Exception {
    apply("delete", 2, changes -> changes.delete("t", 1));
    apply(
        "again",
        3,
        changes -> {
          assertThat(changes.get("t", 1, Map.class)).isEmpty();
          changes.upsert("t", 1, Map.of("n", 0));
        });
    apply("older", 1, changes -> changes.increment("t", 1, "n", 5));

    assertHolds("t", "{_id: 1, n: 0}");
  }

  @Test
  default void findsADocumentByItsDocIdField() throws Exception {
    Inbox inbox =
        inbox(
                (message, changes) -> {
                  int count = changes.get("stock", "a", Stock.class).map(Stock::count).orElse(0);
                  changes.upsert("stock", "a", Map.of("count", count + 1));
                })
            .withDocIdField("stock", "sku");

    inbox.handle(message("1", 0));
    inbox.handle(message("2", 0));

    assertThat(documents("stock"))
        .singleElement()
        .satisfies(stock -> assertThat(stock).containsAllEntriesOf(json("{sku: 'a', count: 2}")));
  }

  @Test
  default void findsADocumentByACompoundDocIdField() throws Exception {
    Inbox inbox =
        inbox(
                (message, changes) -> {
                  changes.increment("t", List.of("$a", 1), "n", 1);
                  changes.increment("t", List.of("$a", 2L), "n", 1);
                  changes.upsert(
                      "t",
                      List.of("b", 1),
                      Map.of("seen", changes.get("t", List.of("b", 1.0), Map.class).isPresent()));
                })
            .withDocIdField("t", "site", "shift.day");

    inbox.handle(message("1", 0));
    inbox.handle(message("2", 0));

    assertThat(documents("t"))
        .extracting(
            document ->
                BsonToJson.plain(document.getString("site"))
                    + BsonToJson.plain(document.getDocument("shift"))
                    + BsonToJson.plain(document.get("n", document.get("seen"))))
        .containsExactlyInAnyOrder("$a{\"day\":1}2", "$a{\"day\":2}2", "b{\"day\":1}true");
  }

  @Test
  default void sendsEachKeyInCommitOrderWhicheverThreadWroteIt() {
    Destination out = Destination.addTo(store(), "out");
    Inbox inbox =
        inbox(
            (message, changes) -> {
              String key = "k" + Integer.parseInt(message.id()) % 2;
              int count = changes.get("t", key, Stock.class).map(Stock::count).orElse(0) + 1;
              changes.upsert("t", key, new Stock(key, count));
              changes.publish("out", key, count);
            });

    try (Relay first = store().outbox().startRelay();
        Relay second = store().outbox().startRelay()) {
      Threads.run(
          6,
          thread -> {
            for (int i = 0; i < 5; i++) {
              inbox.handle(message("" + (thread * 5 + i), 0));
            }
          });
      inTheEnd(() -> assertThat(store().outbox().isEmpty()).isTrue());
    }

    for (String key : List.of("k0", "k1")) {
      assertThat(out.bodiesOf(key))
          .containsExactlyElementsOf(
              IntStream.rangeClosed(1, 15).mapToObj(String::valueOf).toList());
    }
  }

  @Test
  default void carriesTheVersionToTheNextWorker() throws Exception {
    Destination out = Destination.addTo(store(), "out");
    apply(
        "newer",
        2,
        changes ->
            List.of("first of the newer", "newer")
                .forEach(body -> changes.publish("out", "blind", body)));
    apply("older", 1, changes -> changes.publish("out", "blind", "older"));
    for (int sentAt : List.of(4, 3)) {
      apply(
          "read" + sentAt,
          sentAt,
          changes ->
              changes.publish(
                  "out",
                  "read",
                  changes.get("t", 0, Stock.class).isEmpty() ? "sent at " + sentAt : ""));
    }
    relayAll();

    List<Publisher.Outgoing> sent = new ArrayList<>(out.messages());
    for (String order : List.of("forward", "backward")) {
      for (Publisher.Outgoing one : sent) {
        Inbox.of(
                store(),
                order,
                (message, changes) ->
                    changes.upsert(
                        order, requireNonNull(one.key()), Map.of("is", message.json(String.class))))
            .handle(
                Message.builder("out", one.id(), one.body()).attributes(one.attributes()).build());
      }
      // What was published after a read has the order of the commits.
      assertHolds(order, "{_id: 'blind', is: 'newer'}", "{_id: 'read', is: 'sent at 3'}");
      Collections.reverse(sent);
    }
  }

  @Test
  default void peeksAtADocumentOnlyUnderTheTypeOfItsId() throws Exception {
    String hex = "65a1b2c3d4e5f60718293a4b";
    apply("1", 5, changes -> changes.upsert("t", hex, Map.of("n", 1)));
    Target target = Target.named("t");

    assertThat(store().peek(DocKey.of(target, new BsonObjectId(new ObjectId(hex))))).isEmpty();
    assertThat(FieldChange.of(store().peek(DocKey.of(target, new BsonString(hex))).orElseThrow()))
        .contains(new FieldChange("n", "1", Instant.ofEpochMilli(5), null, null));
  }
}
