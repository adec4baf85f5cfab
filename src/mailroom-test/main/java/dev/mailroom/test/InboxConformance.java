package dev.mailroom.test;

import static dev.mailroom.test.Eventually.steadily;
import static dev.mailroom.test.PureIterator.pure;
import static java.time.Duration.ofMinutes;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.mailroom.Message;
import dev.mailroom.Reject;
import dev.mailroom.consume.ConsumerLoop;
import dev.mailroom.consume.LoopOptions;
import dev.mailroom.consume.internal.BatchRunner;
import dev.mailroom.outbox.internal.Backlog;
import dev.mailroom.outbox.internal.StoreOutbox;
import dev.mailroom.spi.Notes;
import dev.mailroom.store.Changes;
import dev.mailroom.store.FailedMessage;
import dev.mailroom.store.Inbox;
import dev.mailroom.store.InboxIterator;
import dev.mailroom.store.internal.failed.Tickets;
import dev.mailroom.store.spi.FailedHead;
import dev.mailroom.store.spi.FailedLog;
import java.math.BigInteger;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CyclicBarrier;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/**
 * The tests of a store's marks, notes and failed messages, which every store must pass. They check
 * that a message is applied once however often it comes, that marks survive a rename of the worker
 * or the topic, and that a failed message is kept whole until a redrive has applied it.
 *
 * <p>The tests need no documents. They count a message's effects in a document if the test class is
 * a {@link DocumentStoreFixture}, and in outbox records if it is not.
 */
public interface InboxConformance extends InboxStoreFixture {
  @Test
  default void appliesAMessageOnceForEachWorkerAndTopic() throws Exception {
    EffectCounter counter = EffectCounter.in(this);
    AtomicInteger runs = new AtomicInteger();
    InboxIterator count =
        (message, changes) -> {
          runs.incrementAndGet();
          counter.add(changes);
        };

    for (int repeat = 0; repeat < 2; repeat++) {
      Inbox.of(store(), "billing", count).handle(message("1", 0));
      Inbox.of(store(), "shipping", count).handle(message("1", 0));
      Inbox.of(store(), "shipping", count).handle(Message.builder("returns", "1", "{}").build());
    }

    counter.assertIs(3);
    assertThat(runs).hasValue(3);
  }

  @Test
  default void findsTheRepeatsOfAPureIteratorAtTheCommit() {
    EffectCounter counter = EffectCounter.in(this);
    Destination.addTo(store(), "out");
    InboxIterator count =
        pure(
            (message, changes) -> {
              counter.add(changes);
              changes.publish("out", message.id(), Map.of());
            });
    Threads.run(10, i -> inbox(count).handle(message("id" + i * 2, i)));

    Threads.run(20, i -> inbox(count).handle(message("id" + i, i)));

    assertThat(Backlog.of(StoreOutbox.of(store()).relays(), 1))
        .filteredOn(backlog -> backlog.topic().equals("out"))
        .extracting(Backlog::records)
        .containsExactly(20L);
    counter.assertIs(20);
  }

  @Test
  default void looksBeforeAPureIteratorRunsOnARedelivery() throws Exception {
    AtomicInteger runs = new AtomicInteger();
    Inbox inbox = inbox(pure((message, changes) -> runs.incrementAndGet()));

    inbox.handle(message("1", 0));
    inbox.handle(message("1", 0));
    assertThat(runs).hasValue(2);

    inbox.handle(message("1", 0).toBuilder().receiveCount(2).build());
    assertThat(runs).hasValue(2);
  }

  @Test
  default void appliesTwinsThatRunAtTheSameTimeOnce() {
    EffectCounter counter = EffectCounter.in(this);
    CyclicBarrier allRunning = new CyclicBarrier(20);
    Inbox inbox =
        inbox(
            (message, changes) -> {
              allRunning.await();
              counter.add(changes);
            });

    Threads.run(20, i -> inbox.handle(message("id" + i % 4, i)));

    counter.assertIs(4);
  }

  @Test
  default void tellsRepeatsByIdFieldAndFallsBackWhereItIsToldTo() throws Exception {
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
  default void commitsNothingOfARunThatWasInterrupted() {
    EffectCounter counter = EffectCounter.in(this);

    assertThatThrownBy(
            () ->
                apply(
                    "1",
                    0,
                    changes -> {
                      counter.add(changes);
                      Thread.currentThread().interrupt();
                    }))
        .isInstanceOf(InterruptedException.class);

    counter.assertIs(0);
  }

  @Test
  default void replacesANoteOnlyWhereItIsAsExpected() {
    Notes notes = store().notes();

    assertThat(
            List.of(
                notes.replace("k", "none", "a", null),
                notes.replace("k", null, "a", null),
                notes.replace("k", null, "b", null),
                notes.replace("k", "a", "$b", ofMinutes(1))))
        .containsExactly(false, true, false, true);
    assertThat(notes.get("k")).contains("$b");
    notes.remove("k");
    assertThat(notes.get("k")).isEmpty();
  }

  @Test
  default void keepsAQueuesMarksThroughARenameOfItsWorkerAndTopic() {
    EffectCounter counter = EffectCounter.in(this);
    NamedQueue queue = new NamedQueue("queue");

    for (String name : List.of("old", "new")) {
      queue.send("{\"id\": 7}");
      queue.drain(name, Inbox.of(store(), name, counter).withIdField("id"));
    }

    counter.assertIs(1);
  }

  @Test
  default void protectsTheMarksOfARenamedWorkerThatHasHadNoMessageYet() {
    EffectCounter counter = EffectCounter.in(this);
    NamedQueue queue = new NamedQueue("queue");
    queue.send("{}");
    queue.drain("in", Inbox.of(store(), "old", counter));

    try (ConsumerLoop renamed = queue.loop("in", inbox(counter));
        ConsumerLoop moved = new NamedQueue("other").loop("in", inbox(counter))) {
      renamed.verify();
      assertThatThrownBy(moved::verify).hasMessageContaining("movedFrom");
    }
  }

  @Test
  default void keepsApartTwoInboxesThatGetOneMessage() {
    EffectCounter counter = EffectCounter.in(this);
    NamedQueue queue = new NamedQueue("queue");
    Inbox first = Inbox.of(store(), "first", counter);
    Inbox second = Inbox.of(store(), "second", counter);
    queue.send("{}");

    queue.drain(
        "in",
        message -> {
          first.handle(message);
          second.handle(message);
        });

    counter.assertIs(2);
  }

  @Test
  default void refusesOneNameForTwoQueuesUnlessOneHasMovedToTheOther() {
    EffectCounter counter = EffectCounter.in(this);
    NamedQueue first = new NamedQueue("first-queue");
    NamedQueue second = new NamedQueue("second-queue");
    first.send("{\"id\": 7}");
    second.send("{\"id\": 7}", "{\"id\": 8}");
    first.drain("in", inbox(counter).withIdField("id"));

    try (ConsumerLoop other = second.loop("in", inbox(counter).withIdField("id"))) {
      assertThatThrownBy(other::verify)
          .hasMessageContainingAll("first-queue", "second-queue", "movedFrom");
      other.start();
      steadily(() -> assertThat(second.waiting()).isEqualTo(2));
    }
    store().names().movedFrom("in", "first-queue");
    second.drain("in", inbox(counter).withIdField("id"));

    counter.assertIs(2);
  }

  @Test
  default void keepsAFailedMessageWholeAndOnce() {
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
  default void keepsAFailedMessageOfTheLargestSize() {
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

  @Test
  default void movesAFailingMessageToFailedThroughAWrappedInbox() {
    EffectCounter counter = EffectCounter.in(this);
    NamedQueue queue = new NamedQueue("queue");
    queue.send("{\"sku\": \"a\"}", "not json", "{\"sku\": \"broken\"}");
    Inbox inbox =
        inbox(
            (message, changes) -> {
              counter.add(changes);
              if (message.json(Stock.class).sku().equals("broken")) {
                throw new IllegalStateException("it broke");
              }
            });

    queue.drain("in", message -> inbox.handle(message));

    counter.assertIs(1);
    assertThat(store().failed(10))
        .extracting(
            failed -> failed.attempts() + " " + failed.reason() + " " + failed.message().body())
        .containsExactlyInAnyOrder(
            "1 the body is not JSON (line 1, column 4) not json",
            "3 java.lang.IllegalStateException: it broke {\"sku\": \"broken\"}");
  }

  @Test
  default void pagesThroughFailedMessagesOfOneMillisecondInOrder() {
    Instant now = Instant.ofEpochMilli(1_700_000_000_000L);
    IntStream.range(0, 3)
        .forEach(
            n ->
                store()
                    .addFailed(
                        new FailedMessage("w", "" + n, message("" + n, 5), "why", "", 1, now)));
    FailedLog log = store().failedLog();

    List<FailedHead> first = log.page(FailedHead.placeOf(now), 2);
    List<FailedHead> second = log.page(first.get(1).place(), 2);

    assertThat(Stream.concat(first.stream(), second.stream()).map(FailedHead::place))
        .hasSize(3)
        .doesNotHaveDuplicates()
        .isSorted();
    assertThat(log.page(FailedHead.placeOf(now.plusMillis(1)), 2)).isEmpty();
  }

  @Test
  default void appliesALargeRedrivenMessageOnceHoweverManyTicketsCome() throws Exception {
    EffectCounter counter = EffectCounter.in(this);
    Message large = message("1", 5).toBuilder().body("x".repeat(300_000)).build();
    store().addFailed(new FailedMessage("w", "1", large, "why", "", 1, Instant.now()));
    FailedLog log = store().failedLog();
    FailedHead head = log.page("", 1).get(0);
    log.markRedriven(List.of(head.key(), "gone"));
    assertThat(log.page("", 5)).singleElement().matches(FailedHead::redriven);
    Inbox inbox =
        inbox(
            (message, changes) -> {
              assertThat(message.id()).isEqualTo("1");
              assertThat(message.body().length()).isEqualTo(300_000);
              counter.add(changes);
            });

    for (String ticket : List.of("first", "second")) {
      inbox.handle(
          message(ticket, 9).toBuilder().attributes(Tickets.of(head, false).attributes()).build());
    }
    inbox.handle(large);

    counter.assertIs(1);
    assertThat(log.page("", 5)).isEmpty();
  }

  @Test
  default void keepsARedrivenMessageThatFailsAgain() {
    store().addFailed(new FailedMessage("w", "1", message("1", 5), "first", "", 1, Instant.now()));
    FailedHead head = store().failedLog().page("", 1).get(0);
    store().failedLog().markRedriven(List.of(head.key()));
    Inbox inbox =
        inbox(
            (message, changes) -> {
              throw new Reject("second");
            });

    List<Integer> unfinished =
        new BatchRunner(inbox, LoopOptions.builder().build())
            .run(
                List.of(
                    message("ticket", 9).toBuilder()
                        .attributes(Tickets.of(head, false).attributes())
                        .build()),
                ofMinutes(1));

    assertThat(unfinished).isEmpty();
    assertThat(store().failedLog().page("", 5))
        .extracting(one -> List.of(one.id(), one.reason(), one.redriven()))
        .containsExactly(List.of("1", "second", false));
  }

  @Test
  default void keepsARedrivenMessageThatIsAnotherWorkersOrHasNoRoute() throws Exception {
    EffectCounter counter = EffectCounter.in(this);
    store().addFailed(new FailedMessage("w", "1", message("1", 5), "why", "", 1, Instant.now()));
    Message ticket =
        message("ticket", 9).toBuilder()
            .attributes(Tickets.of(store().failedLog().page("", 1).get(0), false).attributes())
            .build();
    InboxIterator wantsNothing =
        new InboxIterator() {
          @Override
          public boolean wants(Message message) {
            return false;
          }

          @Override
          public void handle(Message message, Changes changes) {
            counter.add(changes);
          }
        };

    Inbox.of(store(), "other", counter).handle(ticket);
    assertThatThrownBy(() -> inbox(wantsNothing).handle(ticket)).hasMessageContaining("no route");

    counter.assertIs(0);
    assertThat(store().failed(5)).hasSize(1);
  }
}
