package dev.mailroom.outbox.internal;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.mailroom.Outage;
import dev.mailroom.Publisher;
import dev.mailroom.internal.Json;
import dev.mailroom.memory.MemoryStore;
import dev.mailroom.memory.SettableClock;
import dev.mailroom.spi.Address;
import dev.mailroom.spi.Origin;
import dev.mailroom.store.PublishOptions;
import dev.mailroom.store.internal.Publications;
import dev.mailroom.store.internal.names.Claim;
import dev.mailroom.store.internal.names.NameRegistry;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CopyOnWriteArrayList;
import org.junit.jupiter.api.Test;

/** What becomes of waiting timers when names change, or when two services share them. */
class TimerNamesTest {
  private final MemoryStore shared = new MemoryStore();
  private final SettableClock clock = new SettableClock();
  private final List<String> sent = new CopyOnWriteArrayList<>();

  @Test
  void refusesAnUnstatedMoveAlsoIfTheWorkerWasRenamed() {
    new Replica().reads("in", "w").sends("out", "v1").set("out", "a");

    Replica moved = new Replica().reads("in", "renamed").sends("out", "v2");

    assertThatThrownBy(moved::start)
        .isInstanceOf(Outage.class)
        .hasMessageContaining("movedFrom: [v1]");
    assertThatThrownBy(() -> moved.cancel("out", "a")).isInstanceOf(Outage.class);
  }

  @Test
  void refusesOnlyTheTimersOfAProcessThatMayBeASecondService() {
    new Replica().sends("out", "v1").set("out", "a");

    Replica unclear = new Replica().sends("out", "v2").start();

    assertThatThrownBy(() -> unclear.cancel("out", "a")).hasMessageContaining("movedFrom: [v1]");
    assertThatThrownBy(() -> unclear.set("out", "a")).hasMessageContaining("rename this topic");
  }

  @Test
  void keepsApartTheTimersOfTwoServicesWithOneTopicName() {
    Replica first = new Replica().reads("in1", "w1").sends("out", "q1").set("out", "a", "b");

    new Replica().reads("in2", "w2").sends("out", "q2").start().set("out", "a", "b");
    Replica second = new Replica().reads("in2", "w2").sends("out", "q2").start().cancel("out", "a");
    new Replica().sends("out", "q1").start().cancel("out", "b");

    assertThat(fire(first, second)).containsExactly("q1 a", "q2 b");
  }

  @Test
  void letsTheOldAndTheNewReplicaCancelEachOthersTimersDuringAMove() {
    Replica old = new Replica().reads("in", "w").sends("out", "v1").set("out", "a");
    Replica moved = new Replica().reads("in", "w").sends("out", "v2").movedFrom("out", "v1");
    moved.start().set("out", "b");
    old.outbox.topics().storedNames();

    old.cancel("out", "b").set("out", "c", "d");
    moved.cancel("out", "c");

    assertThat(fire(moved)).containsExactly("v2 a", "v2 d");
  }

  @Test
  void leavesAloneAServiceThatTakesTheOldQueueAfterAMove() {
    new Replica().reads("in", "w").sends("out", "v1").set("out", "a");
    new Replica()
        .reads("in", "w")
        .sends("out", "v2")
        .movedFrom("out", "v1")
        .start()
        .set("out", "b");
    Replica other =
        new Replica().reads("in2", "w2").sends("out", "v1").start().set("out", "a", "c");

    Replica moved = new Replica().reads("in", "w").sends("out", "v2").movedFrom("out", "v1");
    moved.start().cancel("out", "a");

    assertThat(fire(moved, other)).containsExactly("v2 b", "v1 a", "v1 c");
  }

  @Test
  void cancelsAndReplacesInBothOfTwoTopicsThatWereMerged() {
    new Replica()
        .reads("in", "w")
        .sends("one", "q1")
        .sends("two", "q2")
        .set("one", "a")
        .set("two", "b", "c", "d");

    Replica merged = new Replica().reads("in", "w").sends("one", "q1").movedFrom("one", "q2");
    merged.start().cancel("one", "a").cancel("one", "b").set("one", "c");

    assertThat(fire(merged)).containsExactlyInAnyOrder("q1 c", "q1 d");
  }

  @Test
  void followsTwoTopicsOfOneQueueThatAreRenamedOneAtATime() {
    new Replica()
        .reads("in", "w")
        .sends("one", "q")
        .sends("two", "q")
        .set("one", "a")
        .set("two", "a", "b");
    assertThatThrownBy(new Replica().reads("in", "w").sends("1", "q").sends("2", "q")::start)
        .hasMessageContaining("one at a time");

    new Replica().reads("in", "w").sends("1", "q").sends("two", "q").start();
    Replica renamed = new Replica().reads("in", "w").sends("1", "q").sends("2", "q").start();

    assertThat(fire(renamed.cancel("2", "a").cancel("2", "b"))).containsExactly("q a");
  }

  @Test
  void followsATopicToOtherCollectionsAndBackToAQueue() {
    new Replica().reads("in", "w").sends("out", "v1").set("out", "a");
    new Replica()
        .reads("in", "w")
        .inserts("out", "c1")
        .movedFrom("out", "v1")
        .start()
        .set("out", "b", "c");
    Replica moved = new Replica().reads("in", "w").inserts("out", "c2");
    assertThatThrownBy(moved::start).hasMessageContaining("movedFrom: [c1]");

    fire(moved.movedFrom("out", "c1").start().cancel("out", "c"));
    moved.set("out", "d");

    assertThat(shared.documents("c1")).isEmpty();
    assertThat(shared.documents("c2"))
        .extracting(document -> document.getString("id").getValue())
        .containsExactlyInAnyOrder("a", "b");
    assertThat(fire(new Replica().sends("out", "v2").movedFrom("out", "c2")))
        .containsExactly("v2 d");
  }

  @Test
  void startsWithoutARemovedTopicAndKeepsItsTimersAsRecords() {
    new Replica().reads("in", "w").sends("out", "q").set("out", "a");

    Replica without = new Replica().reads("in", "w").sends("other", "q2").start();

    assertThat(fire(without)).isEmpty();
    assertThat(without.outbox.topics().names.unclaimed()).containsExactly("out");
  }

  /** Makes every timer due, and returns the queue and id of each that these replicas have sent. */
  private List<String> fire(Replica... replicas) {
    clock.advance(Duration.ofDays(2));
    for (Replica replica : replicas) {
      replica.outbox.flush();
    }
    return new ArrayList<>(sent);
  }

  /** One process on the shared store. */
  private final class Replica {
    final NameRegistry names = new NameRegistry(shared.notes(), address -> false);
    final StoreOutbox outbox =
        new StoreOutbox(StoreOutbox.of(shared).log(), names, shared).useClock(clock);

    Replica reads(String queue, String worker) {
      Origin origin = new Origin(new Address("sqs", queue, null, null), null);
      names.use(new Claim(worker, queue, origin, true, Map.of(), Optional.empty()));
      return this;
    }

    Replica sends(String topic, String queue) {
      outbox.addTopic(topic, new Queue(queue, sent));
      return this;
    }

    Replica inserts(String topic, String collection) {
      outbox.addCollectionTopic(topic, collection);
      return this;
    }

    Replica movedFrom(String topic, String former) {
      names.movedFrom(topic, former);
      return this;
    }

    Replica start() {
      outbox.topics().claimTimers(true);
      return this;
    }

    Replica set(String topic, String... ids) {
      for (String id : ids) {
        PublishOptions later = PublishOptions.after(Duration.ofDays(1)).timerId(id);
        Publications.commit(
            shared, Publications.of(outbox, tx -> tx.publish(topic, "k", Map.of("id", id), later)));
      }
      return this;
    }

    Replica cancel(String topic, String id) {
      Publications.commit(shared, Publications.of(outbox, tx -> tx.cancelTimer(topic, id)));
      return this;
    }
  }

  private record Queue(String name, List<String> sent) implements Publisher {
    @Override
    public List<Address> addresses() {
      return List.of(new Address("sqs", name, null, null));
    }

    @Override
    public Optional<String> objection(Outgoing message) {
      return Optional.empty();
    }

    @Override
    public Receipt publish(List<Outgoing> messages) {
      messages.forEach(one -> sent.add(name + " " + Json.tree(one.body()).path("id").asText()));
      return new Receipt(messages, null);
    }
  }
}
