package shop;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.awaitility.Awaitility.await;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import com.amazonaws.services.lambda.runtime.Context;
import dev.mailroom.consume.ConsumerLoop;
import dev.mailroom.consume.LoopOptions;
import dev.mailroom.memory.MemoryStore;
import dev.mailroom.memory.MemoryTopic;
import dev.mailroom.memory.SettableClock;
import dev.mailroom.sqs.SqsConfig;
import dev.mailroom.sqs.SqsProcessor;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.lang.reflect.Proxy;
import java.net.URI;
import java.time.Duration;
import org.bson.BsonDocument;
import org.elasticmq.rest.sqs.SQSRestServer;
import org.elasticmq.rest.sqs.SQSRestServerBuilder;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.slf4j.LoggerFactory;
import software.amazon.awssdk.auth.credentials.AwsBasicCredentials;
import software.amazon.awssdk.regions.Region;
import software.amazon.awssdk.services.sqs.SqsClient;

class OrdersTest {
  private final MemoryStore store = new MemoryStore();

  @BeforeEach
  void stockFiveTeas() {
    store.put("stock", BsonDocument.parse("{_id: 'tea', count: 5}"));
  }

  @Test
  void waitsForStockWithoutSleeping() {
    SettableClock clock = new SettableClock();
    MemoryTopic orders = new MemoryTopic(clock);
    LoopOptions oneByOne = LoopOptions.builder().clock(clock).concurrency(1).build();
    try (ConsumerLoop loop =
        new ConsumerLoop(orders.source("orders", "test"), Orders.iterator(store), oneByOne)) {
      loop.start();
      orders.send("{\"sku\": \"tea\", \"count\": 8}", "{\"sku\": \"tea\", \"count\": 1}");
      await().until(() -> teas() == 4);

      store.put("stock", BsonDocument.parse("{_id: 'tea', count: 10}"));
      await()
          .until(
              () -> {
                clock.advance(Duration.ofMinutes(10));
                return teas() == 2;
              });
    }
  }

  @Test
  void runsAsAPoller() {
    SQSRestServer server =
        SQSRestServerBuilder.withInterface("127.0.0.1").withDynamicPort().start();
    try (SqsClient sqs =
        SqsClient.builder()
            .endpointOverride(
                URI.create(
                    "http://127.0.0.1:" + server.waitUntilStarted().localAddress().getPort()))
            .region(Region.EU_WEST_1)
            .credentialsProvider(() -> AwsBasicCredentials.create("test", "test"))
            .build()) {
      String url = sqs.createQueue(request -> request.queueName("orders")).queueUrl();
      sqs.sendMessage(
          request -> request.queueUrl(url).messageBody("{\"sku\": \"tea\", \"count\": 2}"));

      try (SqsProcessor processor =
          Poller.start(
              store,
              SqsConfig.forQueue("orders").client(sqs).waitTime(Duration.ofSeconds(1)).build())) {
        await().until(processor::isDrained);
      }
    } finally {
      server.stopAndWait();
    }

    assertEquals(3, teas());
  }

  @Test
  void hasSomewhereToLog() {
    assertTrue(LoggerFactory.getLogger(Orders.class).isWarnEnabled());
  }

  @Test
  void appliesARepeatOnceOnLambda() throws IOException {
    String event =
        """
        {"Records": [{"messageId": "1", "body": "{\\"sku\\": \\"tea\\", \\"count\\": 2}",
          "eventSource": "aws:sqs", "eventSourceARN": "arn:aws:sqs:eu-west-1:123456789012:orders"}]}
        """;
    Context context =
        (Context)
            Proxy.newProxyInstance(
                getClass().getClassLoader(),
                new Class<?>[] {Context.class},
                (proxy, method, arguments) -> method.getReturnType() == int.class ? 60_000 : null);
    for (int delivery = 0; delivery < 2; delivery++) {
      ByteArrayOutputStream answer = new ByteArrayOutputStream();
      new Handler(store)
          .handleRequest(new ByteArrayInputStream(event.getBytes(UTF_8)), answer, context);
      assertEquals("{\"batchItemFailures\":[]}", answer.toString(UTF_8));
    }

    assertEquals(3, teas());
  }

  private int teas() {
    return store.documents("stock").get(0).getNumber("count").intValue();
  }
}
