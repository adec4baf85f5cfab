package dev.mailroom;

import static dev.mailroom.testing.Eventually.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import dev.mailroom.internal.Trace;
import dev.mailroom.memory.MemoryStore;
import dev.mailroom.outbox.Relay;
import dev.mailroom.sqs.SqsQueue;
import dev.mailroom.store.Inbox;
import dev.mailroom.testing.TestQueue;
import java.util.Map;
import org.junit.jupiter.api.Test;

class TraceTest {
  private static final String PARENT = "00-" + "1".repeat(32) + "-" + "2".repeat(16) + "-01";
  private static final String X_RAY =
      "Root=1-5759e988-bd862e3fe1be46a994272793;Parent=53995c3f42cd8ad8;Sampled=1";

  private final MemoryStore store = new MemoryStore();
  private final SqsQueue queue = new SqsQueue(TestQueue.standard().config().build());

  @Test
  void passesHeadersThroughTheOutboxToTheNextMessage() throws Exception {
    Message next =
        forward("small", Map.of("traceparent", PARENT, "tracestate", "broken\n", "other", "x"));

    assertThat(next.attributes())
        .containsEntry("traceparent", PARENT)
        .doesNotContainKeys("tracestate", "other", Trace.X_RAY);
    assertThat(next.systemAttributes()).containsEntry("AWSTraceHeader", X_RAY);
  }

  @Test
  void leavesThemOutWhereOnlyTheMessageFits() throws Exception {
    assertThat(Trace.of(forward("x".repeat(1_048_576 - 200), Map.of("traceparent", PARENT))))
        .isEmpty();
  }

  private Message forward(String value, Map<String, String> attributes) throws Exception {
    store.outbox().addTopic("out", queue.publisher());
    Inbox.of(store, "w", (message, changes) -> changes.publish("out", value))
        .handle(
            Message.builder("t", "1", "")
                .attributes(attributes)
                .systemAttributes(Map.of("AWSTraceHeader", X_RAY))
                .build());
    try (Relay relay = store.outbox().startRelay()) {
      eventually(() -> assertThat(store.outbox().isEmpty()).isTrue());
    }
    return queue.source().receive(1).get(0).message();
  }
}
