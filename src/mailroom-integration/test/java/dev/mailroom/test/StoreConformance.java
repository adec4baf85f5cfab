package dev.mailroom.test;

import static dev.mailroom.testing.Eventually.eventually;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.fasterxml.jackson.databind.JsonNode;
import dev.mailroom.Message;
import dev.mailroom.Reject;
import dev.mailroom.RetryAfter;
import dev.mailroom.outbox.internal.Backlog;
import dev.mailroom.sqs.SqsProcessor;
import dev.mailroom.store.FailedMessage;
import dev.mailroom.store.Inbox;
import dev.mailroom.store.InboxIterator;
import dev.mailroom.store.internal.bson.BsonToJson;
import dev.mailroom.store.internal.bson.JsonToBson;
import dev.mailroom.store.spi.Mark;
import dev.mailroom.store.spi.NumberAddition;
import dev.mailroom.testing.TestQueue;
import dev.mailroom.testing.Threads;
import java.io.IOException;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.UUID;
import java.util.concurrent.CyclicBarrier;
import java.util.concurrent.atomic.AtomicInteger;
import org.bson.BsonDocument;
import org.bson.BsonInt32;
import org.bson.BsonString;
import org.bson.types.ObjectId;
import org.junit.jupiter.api.Test;

/** What every store must do, seen through the inbox as a user sees it. */
public abstract class StoreConformance extends WriteBackConformance {
  @Test
  void appliesAMessageOnceForEachWorkerAndTopic() throws Exception {
    AtomicInteger runs = new AtomicInteger();
    InboxIterator count =
        (message, changes) -> {
          runs.incrementAndGet();
          changes.increment("counts", "all", "n", 1);
        };

    for (int repeat = 0; repeat < 2; repeat++) {
      Inbox.of(store(), "billing", count).handle(message("1", 0));
      Inbox.of(store(), "shipping", count).handle(message("1", 0));
      Inbox.of(store(), "shipping", count).handle(Message.builder("returns", "1", "{}").build());
    }

    assertHolds("counts", "{_id: 'all', n: 3}");
    assertThat(runs).hasValue(3);
  }

  @Test
  void findsTheRepeatsOfAPureIteratorAtTheCommit() {
    topic("out");
    InboxIterator count =
        pure(
            (message, changes) -> {
              changes.increment("counts", "all", "n", 1);
              changes.publish("out", message.id(), Map.of());
            });
    Threads.run(10, i -> inbox(count).handle(message("id" + i * 2, i)));

    Threads.run(20, i -> inbox(count).handle(message("id" + i, i)));

    assertHolds("counts", "{_id: 'all', n: 20}");
    assertThat(Backlog.of(store().outbox().relays(), 1))
        .extracting(Backlog::records)
        .containsExactly(20L);
  }

  @Test
  void letsARepeatPassThatAPureIteratorOrItsCommitWouldNowRefuse() throws Exception {
    apply("1", 0, changes -> changes.upsert("t", "a", Map.of("n", "text")));
    List<InboxIterator> changed =
        List.of(
            (message, changes) -> {
              throw new Reject("no route");
            },
            (message, changes) -> {
              throw new RetryAfter(Duration.ofSeconds(1));
            },
            (message, changes) -> {
              throw new IOException("broken");
            },
            (message, changes) -> changes.increment("t", "a", "n", 1));

    for (InboxIterator refusing : changed) {
      inbox(pure(refusing)).handle(message("1", 0));
      assertThatThrownBy(() -> inbox(pure(refusing)).handle(message("2", 1)))
          .isInstanceOfAny(Reject.class, RetryAfter.class, IOException.class);
    }

    assertHolds("t", "{_id: 'a', n: 'text'}");
  }

  @Test
  void looksBeforeAPureIteratorRunsOnARedeliveryAndOnceRepeatsHaveBegun() throws Exception {
    AtomicInteger runs = new AtomicInteger();
    InboxIterator counted = pure((message, changes) -> runs.incrementAndGet());
    Inbox inbox = inbox(counted);

    for (int delivery = 0; delivery < 5; delivery++) {
      inbox.handle(message("1", 0));
    }
    inbox(counted).handle(message("1", 0).toBuilder().receiveCount(2).build());

    assertThat(runs).hasValue(2);
  }

  @Test
  void appliesTwinsThatRunAtTheSameTimeOnce() {
    CyclicBarrier allRunning = new CyclicBarrier(20);
    Inbox inbox =
        inbox(
            (message, changes) -> {
              allRunning.await();
              changes.increment("counts", "all", "n", 1);
            });

    Threads.run(20, i -> inbox.handle(message("id" + i % 4, i)));

    assertHolds("counts", "{_id: 'all', n: 4}");
  }

  @Test
  void tellsRepeatsByIdFieldAndFallsBackWhereItIsToldTo() throws Exception {
    List<String> ids = new ArrayList<>();
    Inbox inbox =
        inbox((message, changes) -> ids.add(message.id()))
            .withIdField(List.of("meta.id", "$messageId"));
    List<String> bodies =
        List.of(
            "{\"a\":{\"id\":1},\"meta\":{\"id\":\"x\"}}",
            "{\"meta\":{\"id\":\"x\"}}",
            "{\"meta\":{\"id\":9999999999999999999}}",
            "{\"meta\":{\"id\":null}}",
            "{\"meta\":{\"id\":\"\"}}",
            "{}");

    for (int i = 0; i < bodies.size(); i++) {
      inbox.handle(Message.builder("t", "own" + i, bodies.get(i)).build());
    }

    assertThat(ids).containsExactly("x", "9999999999999999999", "own3", "own4", "own5");
  }

  @Test
  void commitsNothingWhenTheIteratorThrowsOrOneWriteIsRefused() throws Exception {
    put("t", json("{_id: 'text', n: 'seven'}"));

    assertThatThrownBy(
            () ->
                apply(
                    "1",
                    0,
                    changes -> {
                      changes.upsert("t", "a", Map.of("n", 1));
                      throw new IllegalStateException("broken");
                    }))
        .hasMessage("broken");
    assertThatThrownBy(
            () ->
                apply(
                    "1",
                    0,
                    changes -> {
                      changes.upsert("t", "a", Map.of("n", 1));
                      changes.increment("t", "text", "n", 1);
                    }))
        .isInstanceOf(Reject.class)
        .hasMessageContaining("other than a number");

    assertHolds("t", "{_id: 'text', n: 'seven'}");
    assertThat(store().isMarked(new Mark("w", "t", "1"))).isFalse();
  }

  @Test
  void commitsNothingOfARunThatWasInterrupted() {
    assertThatThrownBy(
            () ->
                apply(
                    "1",
                    0,
                    changes -> {
                      changes.upsert("t", "a", Map.of("half", true));
                      Thread.currentThread().interrupt();
                    }))
        .isInstanceOf(InterruptedException.class);

    assertHolds("t");
  }

  @Test
  void harmsOnlyTheBadMessageAmongMany() {
    put("t", json("{_id: 13, n: 'text'}"));
    Inbox inbox =
        inbox((message, changes) -> changes.increment("t", Integer.valueOf(message.id()), "n", 1));

    List<Throwable> failures = Threads.attempt(40, i -> inbox.handle(message("" + i, i)));

    assertThat(failures.get(13)).isInstanceOf(Reject.class);
    assertThat(failures).filteredOn(failure -> failure != null).hasSize(1);
    assertThat(documents("t")).filteredOn(document -> document.isInt32("n")).hasSize(39);
  }

  @Test
  void mergesFieldsAndLetsNoOlderMessageOverwriteANewerOne() throws Exception {
    apply("booked", 2, changes -> changes.upsert("t", 7, Map.of("status", "booked", "staff", 31)));
    apply(
        "opened", 1, changes -> changes.upsert("t", 7L, Map.of("status", "open", "site", "north")));
    apply("other", 1, changes -> changes.upsert("t", "7", Map.of("status", "open")));

    assertHolds(
        "t", "{_id: 7, status: 'booked', staff: 31, site: 'north'}", "{_id: '7', status: 'open'}");
  }

  @Test
  void breaksTiesTheSameWayInEitherOrder() throws Exception {
    for (String order : List.of("ab", "ba")) {
      for (String body : order.split("", 2)) {
        inbox((message, changes) -> changes.upsert("t", order, Map.of("winner", message.body())))
            .handle(
                Message.builder("t", UUID.randomUUID().toString(), body)
                    .sentAt(Instant.EPOCH)
                    .build());
      }
    }

    assertThat(documents("t").stream().map(document -> document.get("winner")).distinct())
        .hasSize(1);
  }

  @Test
  void ordersAGroupByItsSequenceWhenTheSourcesClockStepsBack() throws Exception {
    Inbox inbox = inbox((message, changes) -> changes.upsert("t", 1, Map.of("last", message.id())));

    inbox.handle(
        message("9", 5).toBuilder()
            .position(new Message.Position("g", BigInteger.valueOf(9)))
            .build());
    inbox.handle(
        message("10", 4).toBuilder().position(new Message.Position("g", BigInteger.TEN)).build());

    assertHolds("t", "{_id: 1, last: '10'}");
  }

  @Test
  void letsNoOlderMessageBringBackADeletedDocument() throws Exception {
    apply("delete", 5, changes -> changes.delete("t", "a"));
    apply("older", 4, changes -> changes.upsert("t", "a", Map.of("old", true)));
    assertHolds("t");

    apply("newer", 6, changes -> changes.upsert("t", "a", Map.of("new", true)));
    apply("oldest", 3, changes -> changes.upsert("t", "a", Map.of("old", true)));
    assertHolds("t", "{_id: 'a', new: true}");
  }

  @Test
  void endsAsIfUpsertsIncrementsAndDeletesHadComeInOrder() {
    record Step(int document, int version, int kind, String field, int value) {}
    Random random = new Random(11);
    List<Step> steps = new ArrayList<>();
    Map<Integer, BsonDocument> expected = new HashMap<>();
    for (int version = 0; version < 180; version++) {
      Step step =
          new Step(
              random.nextInt(18),
              version,
              random.nextInt(7),
              "f" + random.nextInt(3),
              random.nextInt(99));
      steps.add(step);
      BsonDocument document =
          expected.computeIfAbsent(step.document, id -> new BsonDocument("_id", new BsonInt32(id)));
      int base = step.kind < 4 ? document.getInt32(step.field, new BsonInt32(0)).getValue() : 0;
      document.put(step.field, new BsonInt32(base + step.value));
      if (step.kind == 0) {
        expected.remove(step.document);
      }
    }
    Collections.shuffle(steps, random);

    Threads.run(
        30,
        thread -> {
          for (Step step : steps.subList(thread * 6, thread * 6 + 6)) {
            apply(
                "" + step.version,
                step.version,
                changes -> {
                  if (step.kind == 0) {
                    changes.delete("t", step.document);
                  } else if (step.kind < 4) {
                    changes.increment("t", step.document, step.field, step.value);
                  } else {
                    changes.upsert("t", step.document, Map.of(step.field, step.value));
                  }
                });
          }
        });

    assertThat(documents("t")).containsExactlyInAnyOrderElementsOf(expected.values());
  }

  @Test
  void refusesASetThatIsTooLateToPlaceAmongIncrements() throws Exception {
    for (int version = 10; version < 50; version++) {
      apply("" + version, version * 2L, changes -> changes.increment("t", 1, "n", 1));
    }

    assertThatThrownBy(() -> apply("amid", 23, changes -> changes.upsert("t", 1, Map.of("n", 0))))
        .isInstanceOf(Reject.class)
        .hasMessageContaining("increments late");
    apply("before all", 0, changes -> changes.upsert("t", 1, Map.of("n", 100)));

    assertHolds("t", "{_id: 1, n: 140}");
  }

  @Test
  void widensASumAsMongoDbDoes() throws Exception {
    put("t", json("{_id: 1, int: 2147483647, double: 1, decimal: 0.1}"));

    apply(
        "1",
        0,
        changes -> {
          changes.increment("t", 1, "int", 1);
          changes.increment("t", 1, "double", 0.5);
          changes.increment("t", 1, "decimal", new BigDecimal("0.20"));
        });

    assertHolds(
        "t", "{_id: 1, int: NumberLong(2147483648), double: 1.5, decimal: NumberDecimal('0.30')}");
  }

  @Test
  void runsAgainWhenWhatItReadHasChangedOrAppeared() throws Exception {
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
  void losesNoUpdateOfAHotDocumentWhateverTheSendingOrder() {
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
  void runsAgainWhenItFailedOnTwoReadsThatNeverHeldTogether() throws Exception {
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
  void showsARunItsOwnWrites() throws Exception {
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
  void keepsStoredTypesWhenADocumentIsWrittenBack() throws Exception {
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
  void storesTimesAndDecimalsAsSuchAndReadsThemBack() throws Exception {
    record Payment(Instant at, BigDecimal amount, UUID payer) {}
    Payment payment =
        new Payment(Instant.parse("2026-01-01T00:00:00Z"), new BigDecimal("5.25"), new UUID(0, 1));

    apply("1", 0, changes -> changes.upsert("t", 1, payment));

    assertHolds(
        "t",
        "{_id: 1, at: ISODate('2026-01-01T00:00:00Z'), amount: NumberDecimal('5.25'), payer: '00000000-0000-0000-0000-000000000001'}");
    apply("2", 0, changes -> assertThat(changes.get("t", 1, Payment.class)).contains(payment));
  }

  @Test
  void readsBackAPayloadAsSentAfterTwoUpserts() throws Exception {
    String payload =
        """
        {"$comment": "$price", "a.b": "$5.00", "now": "$$NOW", "when": {"$date": 1}, "e": {"$set": {"x.y": []}},
         "ref": {"$ref": 1, "$db": 2}, "long": 9223372036854775807, "longer": 9999999999999999999,
         "fine": 0.12345678901234567890123, "text": "żółć \\u0000 🙂", "none": null}""";
    Inbox inbox = inbox((message, changes) -> changes.upsert("t", "$id", message.json()));
    BsonDocument expected = JsonToBson.document(payload).append("_id", new BsonString("$id"));

    for (String id : List.of("insert", "update")) {
      inbox.handle(Message.builder("t", id, payload).build());
      assertThat(documents("t")).containsExactly(asStored(expected));
    }
    apply(
        "read",
        0,
        changes ->
            assertThat(changes.get("t", "$id", JsonNode.class).orElseThrow().get("longer"))
                .hasToString("9999999999999999999"));
  }

  @Test
  void rejectsWhatItCannotHoldAndNamesTheCause() {
    Object deep = "x";
    for (int level = 0; level < 100; level++) {
      deep = List.of(deep);
    }

    assertRejects("100 levels", "a", Map.of("f", deep));
    assertRejects("U+0000", "a", Map.of("a\0b", 1));
    assertRejects("surrogate", "a", Map.of("f", "\uD800"));
    assertRejects(
        store().sums() == NumberAddition.EXACT ? "38 digits" : "34 digits",
        "a",
        Map.of("f", BigInteger.TEN.pow(40).add(BigInteger.ONE)));
    assertRejects("_mailroom", "a", Map.of("_mailroom", 1));
    assertRejects("differs from the id", "a", Map.of("_id", "b"));
    assertRejects("cannot be an id", Map.of("$ne", 1), Map.of());
    assertRejects("cannot be an id", List.of(1), Map.of());
    assertRejects("no value for docIdField", null, Map.of());
    assertHolds("t");
  }

  @Test
  void keepsAFailedMessageWholeAndOnce() {
    Message message =
        Message.builder("t", "own", "{\"$date\": żółć")
            .attributes(Map.of("a.b", "$c"))
            .attributeTypes(Map.of("a.b", "String.x"))
            .systemAttributes(Map.of("SenderId", "s"))
            .envelope("{}")
            .receiveCount(3)
            .sentAt(Instant.ofEpochMilli(5))
            .position(new Message.Position("g", new BigInteger("18849496460467696128")))
            .build();
    FailedMessage failed =
        new FailedMessage("w", "id", message, "why", "trace", 4, Instant.ofEpochMilli(9));
    FailedMessage sameId =
        new FailedMessage(
            "w",
            "id",
            message.toBuilder().body("other").build(),
            "why",
            "",
            1,
            Instant.ofEpochMilli(10));

    List.of(failed, failed, sameId).forEach(store()::addFailed);

    assertThat(store().failed(10)).usingRecursiveComparison().isEqualTo(List.of(failed, sameId));
  }

  @Test
  void movesAFailingMessageToFailedThroughAWrappedInbox() {
    TestQueue queue = TestQueue.standard();
    queue.send("{\"sku\": \"a\"}", "not json", "{\"sku\": \"broken\"}");
    Inbox inbox =
        inbox(
            (message, changes) -> {
              Stock stock = message.json(Stock.class);
              changes.upsert("t", stock.sku(), Map.of());
              if (stock.sku().equals("broken")) {
                throw new IllegalStateException("it broke");
              }
            });

    try (SqsProcessor processor =
        SqsProcessor.create(
            message -> inbox.handle(message),
            queue.config().retryDelays(Duration.ZERO, Duration.ZERO).build())) {
      processor.startProcessingQueue();
      eventually(() -> assertThat(queue.size()).isZero());
    }

    assertHolds("t", "{_id: 'a'}");
    assertThat(store().failed(10))
        .extracting(
            failed -> failed.attempts() + " " + failed.reason() + " " + failed.message().body())
        .containsExactlyInAnyOrder(
            "1 the body is not JSON (line 1, column 4) not json",
            "3 java.lang.IllegalStateException: it broke {\"sku\": \"broken\"}");
  }

  @Test
  void keepsNestedFieldsThatTheClassDoesNotKnow() throws Exception {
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
  void versionsWhatARunSetsAfterAReadButNotWhatItOnlyCopies() throws Exception {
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
  void findsADocumentByItsDocIdField() throws Exception {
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
  void findsADocumentByACompoundDocIdField() throws Exception {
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
            document -> {
              return BsonToJson.plain(document.get("site"))
                  + BsonToJson.plain(document.get("shift"))
                  + BsonToJson.plain(document.get("n", document.get("seen")));
            })
        .containsExactlyInAnyOrder("$a{\"day\":1}2", "$a{\"day\":2}2", "b{\"day\":1}true");
  }

  @Test
  void keepsAFailedMessageOfTheLargestSize() {
    String body = "€".repeat(349_000);

    store()
        .addFailed(
            new FailedMessage(
                "w",
                "id",
                Message.builder("t", "id", body).envelope(body).build(),
                "why",
                "",
                1,
                Instant.now()));

    assertThat(store().failed(5))
        .singleElement()
        .satisfies(failed -> assertThat(failed.message().body()).isEqualTo(body));
  }

  private void assertRejects(String cause, Object id, Object value) {
    assertThatThrownBy(() -> apply("1", 0, changes -> changes.upsert("t", id, value)))
        .isInstanceOf(Reject.class)
        .hasMessageContaining(cause);
  }
}
