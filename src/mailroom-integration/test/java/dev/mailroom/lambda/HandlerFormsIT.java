package dev.mailroom.lambda;

import static org.assertj.core.api.Assertions.assertThat;

import com.amazonaws.services.lambda.runtime.Context;
import com.amazonaws.services.lambda.runtime.RequestHandler;
import com.amazonaws.services.lambda.runtime.events.SQSBatchResponse;
import com.amazonaws.services.lambda.runtime.events.SQSEvent;
import dev.mailroom.Message;
import dev.mailroom.RetryAfter;
import dev.mailroom.memory.MemoryStore;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/**
 * Users' handlers under AWS's runtime interface client, which picks one of the overloads of {@code
 * handleRequest} by reflection.
 */
class HandlerFormsIT {
  private static final String EVENT =
      """
      {"Records": [
        {"messageId": "1", "body": "now", "eventSource": "aws:sqs",
         "eventSourceARN": "arn:aws:sqs:eu-west-1:123456789012:orders",
         "messageAttributes": {"bytes": {"dataType": "Binary", "binaryValue": "AP/+"}}},
        {"messageId": "2", "body": "later", "eventSource": "aws:sqs",
         "eventSourceARN": "arn:aws:sqs:eu-west-1:123456789012:orders"}]}
      """;

  /** The runtime loads this to map a typed event. */
  private static final String EVENT_MAPPER = "serialization.events.mixins.";

  @TempDir Path folder;

  public static final class Subclass extends SqsEventHandler {
    public Subclass() {
      super(Subclass::handle);
    }

    private static void handle(Message message) {
      if (message.body().equals("later")) {
        throw new RetryAfter(Duration.ofMinutes(10));
      }
      System.out.println(message.topic() + " " + message.attributes());
    }
  }

  public static final class Delegating implements RequestHandler<SQSEvent, SQSBatchResponse> {
    private final SqsEventHandler mailroom = new SqsEventHandler(Subclass::handle);

    @Override
    public SQSBatchResponse handleRequest(SQSEvent event, Context context) {
      return mailroom.handleRequest(event, context);
    }
  }

  public static final class OutboxSubclass extends OutboxHandler {
    public OutboxSubclass() {
      super(new MemoryStore().outbox());
    }
  }

  @ParameterizedTest
  @ValueSource(strings = {"::handleRequest", ""})
  void givesASubclassTheStreamFormAndLoadsNoEventMapper(String method) throws Exception {
    try (LambdaRuntime function = start(Subclass.class.getName() + method)) {
      assertRunsTheEvent(function);
      assertThat(loadedClasses()).contains("WireFormat").doesNotContain(EVENT_MAPPER, "org.joda");
    }
  }

  @Test
  void runsBehindAUsersOwnTypedHandler() throws Exception {
    try (LambdaRuntime function = start(Delegating.class.getName() + "::handleRequest")) {
      assertRunsTheEvent(function);
      assertThat(loadedClasses()).contains(EVENT_MAPPER);
    }
  }

  @Test
  void givesAnOutboxSubclassBothKindsOfEventAndLoadsNoEventMapper() throws Exception {
    try (LambdaRuntime function = start(OutboxSubclass.class.getName() + "::handleRequest")) {
      assertThat(function.invoke("{}").toString()).isEqualTo("{\"oldestUnsentSeconds\":0}");
      assertThat(
              Events.reported(
                  function.invoke(Files.readString(Path.of("events", "outbox-stream.json")))))
          .isEmpty();
      assertThat(loadedClasses()).contains("WireFormat").doesNotContain(EVENT_MAPPER, "org.joda");
    }
  }

  private static void assertRunsTheEvent(LambdaRuntime function) throws Exception {
    assertThat(Events.reported(function.invoke(EVENT))).containsExactly("2");
    assertThat(function.program.out()).contains("orders {bytes=AP/+}");
  }

  private LambdaRuntime start(String handler) throws Exception {
    return new LambdaRuntime(
        folder, handler, Map.of("JAVA_TOOL_OPTIONS", "-Xlog:class+load:file=classes.txt"));
  }

  private String loadedClasses() throws Exception {
    return Files.readString(folder.resolve("classes.txt"));
  }
}
