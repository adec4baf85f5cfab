package dev.mailroom.bench;

import static dev.mailroom.testing.Eventually.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import dev.mailroom.MessageIterator;
import dev.mailroom.memory.MemoryStore;
import dev.mailroom.mongodb.MongoStore;
import dev.mailroom.outbox.Relay;
import dev.mailroom.postgres.PostgresStore;
import dev.mailroom.sqs.SqsConfig;
import dev.mailroom.sqs.SqsProcessor;
import dev.mailroom.sqs.SqsQueue;
import dev.mailroom.store.Inbox;
import dev.mailroom.store.spi.InboxStore;
import dev.mailroom.testing.HttpProxy;
import dev.mailroom.testing.TestMongo;
import dev.mailroom.testing.TestQueue;
import dev.mailroom.testing.TestSqs;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.function.Supplier;
import software.amazon.awssdk.services.sqs.SqsClient;

/** A worker with little or nothing to do, with default options. */
final class QuietBenchmark {
  private static final int MESSAGES = 600;
  private static final int WARM_UP = 200;

  private QuietBenchmark() {}

  static void report() throws Exception {
    try (HttpProxy idleProxy = new HttpProxy(TestSqs.ENDPOINT, Benchmark.ADDED_DELAY);
        SqsClient client = TestSqs.client(idleProxy.endpoint());
        SqsProcessor idle =
            SqsProcessor.create(
                message -> {},
                SqsConfig.forQueue(TestQueue.standard().name()).client(client).build())) {
      idle.startProcessingQueue();
      eventually(() -> assertThat(idleProxy.requests("ReceiveMessage")).isPositive());
      int atStart = idleProxy.requests();
      long start = System.nanoTime();
      heading();
      latency("In memory", new MemoryStore());
      latency(
          "MongoDB",
          MongoStore.connect(TestMongo.shared().uri(TestMongo.shared().newDatabase().getName())));
      System.out.printf(
          "%nAn idle worker made %d requests in %d s.%n",
          idleProxy.requests() - atStart,
          TimeUnit.NANOSECONDS.toSeconds(System.nanoTime() - start));
    }
  }

  static void reportPostgres() throws IOException {
    heading();
    String url = PostgresWork.newDatabase();
    PostgresStore store = PostgresStore.connect(url);
    latency("PostgreSQL", store, () -> PostgresWork.inbox(store));
    PostgresWork.checkAndEmpty(
        url, List.of("orders", "mailroom_marks", "mailroom_lanes"), WARM_UP + MESSAGES);
  }

  private static void heading() {
    System.out.println("\n| Store | Send to forwarded: median, ms | p99, ms |\n|---|---|---|");
  }

  private static void latency(String name, InboxStore store) throws IOException {
    latency(
        name,
        store,
        () ->
            Inbox.of(
                store,
                "w",
                (message, changes) -> {
                  changes.upsert("target", message.id(), message.json());
                  changes.publish("out", message.id(), message.json());
                }));
  }

  /** Each message is sent when the last has arrived. Only the worker's requests are delayed. */
  private static void latency(String name, InboxStore store, Supplier<MessageIterator> inbox)
      throws IOException {
    TestQueue in = TestQueue.standard();
    TestQueue out = TestQueue.standard();
    List<Double> millis = new ArrayList<>();
    try (store;
        HttpProxy proxy = new HttpProxy(TestSqs.ENDPOINT, Benchmark.ADDED_DELAY);
        SqsClient client = TestSqs.client(proxy.endpoint());
        Relay relay =
            store
                .outbox()
                .addTopic("out", new SqsQueue(out.config().client(client).build()).publisher())
                .startRelay();
        SqsProcessor processor =
            SqsProcessor.create(inbox.get(), in.config().client(client).build())) {
      processor.startProcessingQueue();
      for (int n = -WARM_UP; n < MESSAGES; n++) {
        long start = System.nanoTime();
        in.send(Work.STORE.body(n));
        assertThat(
                TestSqs.CLIENT
                    .receiveMessage(
                        request ->
                            request.queueUrl(out.url()).waitTimeSeconds(20).visibilityTimeout(3600))
                    .messages())
            .hasSize(1);
        if (n >= 0) {
          millis.add((System.nanoTime() - start) / 1e6);
        }
      }
    }
    Collections.sort(millis);
    System.out.printf(
        "| %s | %.0f | %.0f |%n", name, millis.get(MESSAGES / 2), millis.get(MESSAGES * 99 / 100));
  }
}
