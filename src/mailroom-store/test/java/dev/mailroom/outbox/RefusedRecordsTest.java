package dev.mailroom.outbox;

import static dev.mailroom.testing.Eventually.eventually;
import static java.time.Duration.ofMillis;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.mailroom.Publisher;
import dev.mailroom.Publisher.Outgoing;
import dev.mailroom.Publisher.Receipt;
import dev.mailroom.Reject;
import dev.mailroom.memory.MemoryStore;
import dev.mailroom.outbox.internal.StoreOutbox;
import dev.mailroom.store.FailedMessage;
import dev.mailroom.store.internal.failed.SkippedRecords;
import dev.mailroom.testing.Destination;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** What the outbox does with a record that its destination will not take. */
class RefusedRecordsTest {
  private static final String LARGE = "x".repeat(300_000);

  private final MemoryStore store = new MemoryStore();
  private final Destination destination = new Destination();

  @Test
  void refusesARecordOverTheDestinationsLimitWhenItIsStaged() {
    destination.objectAbove(262_144);
    store.outbox().addTopic("out", destination);

    store.addToOutbox("out", "k", "x".repeat(200_000));
    assertThatThrownBy(() -> store.addToOutbox("out", "k", LARGE))
        .isInstanceOf(Reject.class)
        .hasMessageContaining("too long for the test");
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void movesARecordThatIsRefusedForGoodToFailedAndSendsTheRestOfItsKey(boolean wholeRequest) {
    HiddenLimit limit = new HiddenLimit(wholeRequest);
    store.outbox().addTopic("out", limit);
    store.addToOutbox("out", "k", List.of("before", LARGE, "after"));

    assertThat(store.outbox().sweep(ofSeconds(30))).isZero();

    assertThat(destination.bodies()).containsExactly("\"before\"", "\"after\"");
    assertThat(StoreOutbox.of(store).relays().takeRefusedCount()).isOne();
    FailedMessage failed = store.failed(2).get(0);
    assertThat(failed.reason()).contains("over the limit");

    limit.isRaised = true;
    SkippedRecords.putBack(store, failed);
    try (Relay relay = store.outbox().startRelay()) {
      eventually(() -> assertThat(store.outbox().isEmpty()).isTrue());
    }
    assertThat(destination.bodies())
        .containsExactly("\"before\"", "\"after\"", "\"" + LARGE + "\"");
  }

  @Test
  void keepsARecordWhoseErrorMayBeTheDestinations() {
    AtomicInteger tries = new AtomicInteger();
    destination.refuse(message -> tries.incrementAndGet() > 0);
    store.outbox().addTopic("out", destination);
    store.addToOutbox("out", "k", "small");

    eventually(
        () -> {
          assertThat(store.outbox().sweep(ofMillis(200))).isPositive();
          assertThat(tries).hasValueGreaterThan(1);
        });

    assertThat(store.failed(1)).isEmpty();
    assertThat(store.outbox().isEmpty()).isFalse();
  }

  /** A destination that tells of its size limit only when a large record is sent. */
  private final class HiddenLimit implements Publisher {
    private final boolean failsWholeRequests;
    volatile boolean isRaised;

    /** When a whole request fails, a record can be blamed only if it was alone in it. */
    HiddenLimit(boolean failsWholeRequests) {
      this.failsWholeRequests = failsWholeRequests;
    }

    @Override
    public Optional<String> objection(Outgoing message) {
      return Optional.empty();
    }

    @Override
    public Receipt publish(List<Outgoing> messages) {
      List<Outgoing> small =
          messages.stream().takeWhile(one -> isRaised || !one.body().contains(LARGE)).toList();
      if (small.size() == messages.size()) {
        return destination.publish(messages);
      }
      if (failsWholeRequests && messages.size() > 1) {
        return new Receipt(List.of(), "the request is too long");
      }
      return Receipt.refusing(
          destination.publish(small).accepted(), messages.get(small.size()), "over the limit");
    }
  }
}
