package dev.mailroom.lambda;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.amazonaws.services.lambda.runtime.Context;
import com.amazonaws.services.lambda.runtime.RequestStreamHandler;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.mailroom.dynamodb.DynamoStore;
import dev.mailroom.internal.Json;
import dev.mailroom.store.Inbox;
import dev.mailroom.testing.HttpProxy;
import dev.mailroom.testing.TestAws;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import software.amazon.awssdk.http.apache5.Apache5HttpClient;
import software.amazon.awssdk.services.dynamodb.DynamoDbClient;
import software.amazon.awssdk.services.dynamodb.model.AttributeValue;
import software.amazon.awssdk.services.dynamodb.model.TransactWriteItem;

/**
 * From starting a JVM under AWS's runtime client to its first answer, for one message into
 * DynamoDB.
 */
public final class ColdStartBenchmark {
  private static final int RUNS = 31;

  private ColdStartBenchmark() {}

  /** A Java iterator behind an inbox. */
  public static final class WithInbox extends SqsEventHandler {
    public WithInbox() {
      super(
          Inbox.of(
              DynamoStore.open(System.getenv("MAILROOM_TABLE")),
              "w",
              (message, changes) ->
                  changes.upsert("shifts", message.id(), Map.of("body", message.json()))));
    }
  }

  /**
   * Makes as many calls by hand: the table's description, a read and a write of a note, three reads
   * and a transaction.
   */
  public static final class Bare implements RequestStreamHandler {
    private final String table = System.getenv("MAILROOM_TABLE");
    private final ObjectMapper mapper = new ObjectMapper();
    private final DynamoDbClient client =
        DynamoDbClient.builder().httpClientBuilder(Apache5HttpClient.builder()).build();

    @Override
    public void handleRequest(InputStream event, OutputStream answer, Context context)
        throws IOException {
      JsonNode record = mapper.readTree(event).at("/Records/0");
      client.describeTable(request -> request.tableName(table));
      Map<String, AttributeValue> note =
          Map.of("_pk", AttributeValue.fromS("note"), "_sk", AttributeValue.fromS("note"));
      client.getItem(request -> request.tableName(table).key(note).consistentRead(true));
      client.putItem(request -> request.tableName(table).item(note));
      List<TransactWriteItem> writes = new ArrayList<>();
      for (String kind : List.of("mark", "document", "tombstone")) {
        Map<String, AttributeValue> key =
            Map.of(
                "_pk",
                AttributeValue.fromS(record.path("messageId").asText()),
                "_sk",
                AttributeValue.fromS(kind));
        client.getItem(request -> request.tableName(table).key(key).consistentRead(true));
        writes.add(TransactWriteItem.builder().put(put -> put.tableName(table).item(key)).build());
      }
      client.transactWriteItems(request -> request.transactItems(writes));
      answer.write("{\"batchItemFailures\":[]}".getBytes(UTF_8));
    }
  }

  public static void report() throws Exception {
    ObjectNode event =
        (ObjectNode) Json.mapper().readTree(Path.of("events", "pipeline-standard.json").toFile());
    JsonNode record = event.at("/Records/0");
    event.putArray("Records").add(record);
    Map<Class<?>, List<Long>> millis = new LinkedHashMap<>();
    Map<Class<?>, Integer> requests = new HashMap<>();
    for (int run = 0; run < RUNS; run++) {
      for (Class<?> handler : List.of(Bare.class, WithInbox.class, PipelineHandler.class)) {
        HttpProxy counter = new HttpProxy(TestAws.ENDPOINT, Duration.ZERO);
        Map<String, String> variables =
            Map.of(
                "MAILROOM_TABLE",
                TestAws.newTable(),
                "AWS_ENDPOINT_URL",
                counter.endpoint().toString());
        long start = System.nanoTime();
        try (counter;
            LambdaRuntime runtime =
                new LambdaRuntime(
                    Path.of("target"), handler.getName() + "::handleRequest", variables)) {
          assertThat(runtime.invoke(event.toString()).toString())
              .isEqualTo("{\"batchItemFailures\":[]}");
          millis
              .computeIfAbsent(handler, unused -> new ArrayList<>())
              .add(TimeUnit.NANOSECONDS.toMillis(System.nanoTime() - start));
          requests.put(handler, counter.requests());
        }
      }
    }
    millis.values().forEach(Collections::sort);
    System.out.println(
        "\n| Handler | Start to first answer, ms: median (range) | Ratio | Requests |\n|---|---|---|---|");
    millis.forEach(
        (handler, all) ->
            System.out.printf(
                "| %s | %,d (%,d to %,d) | %.2f | %d |%n",
                handler.getSimpleName(),
                all.get(RUNS / 2),
                all.get(0),
                all.get(RUNS - 1),
                1.0 * all.get(RUNS / 2) / millis.get(Bare.class).get(RUNS / 2),
                requests.get(handler)));
  }
}
