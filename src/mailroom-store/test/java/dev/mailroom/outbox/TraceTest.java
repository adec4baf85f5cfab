package dev.mailroom.outbox;

import static dev.mailroom.testing.Eventually.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import dev.mailroom.Message;
import dev.mailroom.Publisher.Outgoing;
import dev.mailroom.internal.Trace;
import dev.mailroom.memory.MemoryStore;
import dev.mailroom.store.Inbox;
import dev.mailroom.testing.Destination;
import java.util.Map;
import org.junit.jupiter.api.Test;

/** Tracing headers pass from a message to what its iterator publishes. */
class TraceTest {
  private static final String PARENT = "00-" + "1".repeat(32) + "-" + "2".repeat(16) + "-01";
  private static final String X_RAY =
      "Root=1-5759e988-bd862e3fe1be46a994272793;Parent=53995c3f42cd8ad8;Sampled=1";

  private final MemoryStore store = new MemoryStore();
  private final Destination destination = new Destination();

  @Test
  void passesHeadersThroughTheOutboxToTheNextMessage() throws Exception {
    Outgoing next =
        forward("small", Map.of("traceparent", PARENT, "tracestate", "broken\n", "other", "x"));

    assertThat(next.attributes())
        .containsEntry("traceparent", PARENT)
        .containsEntry(Trace.X_RAY, X_RAY)
        .doesNotContainKeys("tracestate", "other");
  }

  @Test
  void leavesThemOutWhereOnlyTheMessageFits() throws Exception {
    destination.objectAbove(1000);

    Outgoing next = forward("x".repeat(900), Map.of("traceparent", PARENT));

    assertThat(next.attributes()).doesNotContainKeys("traceparent", Trace.X_RAY);
  }

  private Outgoing forward(String value, Map<String, String> attributes) throws Exception {
    store.outbox().addTopic("out", destination);
    Inbox.of(store, "w", (message, changes) -> changes.publish("out", value))
        .handle(
            Message.builder("t", "1", "")
                .attributes(attributes)
                .systemAttributes(Map.of("AWSTraceHeader", X_RAY))
                .build());
    try (Relay relay = store.outbox().startRelay()) {
      eventually(() -> assertThat(store.outbox().isEmpty()).isTrue());
    }
    return destination.messages().get(0);
  }
}
