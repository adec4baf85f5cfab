package dev.mailroom.lambda;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.amazonaws.services.lambda.runtime.Context;
import com.amazonaws.services.lambda.runtime.RequestStreamHandler;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.mailroom.internal.Json;
import dev.mailroom.testing.TestAws;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.lang.reflect.Proxy;
import java.time.Duration;
import java.util.List;
import software.amazon.awssdk.services.dynamodb.streams.DynamoDbStreamsClient;

/** Makes Lambda's events, and calls handlers inside this JVM. */
final class Events {
  private Events() {}

  /** A record's id is "id-" and its position. On a FIFO queue its first character is its group. */
  static String sqs(String queue, List<String> bodies) {
    ObjectNode event = Json.mapper().createObjectNode();
    ArrayNode records = event.putArray("Records");
    for (String body : bodies) {
      int position = records.size();
      records
          .addObject()
          .put("messageId", "id-" + position)
          .put("body", body)
          .put("eventSource", "aws:sqs")
          .put("eventSourceARN", "arn:aws:sqs:eu-west-1:123456789012:" + queue)
          .putObject("attributes")
          .put("SentTimestamp", "" + position)
          .put("SequenceNumber", "" + position)
          .put("MessageGroupId", body.substring(0, 1));
    }
    return event.toString();
  }

  /** The inserts on a table's real stream, as Lambda would pass them. */
  static String stream(String table) {
    try (DynamoDbStreamsClient streams = TestAws.client(DynamoDbStreamsClient.builder())) {
      String arn =
          TestAws.DYNAMODB
              .describeTable(request -> request.tableName(table))
              .table()
              .latestStreamArn();
      ObjectNode event = Json.mapper().createObjectNode();
      ArrayNode records = event.putArray("Records");
      for (var shard :
          streams.describeStream(request -> request.streamArn(arn)).streamDescription().shards()) {
        String start =
            streams
                .getShardIterator(
                    request ->
                        request
                            .streamArn(arn)
                            .shardId(shard.shardId())
                            .shardIteratorType("TRIM_HORIZON"))
                .shardIterator();
        for (var record : streams.getRecords(request -> request.shardIterator(start)).records()) {
          ObjectNode keys =
              records
                  .addObject()
                  .put("eventSource", "aws:dynamodb")
                  .put("eventName", record.eventNameAsString())
                  .putObject("dynamodb")
                  .put("SequenceNumber", record.dynamodb().sequenceNumber())
                  .putObject("Keys");
          record
              .dynamodb()
              .keys()
              .forEach((name, value) -> keys.putObject(name).put("S", value.s()));
        }
      }
      return event.toString();
    }
  }

  static JsonNode invoke(RequestStreamHandler handler, String event, Duration time)
      throws IOException {
    Context context =
        (Context)
            Proxy.newProxyInstance(
                Events.class.getClassLoader(),
                new Class<?>[] {Context.class},
                (proxy, method, args) ->
                    method.getName().equals("getRemainingTimeInMillis")
                        ? (Object) (int) time.toMillis()
                        : "test");
    ByteArrayOutputStream answer = new ByteArrayOutputStream();
    handler.handleRequest(new ByteArrayInputStream(event.getBytes(UTF_8)), answer, context);
    return Json.mapper().readTree(answer.toByteArray());
  }

  static List<String> reported(JsonNode answer) {
    assertThat(answer.has("batchItemFailures")).as("a partial batch response: %s", answer).isTrue();
    return answer.path("batchItemFailures").findValuesAsText("itemIdentifier");
  }
}
