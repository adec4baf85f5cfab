package dev.mailroom.test;

import static dev.mailroom.test.Eventually.eventually;
import static java.time.Duration.ofMinutes;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.mailroom.Outage;
import dev.mailroom.Reject;
import dev.mailroom.outbox.Relay;
import dev.mailroom.outbox.internal.Backlog;
import dev.mailroom.outbox.internal.StoreOutbox;
import dev.mailroom.outbox.spi.OutboxLog;
import dev.mailroom.outbox.spi.OutboxRecord;
import dev.mailroom.spi.Address;
import dev.mailroom.store.PublishOptions;
import dev.mailroom.store.internal.failed.SkippedRecords;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

/**
 * The tests of a store's outbox, which every store must pass. They check that a record commits only
 * with its message, that the records of a key leave in order, and that a stuck key holds up no
 * other. The tests need no documents.
 */
public interface OutboxConformance extends InboxStoreFixture {
  @Test
  default void commitsAPublicationOnceAndOnlyWithItsMessage() throws Exception {
    Destination out = Destination.addTo(store(), "out");

    assertThatThrownBy(
            () ->
                apply(
                    "1",
                    0,
                    changes -> {
                      changes.publish("out", "k", Map.of("dropped", true));
                      throw new IllegalStateException();
                    }))
        .isInstanceOf(IllegalStateException.class);
    for (int repeat = 0; repeat < 2; repeat++) {
      apply(
          "1",
          0,
          changes -> {
            changes.publish("out", "k", new Stock("$a", 1));
            changes.publish("out", "k", new Stock("$a", 2));
            changes.publish("out", "keyless");
          });
    }
    assertThat(store().outbox().isEmpty()).isFalse();
    relayAll();

    assertThat(out.bodies())
        .hasSize(3)
        .containsSubsequence("{\"sku\":\"$a\",\"count\":1}", "{\"sku\":\"$a\",\"count\":2}")
        .contains("\"keyless\"");
  }

  @Test
  default void sendsOtherKeysPastOneThatIsStuckWithALongBacklog() {
    Destination out = Destination.addTo(store(), "out");
    out.refuse(message -> "stuck".equals(message.key()));
    for (int batch = 0; batch < 2; batch++) {
      store()
          .addToOutbox(
              "out", "stuck", IntStream.range(batch * 30, batch * 30 + 30).boxed().toList());
    }
    IntStream.range(0, 20).forEach(i -> store().addToOutbox("out", "k" + i, i));

    assertThat(store().outbox().sweep(ofMinutes(2))).isPositive();
    assertThat(out.bodies()).hasSize(20);
    out.refuse(message -> false);

    assertThat(store().outbox().sweep(ofMinutes(2))).isZero();
    assertThat(out.bodiesOf("stuck"))
        .containsExactlyElementsOf(IntStream.range(0, 60).mapToObj(String::valueOf).toList());
    assertThat(store().outbox().isEmpty()).isTrue();
  }

  @Test
  default void findsEachRecordInTheShardOfItsLaneOnly() throws Exception {
    Destination.addTo(store(), "out");
    apply(
        "1", 0, changes -> IntStream.range(0, 8).forEach(key -> changes.publish("out", key, key)));
    OutboxLog log = StoreOutbox.of(store()).log();

    List<OutboxRecord> low = log.pending("out", "01234567", Set.of());
    List<OutboxRecord> high = log.pending("out", "fedcba98", Set.of());

    assertThat(low).isNotEmpty().allMatch(record -> record.lane().charAt(0) <= '7');
    assertThat(high).hasSize(8 - low.size()).allMatch(record -> record.lane().charAt(0) > '7');
    assertThat(log.topics()).isIn(Optional.empty(), Optional.of(Set.of("out")));
  }

  @Test
  default void flushesWithoutARelayAndSaysWhyARecordStays() {
    Destination out = Destination.addTo(store(), "out");
    out.refuse(message -> message.body().equals("2"));
    store().addToOutbox("out", "k", List.of(1, 2, 3));

    assertThatThrownBy(store().outbox()::flush)
        .isInstanceOf(Outage.class)
        .hasMessageEndingWith("was not sent: refused by the test");
    out.refuse(message -> false);
    store().outbox().flush();

    assertThat(out.bodies()).containsExactly("1", "2", "3");
  }

  @Test
  default void sendsThreeMessagesOf600KibWhole() {
    Destination out = new Destination(new Address("queue", "large", null, null));
    store().outbox().addTopic("out", out);
    List<String> texts = IntStream.range(0, 3).mapToObj(i -> i + "€".repeat(204_800)).toList();

    texts.forEach(text -> store().addToOutbox("out", text.startsWith("0") ? null : "k", text));
    relayAll();

    assertThat(out.bodies().stream().map(String::hashCode))
        .containsExactlyInAnyOrderElementsOf(
            texts.stream().map(text -> ('"' + text + '"').hashCode()).toList());
  }

  @Test
  default void refusesWhatCouldNeverBeSentWhenItIsStaged() {
    Destination.addTo(store(), "out");

    assertThatThrownBy(() -> apply("1", 0, changes -> changes.publish("otu", 1)))
        .isInstanceOf(Reject.class)
        .hasMessage("cannot publish to the unknown topic \"otu\"; did you mean \"out\"?");
    assertThatThrownBy(() -> store().addToOutbox("out", "k", "x".repeat(Destination.LONGEST_BODY)))
        .isInstanceOf(Reject.class)
        .hasMessageContaining("the body is too long");
    assertThat(store().outbox().isEmpty()).isTrue();
  }

  @Test
  default void sendsToATopicThatWasAddedAfterTheRelayStarted() {
    try (Relay relay = store().outbox().startRelay()) {
      Destination late = Destination.addTo(store(), "late");
      store().addToOutbox("late", "k", 1);

      eventually(() -> assertThat(late.bodies()).containsExactly("1"));
    }
  }

  @Test
  default void letsAKeyFlowPastASkippedRecordAndTakesThatBack() throws Exception {
    Destination out = Destination.addTo(store(), "out");
    out.refuse(message -> message.body().equals("1"));
    apply(
        "1",
        0,
        changes ->
            changes.publish("out", "k", 1, PublishOptions.now().attribute("$a.b", new byte[] {1})));
    store().addToOutbox("out", "k", 2);
    StoreOutbox outbox = StoreOutbox.of(store());
    String lane = OutboxRecord.of("out", "k", "", null).lane();
    outbox.relays().forward(Map.of(lane, Long.MAX_VALUE), ofSeconds(30));

    Backlog backlog = Backlog.of(outbox.relays(), 5).get(0);
    Backlog.Head stuck = backlog.oldest().get(0);
    assertThat(List.of(backlog.records(), stuck.behind(), stuck.problem().orElseThrow()))
        .containsExactly(2L, 1L, "refused by the test");
    SkippedRecords.skip(
        store(), Backlog.withId(outbox.relays(), stuck.record().id()).orElseThrow());
    SkippedRecords.putBack(store(), store().failed(1).get(0));
    out.refuse(message -> false);
    outbox.relays().forward(Map.of(lane, Long.MAX_VALUE), ofSeconds(30));

    assertThat(out.bodies()).containsExactly("2", "1");
    assertThat(out.messages().get(1).id()).isEqualTo(stuck.record().id());
    assertThat(out.messages().get(1).attributes()).containsEntry("$a.b", "AQ==");
    assertThat(out.messages().get(1).typeOf("$a.b")).isEqualTo("Binary");
    assertThat(store().failed(1)).isEmpty();
  }

  @Test
  default void visitsEveryRecordAndSendsTheOthersWhenOneInTheMiddleIsSkipped() {
    Destination out = Destination.addTo(store(), "out");
    String large = "x".repeat(300_000);
    store().addToOutbox("out", "k", List.of(1, large, 3));
    store().addToOutbox("out", null, 4);
    Map<String, OutboxRecord> byBody = new HashMap<>();

    Backlog.visit(
        StoreOutbox.of(store()).relays(),
        page -> {
          page.forEach(record -> byBody.put(record.body(), record));
          return true;
        });

    assertThat(byBody).hasSize(4);
    SkippedRecords.skip(store(), Objects.requireNonNull(byBody.get('"' + large + '"')));
    store().outbox().flush();
    assertThat(out.bodies()).containsExactlyInAnyOrder("1", "3", "4").containsSubsequence("1", "3");
  }
}
