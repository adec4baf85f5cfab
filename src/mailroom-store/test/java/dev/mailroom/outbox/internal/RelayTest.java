package dev.mailroom.outbox.internal;

import static dev.mailroom.testing.Eventually.eventually;
import static dev.mailroom.testing.Eventually.steadily;
import static java.time.Duration.ofHours;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;

import dev.mailroom.Publisher;
import dev.mailroom.Publisher.Outgoing;
import dev.mailroom.Publisher.Receipt;
import dev.mailroom.memory.MemoryStore;
import dev.mailroom.memory.SettableClock;
import dev.mailroom.outbox.Relay;
import dev.mailroom.outbox.spi.OutboxRecord;
import dev.mailroom.testing.Destination;
import java.time.Instant;
import java.time.InstantSource;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class RelayTest {
  private final MemoryStore store = new MemoryStore();
  private final Destination out = new Destination();
  private final StoreOutbox outbox = StoreOutbox.of(store).addTopic("out", out);

  @Test
  void wakesOnACommitThoughItsClockStandsStill() {
    try (Relay relay = new BackgroundRelay(outbox.relays(), InstantSource.fixed(Instant.EPOCH))) {
      for (int n = 1; n <= 3; n++) {
        int sent = n;
        store.addToOutbox("out", "k", n);
        steadily(() -> assertThat(out.bodies()).hasSize(sent));
      }
    }
  }

  @Test
  void retriesOnlyWhatWasNotConfirmed() {
    AtomicInteger requests = new AtomicInteger();
    List<String> offered = new CopyOnWriteArrayList<>();
    outbox.addTopic(
        "flaky",
        new Publisher() {
          @Override
          public Optional<String> objection(Outgoing message) {
            return Optional.empty();
          }

          @Override
          public Receipt publish(List<Outgoing> batch) {
            batch.forEach(message -> offered.add(message.id()));
            return switch (requests.incrementAndGet()) {
              case 1 ->
                  new Receipt(
                      out.publish(batch.subList(1, batch.size())).accepted(), "one was refused");
              case 3 -> throw new IllegalStateException();
              default -> out.publish(batch);
            };
          }
        });
    store.addToOutbox("flaky", null, IntStream.range(0, 25).boxed().toList());

    relayAll();

    assertThat(out.bodies()).hasSize(25).doesNotHaveDuplicates();
    assertThat(offered).hasSizeBetween(31, 36);
    assertThat(Set.copyOf(offered)).as("the ids stay the same").hasSize(25);
  }

  @Test
  void letsOtherKeysAndTopicsFlowWhileSendingOneKeyHangs() {
    CompletableFuture<Boolean> hang = new CompletableFuture<>();
    CountDownLatch hanging = new CountDownLatch(1);
    out.refuse(
        message -> {
          if (message.body().equals("\"A1\"")) {
            hanging.countDown();
            return hang.join();
          }
          return false;
        });
    store.addToOutbox("out", "A", List.of("A1", "A2"));

    try (Relay first = outbox.startRelay();
        Relay second = outbox.startRelay()) {
      eventually(() -> assertThat(hanging.getCount()).isZero());
      store.addToOutbox("out", "B", List.of("B1", "B2"));
      steadily(() -> assertThat(out.bodies()).containsExactly("\"B1\"", "\"B2\""));
      hang.complete(false);
      steadily(() -> assertThat(out.bodiesOf("A")).containsExactly("\"A1\"", "\"A2\""));
    }
  }

  @Test
  void sendsTheCompanyOfAKeyThatFailsWholeRequests() {
    out.refuse(
        message -> {
          if ("bad".equals(message.key())) {
            throw new IllegalStateException();
          }
          return false;
        });
    List.of("bad", "a", "b").forEach(key -> store.addToOutbox("out", key, key));

    try (Relay relay = outbox.startRelay()) {
      eventually(() -> assertThat(out.bodies()).containsExactlyInAnyOrder("\"a\"", "\"b\""));
    }
  }

  @Test
  void retriesADestinationThatIsDownWithoutEndWhileAnotherFlows() {
    SettableClock clock = new SettableClock();
    AtomicInteger tries = new AtomicInteger();
    Destination other = new Destination();
    outbox.addTopic("other", other);
    out.refuse(message -> tries.incrementAndGet() > 0);
    store.addToOutbox("out", "k", 1);

    try (Relay relay = new BackgroundRelay(outbox.relays(), clock)) {
      eventually(
          () -> {
            clock.advance(ofHours(1));
            store.addToOutbox("other", null, 0);
            outbox.relays().listeners.forEach(listener -> listener.accept("out"));
            assertThat(tries).hasValueGreaterThan(30);
          });
      assertThat(other.bodies()).isNotEmpty();
      out.refuse(message -> false);

      eventually(() -> assertThat(outbox.isEmpty()).isTrue());
    }
    assertThat(out.bodies()).containsExactly("1");
  }

  @Test
  void drainsLongLanesAndManyKeysInOrder() {
    List<Integer> numbers = IntStream.range(0, 700).boxed().toList();
    List.of("a", "b").forEach(key -> store.addToOutbox("out", key, numbers));
    store.addToOutbox("out", null, numbers);

    relayAll();

    assertThat(out.bodies()).hasSize(2100);
    assertThat(out.bodiesOf("a"))
        .isEqualTo(out.bodiesOf("b"))
        .isEqualTo(numbers.stream().map(String::valueOf).toList());
  }

  @Test
  void forwardsABusyKeyOnlyUpToTheLastWantedRecord() {
    store.addToOutbox("out", "k", List.of(1, 2));
    OutboxRecord last = outbox.log().pending("out", Set.of()).get(1);
    out.refuse(
        message -> {
          store.addToOutbox("out", "k", 0);
          return false;
        });

    assertThat(outbox.relays().forward(Map.of(last.lane(), last.sequence()), ofSeconds(30)))
        .isEmpty();
    assertThat(out.bodies()).containsExactly("1", "2");
  }

  @Test
  void tellsTheAgeOfABacklogThatASweepCouldNotFinish() {
    CompletableFuture<Boolean> hang = new CompletableFuture<>();
    out.refuse(message -> message.body().equals("2") && hang.join());
    store.addToOutbox("out", "k", List.of(1, 2));

    assertThat(outbox.sweep(ofSeconds(1))).isPositive();
    assertThat(out.bodies()).containsExactly("1");
    hang.complete(true);
  }

  @Test
  void startsNoRelayForATopicThatHasNoRecords() {
    outbox.addTopic("read", new Destination());

    try (Relay relay = outbox.startRelay()) {
      store.addToOutbox("out", "k", 1);
      eventually(() -> assertThat(out.bodies()).containsExactly("1"));

      assertThat(outbox.relays().leasesOf("out").hasHolder()).isTrue();
      assertThat(outbox.relays().leasesOf("read").hasHolder()).isFalse();
    }
  }

  @Test
  void leavesTheKeysOfAnotherReplicasShardsToIt() {
    ShardLeases other = outbox.relays().leasesOf("out");
    other.renew(false, shard -> false);
    IntStream.range(0, 200).forEach(key -> store.addToOutbox("out", key, key));

    try (Relay relay = outbox.startRelay()) {
      eventually(
          () -> {
            other.renew(false, shard -> false);
            assertThat(outbox.log().pending("out", "89abcdef", Set.of())).isEmpty();
          });
      int left = outbox.log().pending("out", other.shards(), Set.of()).size();
      assertThat(left).isBetween(50, 150);
      assertThat(out.bodies()).hasSize(200 - left);

      other.leave();
      eventually(() -> assertThat(out.bodies()).hasSize(200).doesNotHaveDuplicates());
    }
  }

  @Test
  void handsItsShardsToAnotherReplicaWhenNothingItSendsIsAccepted() {
    SettableClock clock = new SettableClock();
    ShardLeases other = outbox.relays().leasesOf("out");
    out.refuse(message -> true);
    IntStream.range(0, 100).forEach(key -> store.addToOutbox("out", key, key));

    try (Relay relay = new BackgroundRelay(outbox.relays(), clock)) {
      eventually(() -> assertThat(other.hasHolder()).isTrue());
      eventually(
          () -> {
            clock.advance(ofSeconds(5));
            outbox.relays().listeners.forEach(listener -> listener.accept("out"));
            other.renew(false, shard -> false);
            assertThat(other.shards()).hasSize(16);
          });
    }
  }

  private void relayAll() {
    try (Relay relay = outbox.startRelay()) {
      eventually(() -> assertThat(outbox.isEmpty()).isTrue());
    }
  }
}
