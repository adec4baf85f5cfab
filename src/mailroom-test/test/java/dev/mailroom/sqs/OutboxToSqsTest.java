package dev.mailroom.sqs;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.mailroom.Reject;
import dev.mailroom.memory.MemoryStore;
import dev.mailroom.store.spi.InboxStore;
import dev.mailroom.test.InboxStoreFixture;
import dev.mailroom.testing.TestQueue;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** How the outbox meets the size limit of SQS, which is the same for every store. */
class OutboxToSqsTest implements InboxStoreFixture {
  private final MemoryStore store = new MemoryStore();
  private final TestQueue queue = TestQueue.standard();

  @Override
  public InboxStore store() {
    return store;
  }

  @BeforeEach
  void addTopic() {
    store.outbox().addTopic("out", new SqsQueue(queue.config().build()).publisher());
  }

  @Test
  void sendsThreeMessagesOf600KibToSqsWhole() {
    List<String> texts = IntStream.range(0, 3).mapToObj(i -> i + "€".repeat(204_800)).toList();

    texts.forEach(text -> store.addToOutbox("out", text.startsWith("0") ? null : "k", text));
    relayAll();

    assertThat(queue.takeAll().stream().map(message -> message.body().hashCode()))
        .containsExactlyInAnyOrderElementsOf(
            texts.stream().map(text -> ('"' + text + '"').hashCode()).toList());
  }

  @Test
  void refusesABodyThatWouldFitWithoutItsAttributes() {
    assertThatThrownBy(() -> store.addToOutbox("out", "k", "x".repeat(1_048_570)))
        .isInstanceOf(Reject.class)
        .hasMessageContaining("SQS takes");
    assertThat(store.outbox().isEmpty()).isTrue();
  }
}
