package dev.mailroom.opentelemetry;

import static dev.mailroom.testing.Eventually.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import com.amazonaws.services.lambda.runtime.events.SQSEvent;
import dev.mailroom.MessageIterator;
import dev.mailroom.config.Mailroom;
import dev.mailroom.config.internal.Config;
import dev.mailroom.config.internal.Wiring;
import dev.mailroom.lambda.LambdaConfig;
import dev.mailroom.lambda.PipelineHandler;
import dev.mailroom.lambda.SqsEventHandler;
import dev.mailroom.memory.MemoryStore;
import dev.mailroom.sqs.SqsConfig;
import dev.mailroom.sqs.SqsProcessor;
import dev.mailroom.sqs.SqsQueue;
import dev.mailroom.store.Inbox;
import dev.mailroom.store.PublishOptions;
import dev.mailroom.testing.TestQueue;
import dev.mailroom.testing.TestSqs;
import dev.mailroom.worker.Topology;
import io.opentelemetry.api.GlobalOpenTelemetry;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicReference;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import software.amazon.awssdk.services.sqs.model.Message;

/** One trace runs from a request through two workers, with real queues between them. */
class WholeTraceTest {
  private final TestQueue orders = TestQueue.standard();
  private final TestQueue bills = TestQueue.standard();
  private final MemoryStore store = new MemoryStore();
  private final List<AutoCloseable> running = new ArrayList<>();
  private Recorder recorder = new Recorder();

  @AfterEach
  void stop() throws Exception {
    for (AutoCloseable one : running) {
      one.close();
    }
    GlobalOpenTelemetry.resetForTest();
  }

  @Test
  void followsStagedChanges() throws Exception {
    addTopics();
    start(orders, Inbox.of(store, "w", (message, changes) -> changes.publish("bills", "bill")));
    start(bills, message -> recorder.inSpan("charge", () -> {}));
    running.add(store.outbox().startRelay());

    placeOrder();

    eventually(this::assertWholeChain);
    assertThat(recorder.chainTo("charge")).endsWith("process " + bills.name(), "charge");
    String id = (String) recorder.attributes("send " + bills.name()).get("messaging.message.id");
    for (String operation : List.of("send", "process")) {
      assertThat(recorder.attributes(operation + " " + bills.name()))
          .isEqualTo(
              Map.of(
                  "messaging.system", "aws_sqs",
                  "messaging.operation.name", operation,
                  "messaging.operation.type", operation,
                  "messaging.destination.name", bills.name(),
                  "messaging.message.id", id));
    }
  }

  @Test
  void followsTheUsersOwnTransaction() throws Exception {
    addTopics();
    start(orders, store.inbox("w", (message, tx) -> tx.publish("bills", "bill")));
    start(bills, message -> {});
    running.add(store.outbox().startRelay());

    placeOrder();

    eventually(this::assertWholeChain);
  }

  @Test
  void followsXRaysHeaderInTheSystemAttribute() throws Exception {
    recorder = new Recorder(new XRayPropagator());

    followsTheUsersOwnTransaction();
  }

  @Test
  void followsATimer() throws Exception {
    AtomicReference<Instant> now = new AtomicReference<>(Instant.now());
    addTopics();
    store.outbox().useClock(now::get);
    PublishOptions later = PublishOptions.after(Duration.ofDays(30));
    start(orders, store.inbox("w", (message, tx) -> tx.publish("bills", "k", "bill", later)));
    placeOrder();
    store.outbox().flush();
    eventually(() -> recorder.span("process " + orders.name()));
    store.outbox().flush();
    assertThat(bills.size()).isZero();

    now.set(now.get().plus(Duration.ofDays(31)));
    store.outbox().flush();
    start(bills, message -> {});

    eventually(this::assertWholeChain);
  }

  @Test
  void followsTheRoutesOfAConfigFileWithAGlobalThatIsSetLate(@TempDir Path folder)
      throws Exception {
    String yaml =
        """
        tracing: true
        store:
          mongodb: mongodb://127.0.0.1:9/unused
        topics:
          orders: {sqs: %s}
          bills: {sqs: %s}
        workers:
          pricing:
            from: orders
            routes:
              - publish: bills
          billing:
            from: bills
            routes:
              - target: invoices
        """
            .formatted(orders.name(), bills.name());
    try (Mailroom mailroom =
            Mailroom.load(Files.writeString(folder.resolve("mailroom.yaml"), yaml))
                .useStore(store)
                .adjustSqs(sqs -> sqs.client(TestSqs.CLIENT).waitTime(Duration.ZERO));
        Topology workers = mailroom.topology()) {
      workers.start();
      GlobalOpenTelemetry.set(recorder.sdk);

      placeOrder();

      eventually(this::assertWholeChain);
    }
    assertThat(store.documents("invoices")).hasSize(1);
    assertThat(recorder.attributes("process " + bills.name()))
        .containsEntry("messaging.consumer.group.name", "billing");
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void followsTheTraceparentInACloudEventOfAConfigFilesTopic(
      boolean isOnLambda, @TempDir Path folder) throws Exception {
    String yaml =
        """
        tracing: true
        store:
          mongodb: mongodb://127.0.0.1:9/unused
        topics:
          orders: {sqs: %s, decode: cloudevents}
        workers:
          pricing:
            from: orders
            routes:
              - target: prices
        """
            .formatted(orders.name());
    GlobalOpenTelemetry.set(recorder.sdk);
    recorder.inSpan("producer", () -> {});
    orders.send(
        """
        {"specversion": "1.0", "source": "shop", "id": "1", "type": "placed", "traceparent": "%s", "data": {"_id": 7}}"""
            .formatted(recorder.traceparent("producer")));
    Wiring mailroom =
        Wiring.of(Config.read(Files.writeString(folder.resolve("mailroom.yaml"), yaml), Map.of()))
            .useStore(store)
            .adjustSqs(sqs -> sqs.client(TestSqs.CLIENT).waitTime(Duration.ZERO));

    if (isOnLambda) {
      var constructor = PipelineHandler.class.getDeclaredConstructor(Wiring.class);
      constructor.setAccessible(true);
      invoke(constructor.newInstance(mailroom), orders);
    } else {
      Topology workers = mailroom.topology();
      running.add(workers);
      workers.start();
    }
    running.add(mailroom);

    String process = "process " + orders.name();
    eventually(() -> recorder.span(process));
    assertThat(recorder.chainTo(process)).containsExactly("producer", process);
    assertThat(store.documents("prices")).hasSize(1);
  }

  @Test
  void followsLambdaEvents() throws Exception {
    addTopics();
    placeOrder();
    store.outbox().flush();
    LambdaConfig config = LambdaConfig.builder().intercept(recorder.tracing).build();
    SqsEventHandler first =
        new SqsEventHandler(store.inbox("w", (message, tx) -> tx.publish("bills", "bill")), config);

    invoke(first, orders);
    store.outbox().flush();
    invoke(new SqsEventHandler(message -> {}, config), bills);

    assertWholeChain();
    assertThat(recorder.attributes("process " + bills.name()))
        .containsEntry("messaging.system", "aws_sqs");
  }

  @Test
  void keepsTheTraceOfALoopThatHasNoInterceptor() throws Exception {
    addTopics();
    placeOrder();
    store.outbox().flush();

    var event = event(orders);
    new SqsEventHandler(store.inbox("w", (message, tx) -> tx.publish("bills", "bill")))
        .handleRequest(event, null);
    store.outbox().flush();

    assertThat(bills.takeAll().get(0).messageAttributes().get("traceparent").stringValue())
        .isEqualTo(recorder.traceparent("send " + orders.name()));
  }

  private void addTopics() {
    store
        .outbox()
        .traceWith(recorder.tracing)
        .addTopic("orders", new SqsQueue(orders.config().build()).publisher())
        .addTopic("bills", new SqsQueue(bills.config().build()).publisher());
  }

  private void start(TestQueue queue, MessageIterator iterator) {
    SqsConfig config = queue.config().waitTime(Duration.ZERO).intercept(recorder.tracing).build();
    SqsProcessor processor = SqsProcessor.create(iterator, config);
    running.add(processor);
    processor.startProcessingQueue();
  }

  private void placeOrder() throws Exception {
    recorder.inSpan(
        "POST /orders", () -> store.transact(tx -> tx.publish("orders", Map.of("_id", 7))));
  }

  private void assertWholeChain() {
    assertThat(recorder.chainTo("process " + bills.name()))
        .containsExactly(
            "POST /orders",
            "send " + orders.name(),
            "process " + orders.name(),
            "send " + bills.name(),
            "process " + bills.name());
  }

  /** Calls the handler inside a span, as an instrumented Lambda runtime does. */
  private void invoke(SqsEventHandler handler, TestQueue queue) throws Exception {
    recorder.inSpan(
        "invocation",
        () ->
            assertThat(handler.handleRequest(event(queue), null).getBatchItemFailures()).isEmpty());
  }

  private static SQSEvent event(TestQueue queue) {
    List<SQSEvent.SQSMessage> records = new ArrayList<>();
    for (Message message : queue.takeAll()) {
      SQSEvent.SQSMessage record = new SQSEvent.SQSMessage();
      record.setMessageId(message.messageId());
      record.setBody(message.body());
      record.setEventSourceArn("arn:aws:sqs:eu-west-1:123456789012:" + queue.name());
      record.setMessageAttributes(new HashMap<>());
      for (var entry : message.messageAttributes().entrySet()) {
        SQSEvent.MessageAttribute attribute = new SQSEvent.MessageAttribute();
        attribute.setStringValue(entry.getValue().stringValue());
        record.getMessageAttributes().put(entry.getKey(), attribute);
      }
      records.add(record);
    }
    SQSEvent event = new SQSEvent();
    event.setRecords(records);
    return event;
  }
}
