package dev.mailroom.test;

import static dev.mailroom.test.PureIterator.pure;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.fasterxml.jackson.databind.JsonNode;
import dev.mailroom.Message;
import dev.mailroom.Reject;
import dev.mailroom.RetryAfter;
import dev.mailroom.memory.SettableClock;
import dev.mailroom.store.Inbox;
import dev.mailroom.store.InboxIterator;
import dev.mailroom.store.PublishOptions;
import dev.mailroom.store.internal.bson.JsonToBson;
import dev.mailroom.store.internal.merge.Version;
import dev.mailroom.store.spi.Commit;
import dev.mailroom.store.spi.DocKey;
import dev.mailroom.store.spi.DocumentStore;
import dev.mailroom.store.spi.Mark;
import dev.mailroom.store.spi.NumberAddition;
import dev.mailroom.store.spi.Target;
import dev.mailroom.store.spi.Write;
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
import java.util.stream.Stream;
import org.bson.BsonDocument;
import org.bson.BsonInt32;
import org.bson.BsonString;
import org.junit.jupiter.api.Test;

/**
 * The tests of writing documents, which every {@link DocumentStore} must pass. They check that a
 * commit is all or nothing, that documents end as if their messages had come in order, and that a
 * value is either stored unchanged or rejected with the cause.
 */
public interface DocumentWriteConformance extends DocumentStoreFixture {
  @Test
  default void listsItsDocumentsAndTombstonesAndTakesWritesBack() throws Exception {
    Target target = Target.named("t");
    DocKey kept = DocKey.of(target, new BsonString("kept"));
    DocKey gone = DocKey.of(target, new BsonString("gone"));
    apply(
        "1",
        2,
        changes -> {
          changes.upsert("t", "kept", Map.of("a", 1, "b", 2));
          changes.upsert("other", "kept", Map.of("a", 1));
          changes.delete("t", "gone");
        });
    Map<DocKey, BsonDocument> found = new HashMap<>();
    store().scan(target, found::put);
    assertThat(found).isEqualTo(Map.of(kept, store().get(kept).orElseThrow()));
    assertThat(store().tombstone(kept)).isEmpty();
    assertThat(store().tombstone(gone)).isPresent();

    Version wrote = Version.of(message("1", 2));
    List<Write> writes =
        List.of(
            new Write.Retract(kept, wrote, List.of("a")),
            new Write.Retract(kept, Version.of(message("other", 3)), List.of("b")),
            new Write.Undelete(gone, wrote),
            new Write.Upsert(gone, Version.of(message("older", 1)), json("{c: 3}"), null));
    store().commit(new Commit(Mark.random(), Map.of(), writes, List.of()));

    assertHolds("t", "{_id: 'kept', b: 2}", "{_id: 'gone', c: 3}");
  }

  @Test
  default void letsARepeatPassThatAPureIteratorOrItsCommitWouldNowRefuse() throws Exception {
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
  default void commitsNothingWhenTheIteratorThrowsOrOneWriteIsRefused() throws Exception {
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
  default void harmsOnlyTheBadMessageAmongMany() {
    put("t", json("{_id: 13, n: 'text'}"));
    Inbox inbox =
        inbox((message, changes) -> changes.increment("t", Integer.valueOf(message.id()), "n", 1));

    List<Throwable> failures = Threads.attempt(40, i -> inbox.handle(message("" + i, i)));

    assertThat(failures.get(13)).isInstanceOf(Reject.class);
    assertThat(failures).filteredOn(failure -> failure != null).hasSize(1);
    assertThat(documents("t")).filteredOn(document -> document.isInt32("n")).hasSize(39);
  }

  @Test
  default void mergesFieldsAndLetsNoOlderMessageOverwriteANewerOne() throws Exception {
    apply("booked", 2, changes -> changes.upsert("t", 7, Map.of("status", "booked", "staff", 31)));
    apply(
        "opened", 1, changes -> changes.upsert("t", 7L, Map.of("status", "open", "site", "north")));
    apply("other", 1, changes -> changes.upsert("t", "7", Map.of("status", "open")));

    assertHolds(
        "t", "{_id: 7, status: 'booked', staff: 31, site: 'north'}", "{_id: '7', status: 'open'}");
  }

  @Test
  default void breaksTiesTheSameWayInEitherOrder() throws Exception {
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
  default void ordersAGroupByItsSequenceWhenTheSourcesClockStepsBack() throws Exception {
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
  default void letsNoOlderMessageBringBackADeletedDocument() throws Exception {
    apply("delete", 5, changes -> changes.delete("t", "a"));
    apply("older", 4, changes -> changes.upsert("t", "a", Map.of("old", true)));
    assertHolds("t");

    apply("newer", 6, changes -> changes.upsert("t", "a", Map.of("new", true)));
    apply("oldest", 3, changes -> changes.upsert("t", "a", Map.of("old", true)));
    assertHolds("t", "{_id: 'a', new: true}");
  }

  @Test
  default void endsAsIfUpsertsIncrementsAndDeletesHadComeInOrder() {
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
  default void refusesASetThatIsTooLateToPlaceAmongIncrements() throws Exception {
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
  default void widensASumAsMongoDbDoes() throws Exception {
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
  default void storesTimesAndDecimalsAsSuchAndReadsThemBack() throws Exception {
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
  default void readsBackAPayloadAsSentAfterTwoUpserts() throws Exception {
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
  @SuppressWarnings("NullAway") // A caller without null checks can pass a null id.
  default void rejectsWhatItCannotHoldAndNamesTheCause() {
    Object deep = "x";
    for (int level = 0; level < 100; level++) {
      deep = List.of(deep);
    }

    assertRejects("100 levels", "a", Map.of("f", deep));
    assertRejects("U+0000", "a", Map.of("a\0b", 1));
    assertRejects("surrogate", "a", Map.of("f", "\uD800"));
    assertRejects(
        store().numberAddition() == NumberAddition.EXACT ? "38 digits" : "34 digits",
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
  default void letsNoOlderMessageBringBackAFieldThatWasUnset() throws Exception {
    apply("first", 1, changes -> changes.upsert("t", 1, Map.of("email", "a", "n", 1)));
    apply("third", 3, changes -> changes.unset("t", 1, "email"));
    apply("second", 2, changes -> changes.upsert("t", 1, Map.of("email", "b", "n", 2)));

    assertHolds("t", "{_id: 1, n: 2}");
  }

  @Test
  default void insertsPlainDocumentsForACollectionTopicInTheSameCommit() throws Exception {
    store().outbox().addCollectionTopic("audit", "log");

    apply("1", 0, changes -> changes.publish("audit", Map.of("_id", "a", "pay", "$5")));
    assertThatThrownBy(
            () ->
                apply(
                    "2",
                    0,
                    changes -> {
                      changes.upsert("t", 1, Map.of());
                      changes.publish("audit", Map.of("_id", "a"));
                    }))
        .isInstanceOf(Reject.class)
        .hasMessageContaining("another has the same");

    assertThat(store().get(DocKey.of(Target.named("log"), new BsonString("a"))))
        .contains(json("{_id: 'a', pay: '$5'}"));
    assertHolds("t");
  }

  @Test
  default void addsOneDocumentOrManyToTheOutboxCollectionByDefault() {
    store().addToOutbox(new Stock("a", 1));
    store().addToOutbox(List.of(Map.of("sku", "b", "count", 2), Map.of("sku", "c", "count", 3)));

    assertThat(documents("outbox"))
        .hasSize(3)
        .allSatisfy(
            document -> assertThat(document).containsOnlyKeys("_id", "sku", "count", "createdAt"));
  }

  private void assertRejects(String cause, Object id, Object value) {
    assertThatThrownBy(() -> apply("1", 0, changes -> changes.upsert("t", id, value)))
        .isInstanceOf(Reject.class)
        .hasMessageContaining(cause);
  }

  @Test
  default void insertsATimersDocumentWhenItIsDueAndMovesOneWithATakenIdToFailed() throws Exception {
    SettableClock clock = new SettableClock();
    store().outbox().useClock(clock).addCollectionTopic("audit", "log");
    PublishOptions later = PublishOptions.after(Duration.ofHours(1));
    apply(
        "1",
        0,
        changes ->
            Stream.of("a", "a", "b")
                .forEach(id -> changes.publish("audit", null, Map.of("_id", id), later)));
    store().outbox().flush();
    assertThat(documents("log")).isEmpty();

    clock.advance(Duration.ofHours(2));
    store().outbox().flush();

    assertThat(documents("log")).hasSize(2);
    assertThat(store().failed(5))
        .singleElement()
        .satisfies(failed -> assertThat(failed.message().body()).isEqualTo("{\"_id\":\"a\"}"))
        .satisfies(failed -> assertThat(failed.message().isDocument()).isTrue());
    assertThat(store().outbox().isEmpty()).isTrue();
  }
}
