package dev.mailroom.lambda;

import static dev.mailroom.lambda.internal.Invocations.required;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNullElse;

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
import dev.mailroom.lambda.internal.Invocations;
import dev.mailroom.lambda.internal.WireFormat;
import dev.mailroom.spi.Origin;
import dev.mailroom.sqs.internal.SqsRecord;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.ByteBuffer;
import java.util.Base64;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Runs an iterator on the messages of an SQS event, and answers with those that must come again.
 *
 * <p>Extend it with a public constructor that has no parameters, and give Lambda the handler {@code
 * shop.Handler::handleRequest}:
 *
 * <pre>{@code
 * public final class Handler extends SqsEventHandler {
 *   public Handler() {
 *     super(message -> System.out.println(message.body()));
 *   }
 * }
 * }</pre>
 *
 * <p>If you already have a handler, keep an instance in a field and call {@link
 * #handleRequest(SQSEvent, Context)}.
 *
 * <p>The event source must have {@code ReportBatchItemFailures}. Without it, Lambda ignores the
 * answer and deletes every message.
 */
public class SqsEventHandler implements RequestStreamHandler {
  private final BatchRunner runner;
  private final LambdaConfig config;
  private final Map<String, Origin> origins = new ConcurrentHashMap<>();

  /** Makes a handler with the default options. */
  public SqsEventHandler(MessageIterator iterator) {
    this(iterator, LambdaConfig.builder().build());
  }

  /** Makes a handler with your own options, such as the concurrency or the retry delays. */
  public SqsEventHandler(MessageIterator iterator, LambdaConfig config) {
    this.runner = new BatchRunner(iterator, config.loop);
    this.config = config;
  }

  /**
   * Runs the iterator on each message, and returns before the invocation's time is up. What the
   * iterator throws is not thrown from here.
   *
   * @param event each record needs a {@code messageId}, a {@code body} and an {@code
   *     eventSourceArn}. The ARN gives the topic, and tells whether the queue is FIFO.
   * @param context a test may pass null, which allows one minute
   * @return the ids of the messages that are not done. Return this to Lambda.
   * @throws IllegalArgumentException if a record lacks one of those fields. No message has run.
   */
  public final SQSBatchResponse handleRequest(SQSEvent event, @Nullable Context context) {
    List<SQSMessage> records = Invocations.records(event.getRecords());
    List<Integer> unfinished =
        runner.run(records.stream().map(this::toMessage).toList(), Invocations.timeLeft(context));
    config.embedded.flush(Invocations.functionName(context));
    Stream<String> ids = unfinished.stream().map(i -> records.get(i).getMessageId()).distinct();
    return new SQSBatchResponse(ids.map(BatchItemFailure::new).toList());
  }

  /**
   * Does the same on the event's JSON. Lambda calls this form, because it picks the overload with
   * the most parameters. That spares the cold start the runtime's own JSON mapper.
   */
  @Override
  public final void handleRequest(InputStream event, OutputStream answer, Context context)
      throws IOException {
    SQSEvent typed = WireFormat.toSqsEvent(WireFormat.read(event));
    List<BatchItemFailure> failed = handleRequest(typed, context).getBatchItemFailures();
    WireFormat.answer(answer, failed.stream().map(BatchItemFailure::getItemIdentifier));
  }

  private Message toMessage(SQSMessage record) {
    Map<String, String> attributes = new HashMap<>();
    Map<String, String> types = new HashMap<>();
    for (var entry : withoutNulls(record.getMessageAttributes()).entrySet()) {
      MessageAttribute attribute = entry.getValue();
      ByteBuffer bytes = attribute.getBinaryValue();
      String type =
          requireNonNullElse(attribute.getDataType(), bytes == null ? "String" : "Binary");
      types.put(entry.getKey(), type);
      attributes.put(
          entry.getKey(),
          type.startsWith("Binary") && bytes != null
              ? UTF_8.decode(Base64.getEncoder().encode(bytes.duplicate())).toString()
              : requireNonNullElse(attribute.getStringValue(), ""));
    }
    String arn = required(record.getEventSourceArn(), "eventSourceARN");
    String queue = arn.substring(arn.lastIndexOf(':') + 1);
    String topic = config.topicOfQueue.apply(queue);
    Origin origin =
        origins.computeIfAbsent(
            arn,
            unused -> config.originOfTopic.apply(topic).orElseGet(() -> SqsRecord.origin(arn)));
    String id = required(record.getMessageId(), "messageId");
    String body = required(record.getBody(), "body");
    var sqs = new SqsRecord(id, body, attributes, types, withoutNulls(record.getAttributes()));
    return sqs.toMessage(topic, queue.endsWith(".fifo")).toBuilder().origin(origin).build();
  }

  private static <T> Map<String, T> withoutNulls(@Nullable Map<String, T> map) {
    Map<String, T> copy = new HashMap<>(requireNonNullElse(map, Map.of()));
    copy.values().removeAll(Collections.singleton(null));
    return copy;
  }
}
