package dev.mailroom.test;

import static dev.mailroom.testing.Eventually.inTheEnd;
import static java.time.Duration.ofMinutes;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.mailroom.Message;
import dev.mailroom.Publisher;
import dev.mailroom.Reject;
import dev.mailroom.outbox.Relay;
import dev.mailroom.sqs.SqsQueue;
import dev.mailroom.store.Inbox;
import dev.mailroom.store.spi.DocKey;
import dev.mailroom.store.spi.Target;
import dev.mailroom.testing.Destination;
import dev.mailroom.testing.TestQueue;
import dev.mailroom.testing.Threads;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.bson.BsonString;
import org.junit.jupiter.api.Test;

/** The part of {@link StoreConformance} that concerns the outbox. */
public abstract class OutboxConformance extends StoreFixture {
  @Test
  void commitsAPublicationOnceAndOnlyWithItsMessage() throws Exception {
    Destination out = topic("out");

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
  void sendsEachKeyInCommitOrderWhicheverThreadWroteIt() {
    Destination out = topic("out");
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
  void sendsOtherKeysPastOneThatIsStuckWithALongBacklog() {
    Destination out = topic("out");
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
  void sendsThreeMessagesOf600KibToSqsWhole() {
    TestQueue queue = TestQueue.standard();
    store().outbox().addTopic("out", new SqsQueue(queue.config().build()).publisher());
    List<String> texts = IntStream.range(0, 3).mapToObj(i -> i + "€".repeat(204_800)).toList();

    texts.forEach(text -> store().addToOutbox("out", text.startsWith("0") ? null : "k", text));
    relayAll();

    assertThat(queue.takeAll().stream().map(message -> message.body().hashCode()))
        .containsExactlyInAnyOrderElementsOf(
            texts.stream().map(text -> ('"' + text + '"').hashCode()).toList());
  }

  @Test
  void refusesWhatCouldNeverBeSentWhenItIsStaged() {
    store()
        .outbox()
        .addTopic("out", new SqsQueue(TestQueue.standard().config().build()).publisher());

    assertThatThrownBy(() -> apply("1", 0, changes -> changes.publish("otu", 1)))
        .isInstanceOf(Reject.class)
        .hasMessage("cannot publish to the unknown topic \"otu\"; did you mean \"out\"?");
    // It would fit, but for the attributes.
    assertThatThrownBy(() -> store().addToOutbox("out", "k", "x".repeat(1_048_570)))
        .isInstanceOf(Reject.class)
        .hasMessageContaining("SQS takes");
    assertThat(store().outbox().isEmpty()).isTrue();
  }

  @Test
  void insertsPlainDocumentsForACollectionTopicInTheSameCommit() throws Exception {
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
  void addsOneDocumentOrManyToTheOutboxCollectionByDefault() {
    store().addToOutbox(new Stock("a", 1));
    store().addToOutbox(List.of(Map.of("sku", "b", "count", 2), Map.of("sku", "c", "count", 3)));

    assertThat(documents("outbox"))
        .hasSize(3)
        .allSatisfy(
            document -> assertThat(document).containsOnlyKeys("_id", "sku", "count", "createdAt"));
  }

  @Test
  void carriesTheVersionToTheNextWorker() throws Exception {
    Destination out = topic("out");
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
                    changes.upsert(order, one.key(), Map.of("is", message.json(String.class))))
            .handle(
                Message.builder("out", one.id(), one.body()).attributes(one.attributes()).build());
      }
      // What was published after a read has the order of the commits.
      assertHolds(order, "{_id: 'blind', is: 'newer'}", "{_id: 'read', is: 'sent at 3'}");
      Collections.reverse(sent);
    }
  }
}
