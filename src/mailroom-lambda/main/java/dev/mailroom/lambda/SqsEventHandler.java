package dev.mailroom.lambda;

import static dev.mailroom.lambda.internal.WireFormat.required;
import static java.nio.charset.StandardCharsets.UTF_8;

import com.amazonaws.services.lambda.runtime.Context;
import com.amazonaws.services.lambda.runtime.RequestStreamHandler;
import com.amazonaws.services.lambda.runtime.events.SQSBatchResponse;
import com.amazonaws.services.lambda.runtime.events.SQSBatchResponse.BatchItemFailure;
import com.amazonaws.services.lambda.runtime.events.SQSEvent;
import com.amazonaws.services.lambda.runtime.events.SQSEvent.MessageAttribute;
import com.amazonaws.services.lambda.runtime.events.SQSEvent.SQSMessage;
import dev.mailroom.Message;
import dev.mailroom.MessageIterator;
import dev.mailroom.consume.internal.BatchRunner;
import dev.mailroom.lambda.internal.WireFormat;
import dev.mailroom.spi.Origin;
import dev.mailroom.sqs.internal.SqsRecord;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.ByteBuffer;
import java.util.Base64;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.ConcurrentHashMap;

/**
 * Runs an iterator on the records of an SQS event, and answers with those that are not done. Extend
 * it with a public constructor without parameters, or call it from a handler of your own. Give the
 * event source {@code ReportBatchItemFailures}: without that, Lambda ignores the answer and deletes
 * every message.
 */
public class SqsEventHandler implements RequestStreamHandler {
  private final BatchRunner runner;
  private final LambdaConfig config;
  private final Map<String, Origin> origins = new ConcurrentHashMap<>();

  /** With the default options. */
  public SqsEventHandler(MessageIterator iterator) {
    this(iterator, LambdaConfig.builder().build());
  }

  public SqsEventHandler(MessageIterator iterator, LambdaConfig config) {
    this.runner = new BatchRunner(iterator, config.loop);
    this.config = config;
  }

  /** Returns before the invocation's time is up, and lists the records that must come again. */
  public final SQSBatchResponse handleRequest(SQSEvent event, Context context) {
    List<SQSMessage> records = required(event.getRecords(), "Records");
    List<Integer> unfinished =
        runner.run(records.stream().map(this::toMessage).toList(), WireFormat.timeLeft(context));
    config.embedded.flush(context.getFunctionName());
    return new SQSBatchResponse(
        unfinished.stream()
            .map(i -> records.get(i).getMessageId())
            .distinct()
            .map(BatchItemFailure::new)
            .toList());
  }

  /** The form that Lambda calls, as it starts faster. */
  @Override
  public final void handleRequest(InputStream event, OutputStream answer, Context context)
      throws IOException {
    SQSBatchResponse response =
        handleRequest(WireFormat.toSqsEvent(WireFormat.read(event)), context);
    WireFormat.answer(
        answer, response.getBatchItemFailures().stream().map(BatchItemFailure::getItemIdentifier));
  }

  private Message toMessage(SQSMessage record) {
    Map<String, String> attributes = new HashMap<>();
    Map<String, String> types = new HashMap<>();
    Objects.requireNonNullElse(record.getMessageAttributes(), Map.<String, MessageAttribute>of())
        .forEach(
            (name, value) -> {
              attributes.put(name, textOf(value));
              types.put(name, Objects.requireNonNullElse(value.getDataType(), "String"));
            });
    Map<String, String> system =
        new HashMap<>(Objects.requireNonNullElse(record.getAttributes(), Map.of()));
    system.values().removeIf(Objects::isNull);
    String arn = required(record.getEventSourceArn(), "eventSourceARN");
    String queue = arn.substring(arn.lastIndexOf(':') + 1);
    String topic = config.topicOfQueue.apply(queue);
    Origin origin =
        origins.computeIfAbsent(
            arn,
            unused -> config.originOfTopic.apply(topic).orElseGet(() -> SqsRecord.origin(arn)));
    return new SqsRecord(
            required(record.getMessageId(), "messageId"),
            required(record.getBody(), "body"),
            attributes,
            types,
            system)
        .toMessage(topic, queue.endsWith(".fifo")).toBuilder().origin(origin).build();
  }

  private static String textOf(MessageAttribute attribute) {
    ByteBuffer bytes = attribute.getBinaryValue();
    return bytes == null
        ? Objects.requireNonNullElse(attribute.getStringValue(), "")
        : UTF_8.decode(Base64.getEncoder().encode(bytes.duplicate())).toString();
  }
}
