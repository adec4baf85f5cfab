package dev.mailroom.lambda;

import static dev.mailroom.lambda.TestEvents.reported;
import static dev.mailroom.lambda.TestEvents.sqsEvent;
import static dev.mailroom.testing.Encoded.packed;
import static org.assertj.core.api.Assertions.assertThat;

import com.amazonaws.services.lambda.runtime.events.SQSEvent;
import dev.mailroom.Message;
import dev.mailroom.MessageIterator;
import dev.mailroom.config.internal.Config;
import dev.mailroom.config.internal.Wiring;
import dev.mailroom.memory.MemoryStore;
import dev.mailroom.store.FailedMessage;
import dev.mailroom.testing.Destination;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CopyOnWriteArrayList;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** A config file's decoders, attributes and timers on Lambda, with a store in memory. */
class PipelineHandlerTest {
  private static final String CONFIG =
      """
      store: {dynamodb: unused}
      topics:
        in: {sqs: q, decode: [base64, gzip]}
        out: {sqs: out}
      workers:
        w:
          from: in
          routes:
            - eventType: placed
              publish: {topic: out, delay: 30m, timerId: $_id, attributes: {cents: $cents}}
            - eventType: paid
              publish: {topic: out, cancelTimer: $_id}
      """;

  @TempDir Path folder;
  private final MemoryStore store = new MemoryStore();
  private final Destination out = new Destination();
  private volatile Instant now = Instant.parse("2030-01-01T00:00:00Z");
  private final List<String> intercepted = new CopyOnWriteArrayList<>();
  private Wiring mailroom;

  @BeforeEach
  void readTheConfig() throws IOException {
    Path file = Files.writeString(folder.resolve("mailroom.yaml"), CONFIG);
    mailroom = Wiring.of(Config.read(file, Map.of())).useStore(store).offline();
    mailroom.adjustLoops(loop -> loop.intercept(this::intercept));
    mailroom.store().outbox().addTopic("out", out).useClock(() -> now);
  }

  @AfterEach
  void close() {
    mailroom.close();
  }

  @Test
  void leavesATimerToTheFirstSweepAfterItIsDue() {
    List<String> bodies = List.of(event("placed", 1), event("placed", 2), event("paid", 1));
    // The bodies start alike, so they are one FIFO group.
    assertThat(reported(new PipelineHandler(mailroom), sqsEvent("q.fifo", bodies))).isEmpty();
    OutboxHandler sweeper = new OutboxHandler(store.outbox());

    now = now.plus(Duration.ofMinutes(29));
    sweeper.sweep(null);
    assertThat(out.bodies()).isEmpty();

    now = now.plus(Duration.ofMinutes(1));
    sweeper.sweep(null);
    sweeper.sweep(null);
    assertThat(out.messages())
        .extracting(one -> one.key() + " " + one.typeOf("cents") + one.attributes().get("cents"))
        .containsExactly("2 Number5");
  }

  @Test
  void movesAnUndecodableMessageToFailedEvenOnAColdStart() {
    assertThat(reported(new PipelineHandler(mailroom), sqsEvent("q", List.of("{}")))).isEmpty();

    assertThat(store.failed(5))
        .extracting(failed -> failed.message().body() + " " + failed.reason())
        .containsExactly("{} the body is not Base64");
  }

  @Test
  void decodesARedriveOnAColdStartAndOnAWarmOne() {
    out.objectAbove(0);
    reported(
        new PipelineHandler(mailroom),
        sqsEvent("q", List.of(event("placed", 1), event("placed", 2))));
    out.objectAbove(Integer.MAX_VALUE);
    PipelineHandler handler = new PipelineHandler(mailroom);

    for (FailedMessage failed : store.failed(5)) {
      SQSEvent.MessageAttribute key = new SQSEvent.MessageAttribute();
      key.setStringValue(failed.key());
      SQSEvent ticket = sqsEvent("q", List.of("{}"));
      ticket.getRecords().get(0).setMessageAttributes(Map.of(Message.REDRIVE, key));
      assertThat(reported(handler, ticket)).isEmpty();
    }

    now = now.plus(Duration.ofMinutes(30));
    store.outbox().flush();
    assertThat(out.bodies()).hasSize(2);
    assertThat(store.failed(5)).isEmpty();
    assertThat(intercepted).hasSize(4).allMatch(body -> body.contains("placed"));
  }

  private void intercept(Message message, MessageIterator next) throws Exception {
    intercepted.add(message.body());
    next.handle(message);
  }

  private static String event(String type, int id) {
    return packed("{\"eventType\": \"%s\", \"_id\": %d, \"cents\": 5}".formatted(type, id));
  }
}
