package dev.mailroom.test;

import static dev.mailroom.testing.Eventually.eventually;
import static dev.mailroom.testing.Eventually.steadily;
import static java.time.Duration.ofMinutes;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.mailroom.MessageIterator;
import dev.mailroom.outbox.Relay;
import dev.mailroom.spi.Notes;
import dev.mailroom.sqs.SqsConfig;
import dev.mailroom.sqs.SqsProcessor;
import dev.mailroom.store.Inbox;
import dev.mailroom.store.InboxIterator;
import dev.mailroom.testing.Destination;
import dev.mailroom.testing.TestQueue;
import java.util.List;
import org.junit.jupiter.api.Test;

/** What every store must do when names change or collide. */
public abstract class NamesConformance extends RepairConformance {
  private final InboxIterator count = (message, changes) -> changes.increment("t", 1, "n", 1);

  @Test
  void replacesANoteOnlyWhereItIsAsExpected() {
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
  void keepsAQueuesMarksThroughARenameOfItsWorkerAndTopic() {
    TestQueue queue = TestQueue.standard();

    for (String name : List.of("old", "new")) {
      queue.send("{\"id\": 7}");
      drain(Inbox.of(store(), name, count).withIdField("id"), queue.config().topic(name), queue);
    }

    assertHolds("t", "{_id: 1, n: 1}");
  }

  @Test
  void protectsTheMarksOfARenamedWorkerThatHasHadNoMessageYet() {
    TestQueue queue = TestQueue.standard();
    queue.send("{}");
    drain(Inbox.of(store(), "old", count), queue.config().topic("in"), queue);

    try (SqsProcessor renamed =
            SqsProcessor.create(inbox(count), queue.config().topic("in").build());
        SqsProcessor moved =
            SqsProcessor.create(inbox(count), TestQueue.standard().config().topic("in").build())) {
      renamed.verifyQueue();
      assertThatThrownBy(moved::verifyQueue).hasMessageContaining("movedFrom");
    }
  }

  @Test
  void keepsApartTwoInboxesThatGetOneMessage() {
    TestQueue queue = TestQueue.standard();
    Inbox first = Inbox.of(store(), "first", count);
    Inbox second = Inbox.of(store(), "second", count);
    queue.send("{}");

    drain(
        message -> {
          first.handle(message);
          second.handle(message);
        },
        queue.config(),
        queue);

    assertHolds("t", "{_id: 1, n: 2}");
  }

  @Test
  void refusesOneNameForTwoQueuesUnlessOneHasMovedToTheOther() {
    TestQueue first = TestQueue.standard();
    TestQueue second = TestQueue.standard();
    first.send("{\"id\": 7}");
    second.send("{\"id\": 7}", "{\"id\": 8}");
    drain(inbox(count).withIdField("id"), first.config().topic("in"), first);

    try (SqsProcessor other =
        SqsProcessor.create(inbox(count).withIdField("id"), second.config().topic("in").build())) {
      assertThatThrownBy(other::verifyQueue)
          .hasMessageContainingAll(first.name(), second.name(), "movedFrom");
      other.startProcessingQueue();
      steadily(() -> assertThat(second.visible()).isEqualTo(2));
    }
    store().names().movedFrom("in", first.name());
    drain(inbox(count).withIdField("id"), second.config().topic("in"), second);

    assertHolds("t", "{_id: 1, n: 2}");
  }

  @Test
  void sendsToATopicThatWasAddedAfterTheRelayStarted() {
    try (Relay relay = store().outbox().startRelay()) {
      Destination late = topic("late");
      store().addToOutbox("late", "k", 1);

      eventually(() -> assertThat(late.bodies()).containsExactly("1"));
    }
  }

  private static void drain(MessageIterator iterator, SqsConfig.Builder config, TestQueue queue) {
    try (SqsProcessor processor = SqsProcessor.create(iterator, config.build())) {
      processor.startProcessingQueue();
      eventually(() -> assertThat(queue.size()).isZero());
    }
  }
}
