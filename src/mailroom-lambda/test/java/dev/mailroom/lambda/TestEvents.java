package dev.mailroom.lambda;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.amazonaws.services.lambda.runtime.Context;
import com.amazonaws.services.lambda.runtime.RequestStreamHandler;
import com.amazonaws.services.lambda.runtime.events.SQSBatchResponse.BatchItemFailure;
import com.amazonaws.services.lambda.runtime.events.SQSEvent;
import com.amazonaws.services.lambda.runtime.events.SQSEvent.SQSMessage;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.lang.reflect.Proxy;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;

/** Makes typed events, and calls a handler in either form with a minute to spare. */
final class TestEvents {
  private TestEvents() {}

  /** A record's id is "id-" and its position. On a FIFO queue its first character is its group. */
  static SQSEvent sqsEvent(String queue, List<String> bodies) {
    SQSEvent event = new SQSEvent();
    event.setRecords(new ArrayList<>());
    for (String body : bodies) {
      String position = "" + event.getRecords().size();
      SQSMessage record = new SQSMessage();
      record.setMessageId("id-" + position);
      record.setBody(body);
      record.setEventSourceArn("arn:aws:sqs:eu-west-1:123456789012:" + queue);
      record.setAttributes(new HashMap<>());
      record.getAttributes().put("SentTimestamp", position);
      record.getAttributes().put("SequenceNumber", position);
      record.getAttributes().put("MessageGroupId", body.substring(0, 1));
      event.getRecords().add(record);
    }
    return event;
  }

  static List<String> reported(SqsEventHandler handler, SQSEvent event) {
    return handler
        .handleRequest(event, context(Duration.ofMinutes(1)))
        .getBatchItemFailures()
        .stream()
        .map(BatchItemFailure::getItemIdentifier)
        .toList();
  }

  static String answer(RequestStreamHandler handler, String event) throws IOException {
    ByteArrayOutputStream answer = new ByteArrayOutputStream();
    handler.handleRequest(
        new ByteArrayInputStream(event.getBytes(UTF_8)), answer, context(Duration.ofMinutes(1)));
    return answer.toString(UTF_8);
  }

  static Context context(Duration timeLeft) {
    return (Context)
        Proxy.newProxyInstance(
            TestEvents.class.getClassLoader(),
            new Class<?>[] {Context.class},
            (proxy, method, arguments) ->
                method.getReturnType() == int.class ? (Object) (int) timeLeft.toMillis() : "test");
  }
}
