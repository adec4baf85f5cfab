package dev.mailroom.lambda;

import com.amazonaws.services.lambda.runtime.Context;
import com.amazonaws.services.lambda.runtime.RequestStreamHandler;
import com.fasterxml.jackson.databind.JsonNode;
import dev.mailroom.Message;
import dev.mailroom.MessageIterator;
import dev.mailroom.Origin;
import dev.mailroom.consume.BatchRunner;
import dev.mailroom.sqs.SqsRecord;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;

/**
 * Runs an iterator on the records of an SQS event, and answers with those that are not done. Extend
 * it with a public constructor without arguments, and give the event source {@code
 * ReportBatchItemFailures}: without that, Lambda ignores the answer and deletes every message.
 */
public abstract class SqsEventHandler implements RequestStreamHandler {
  private final BatchRunner runner;
  private final LambdaConfig config;
  private final Map<String, Origin> origins = new ConcurrentHashMap<>();

  protected SqsEventHandler(MessageIterator iterator) {
    this(iterator, LambdaConfig.builder().build());
  }

  protected SqsEventHandler(MessageIterator iterator, LambdaConfig config) {
    this.runner = new BatchRunner(iterator, config.loop);
    this.config = config;
  }

  @Override
  public final void handleRequest(InputStream event, OutputStream answer, Context context)
      throws IOException {
    List<JsonNode> records = Wire.records(Wire.read(event), "aws:sqs");
    List<Message> messages = records.stream().map(this::toMessage).toList();
    List<Integer> unfinished = runner.run(messages, Wire.timeLeft(context));
    config.embedded.flush(context.getFunctionName());
    Wire.answer(answer, unfinished.stream().map(i -> Wire.text(records.get(i), "messageId")));
  }

  private Message toMessage(JsonNode record) {
    Map<String, String> attributes = new HashMap<>();
    Map<String, String> types = new HashMap<>();
    record
        .path("messageAttributes")
        .forEachEntry(
            (name, value) -> {
              String type = value.path("dataType").asText();
              attributes.put(
                  name,
                  value.path(type.startsWith("Binary") ? "binaryValue" : "stringValue").asText());
              types.put(name, type);
            });
    Map<String, String> system = new HashMap<>();
    record
        .path("attributes")
        .forEachEntry(
            (name, value) -> {
              if (!value.isNull()) {
                system.put(name, value.asText());
              }
            });
    String arn = Wire.text(record, "eventSourceARN");
    String queue = arn.substring(arn.lastIndexOf(':') + 1);
    String topic = config.topicOfQueue.apply(queue);
    Origin origin =
        origins.computeIfAbsent(
            arn,
            unused -> config.originOfTopic.apply(topic).orElseGet(() -> SqsRecord.origin(arn)));
    return new SqsRecord(
            Wire.text(record, "messageId"), Wire.text(record, "body"), attributes, types, system)
        .toMessage(topic, queue.endsWith(".fifo")).toBuilder().origin(origin).build();
  }
}
