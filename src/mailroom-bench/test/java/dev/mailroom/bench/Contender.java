package dev.mailroom.bench;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.time.Duration.ofSeconds;

import dev.mailroom.MessageIterator;
import dev.mailroom.internal.Json;
import dev.mailroom.mongodb.MongoStore;
import dev.mailroom.sqs.SqsConfig;
import dev.mailroom.sqs.SqsProcessor;
import io.awspring.cloud.sqs.listener.BackPressureMode;
import io.awspring.cloud.sqs.listener.SqsMessageListenerContainer;
import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.UUID;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.TimeUnit;
import software.amazon.awssdk.http.apache5.Apache5HttpClient;
import software.amazon.awssdk.http.nio.netty.NettyNioAsyncHttpClient;
import software.amazon.awssdk.services.sqs.SqsAsyncClient;
import software.amazon.awssdk.services.sqs.SqsClient;
import software.amazon.awssdk.services.sqs.model.DeleteMessageBatchRequestEntry;

/**
 * A consumer in a JVM of its own, which stays warm between jobs. It reads a job from each line,
 * answers when all is handled, and stops at the next line.
 */
public enum Contender {
  MAILROOM,
  SPRING,
  SPRING_TUNED,
  BARE;

  /** Enough that the round trips are never the limit. */
  private static final int BARE_THREADS = 60;

  public static void main(String[] args) throws Exception {
    BufferedReader in = new BufferedReader(new InputStreamReader(System.in, UTF_8));
    for (String line; (line = in.readLine()) != null; ) {
      Job job = Json.mapper().readValue(line, Job.class);
      Meter meter = new Meter(job);
      try (AutoCloseable running = valueOf(args[0]).start(job, meter)) {
        System.out.println(Json.text(Json.mapper(), meter.await()));
        in.readLine();
      }
      System.out.println("stopped");
    }
  }

  private AutoCloseable start(Job job, Meter meter) throws SQLException {
    return switch (this) {
      case MAILROOM -> mailroom(job, meter);
      case SPRING, SPRING_TUNED -> spring(job, meter);
      case BARE -> bare(job, meter);
    };
  }

  private static PostgresWork postgres(Job job) throws SQLException {
    return job.work() == Work.POSTGRES ? new PostgresWork(job.databaseUrl()) : null;
  }

  private static AutoCloseable mailroom(Job job, Meter meter) throws SQLException {
    MongoStore store = job.work() == Work.STORE ? MongoStore.connect(job.databaseUrl()) : null;
    PostgresWork postgres = postgres(job);
    MessageIterator work =
        switch (job.work()) {
          case STORE -> StoreWork.routes(store);
          case POSTGRES -> postgres.inbox();
          default -> message -> {};
        };
    SqsProcessor processor =
        SqsProcessor.create(
            message -> {
              work.handle(message);
              meter.handle();
            },
            SqsConfig.forQueue(job.queueUrl())
                .concurrency(job.concurrency())
                .waitTime(ofSeconds(1))
                .build());
    processor.startProcessingQueue();
    return () -> {
      try (store;
          postgres) {
        processor.close();
      }
    };
  }

  private AutoCloseable spring(Job job, Meter meter) throws SQLException {
    SqsAsyncClient client =
        this == SPRING
            ? SqsAsyncClient.create()
            : SqsAsyncClient.builder()
                .httpClientBuilder(NettyNioAsyncHttpClient.builder().maxConcurrency(200))
                .build();
    boolean isOnMongo = job.work() == Work.STORE || job.work() == Work.SKEWED;
    StoreWork store = isOnMongo ? new StoreWork(job.databaseUrl()) : null;
    PostgresWork postgres = postgres(job);
    SqsMessageListenerContainer<Object> container =
        SqsMessageListenerContainer.builder()
            .sqsAsyncClient(client)
            .queueNames(job.queueUrl())
            .configure(
                options -> {
                  options.maxConcurrentMessages(job.concurrency()).pollTimeout(ofSeconds(1));
                  if (this == SPRING_TUNED) {
                    // It polls only for a whole batch of free slots, so few slots need small
                    // batches.
                    options
                        .backPressureMode(BackPressureMode.FIXED_HIGH_THROUGHPUT)
                        .maxMessagesPerPoll(job.concurrency() > 10 ? 10 : 1);
                  }
                })
            .messageListener(
                message -> {
                  if (store != null) {
                    store.commit(message.getPayload().toString(), job.work() == Work.STORE);
                  } else if (postgres != null) {
                    postgres.commitAsListener(
                        message.getHeaders().getId(), message.getPayload().toString());
                  }
                  meter.handle();
                })
            .build();
    container.start();
    return () -> {
      try (store;
          postgres;
          client) {
        container.stop();
      }
    };
  }

  private static AutoCloseable bare(Job job, Meter meter) throws SQLException {
    SqsClient client =
        SqsClient.builder()
            .httpClientBuilder(Apache5HttpClient.builder().maxConnections(200))
            .build();
    StoreWork store = job.work() == Work.STORE ? new StoreWork(job.databaseUrl()) : null;
    PostgresWork postgres = postgres(job);
    int count = store == null ? BARE_THREADS : job.concurrency() / 10;
    ExecutorService threads = Executors.newFixedThreadPool(count);
    for (int thread = 0; thread < count; thread++) {
      threads.execute(
          () -> {
            while (!meter.isDone()) {
              receiveAndDelete(client, job, meter, store, postgres);
            }
          });
    }
    return () -> {
      try (store;
          postgres;
          client) {
        threads.shutdown();
        threads.awaitTermination(1, TimeUnit.MINUTES);
      }
    };
  }

  private static void receiveAndDelete(
      SqsClient client, Job job, Meter meter, StoreWork store, PostgresWork postgres) {
    var messages =
        client
            .receiveMessage(
                request ->
                    request.queueUrl(job.queueUrl()).maxNumberOfMessages(10).waitTimeSeconds(1))
            .messages();
    if (messages.isEmpty()) {
      return;
    }
    if (store != null) {
      store.commitInBulk(messages.stream().map(one -> one.body()).toList());
    }
    List<DeleteMessageBatchRequestEntry> entries = new ArrayList<>();
    for (var message : messages) {
      if (postgres != null) {
        postgres.commitAsMailroom(UUID.fromString(message.messageId()), message.body());
      }
      meter.handle();
      entries.add(
          DeleteMessageBatchRequestEntry.builder()
              .id("" + entries.size())
              .receiptHandle(message.receiptHandle())
              .build());
    }
    client.deleteMessageBatch(request -> request.queueUrl(job.queueUrl()).entries(entries));
  }
}
