package dev.mailroom.lambda;

import static dev.mailroom.lambda.TestEvents.answer;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.amazonaws.services.lambda.runtime.events.DynamodbEvent;
import com.amazonaws.services.lambda.runtime.events.DynamodbEvent.DynamodbStreamRecord;
import dev.mailroom.memory.MemoryStore;
import dev.mailroom.testing.Destination;
import java.io.IOException;
import java.util.List;
import org.junit.jupiter.api.Test;

/** What needs no DynamoDB. OutboxHandlerIT has the events of a real stream. */
class OutboxHandlerTest {
  private final MemoryStore store = new MemoryStore();
  private final Destination out = new Destination();
  private final OutboxHandler handler = new OutboxHandler(store.outbox().addTopic("out", out));

  @Test
  void sweepsWithoutAContext() {
    store.addToOutbox("out", "a", List.of(1, 2));

    assertThat(handler.sweep(null)).isZero();

    assertThat(out.bodies()).containsExactly("1", "2");
  }

  @Test
  void sweepsOnAnEventWithoutRecords() throws IOException {
    store.addToOutbox("out", "a", 1);

    assertThat(answer(handler, "{\"source\": \"aws.events\"}"))
        .isEqualTo("{\"oldestUnsentSeconds\":0}");
    assertThat(out.bodies()).containsExactly("1");
  }

  @Test
  void refusesAnEventOfAnotherKindInBothForms() {
    DynamodbEvent other = new DynamodbEvent();
    assertThatThrownBy(() -> handler.handleRequest(other, null))
        .hasMessage("the event has no Records");

    other.setRecords(List.of(new DynamodbStreamRecord()));
    assertThatThrownBy(() -> handler.handleRequest(other, null))
        .hasMessage("a record has no dynamodb");

    assertThatThrownBy(() -> answer(handler, "{\"Records\": [{\"eventSource\": \"aws:sqs\"}]}"))
        .hasMessageContaining("eventSource is not aws:dynamodb");
  }
}
