package dev.mailroom.bench;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import dev.mailroom.MessageIterator;
import dev.mailroom.Publisher.Outgoing;
import dev.mailroom.consume.ConsumerLoop;
import dev.mailroom.internal.Json;
import dev.mailroom.mongodb.MongoConnection;
import dev.mailroom.mongodb.MongoQueue;
import dev.mailroom.redis.RedisStreams;
import dev.mailroom.redis.StreamConfig;
import dev.mailroom.testing.Program;
import dev.mailroom.testing.TestMongo;
import dev.mailroom.testing.TestRedis;
import java.nio.file.Path;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import java.util.function.Function;
import org.bson.BsonDocument;
import redis.clients.jedis.RedisClient;
import redis.clients.jedis.StreamEntryID;
import redis.clients.jedis.params.XReadGroupParams;
import redis.clients.jedis.resps.StreamEntry;

/** Drains a backlog of 1 KB messages with handlers that do nothing, until all are acknowledged. */
final class SourceBenchmark {
  private static final int HANDLERS = 10;
  private static final int IN_QUEUE = 2000;
  private static final int IN_STREAM = 200_000;

  /** As many as Mailroom reads at once. */
  private static final int COUNT = 200;

  private static final String BODY = "{\"text\":\"" + "x".repeat(1000) + "\"}";

  private SourceBenchmark() {}

  static void reportRedis() throws Exception {
    Race.heading();
    new Race()
        .add("A bare loop", SourceBenchmark::bareRedis)
        .add("Mailroom", SourceBenchmark::redis)
        .report("Redis stream", 2, 5);
  }

  static void reportQueue() throws Exception {
    Race.heading();
    new Race()
        .add("ts-mongo-queue", SourceBenchmark::nodeQueue)
        .add("Mailroom", SourceBenchmark::queue)
        .report("MongoDB queue", 1, 3);
  }

  private static double nodeQueue() throws Exception {
    String database = TestMongo.shared().newDatabase().getName();
    filledQueue(database);
    JsonNode result =
        Json.mapper()
            .readTree(
                Program.node(
                        Path.of("target"),
                        "queue-peer.js",
                        TestMongo.shared().uri(database),
                        "jobs",
                        "text",
                        "consume",
                        "" + HANDLERS)
                    .exitsWith(0)
                    .out());
    assertThat(result.path("messages").asInt()).isEqualTo(IN_QUEUE);
    return IN_QUEUE / result.path("seconds").asDouble();
  }

  private static double queue() throws InterruptedException {
    MongoQueue queue = filledQueue(TestMongo.shared().newDatabase().getName());
    double rate = drain(IN_QUEUE, queue::consumer);
    assertThat(queue.done()).isEqualTo(IN_QUEUE);
    return rate;
  }

  private static MongoQueue filledQueue(String database) {
    MongoQueue queue =
        MongoQueue.of(MongoConnection.of(TestMongo.shared().client(), database), "jobs");
    queue.addMany(Collections.nCopies(IN_QUEUE, BsonDocument.parse(BODY)));
    return queue;
  }

  private static double bareRedis() {
    RedisClient client = TestRedis.shared().client();
    String stream = filledStream();
    client.xgroupCreate(stream, "group", new StreamEntryID(0, 0), false);
    long start = System.nanoTime();
    for (long done = 0; done < IN_STREAM; ) {
      List<StreamEntry> entries =
          client
              .xreadGroup(
                  "group",
                  "bare",
                  XReadGroupParams.xReadGroupParams().count(COUNT),
                  Map.of(stream, StreamEntryID.XREADGROUP_UNDELIVERED_ENTRY))
              .get(0)
              .getValue();
      done +=
          client.xack(
              stream,
              "group",
              entries.stream().map(StreamEntry::getID).toArray(StreamEntryID[]::new));
    }
    double rate = IN_STREAM * 1e9 / (System.nanoTime() - start);
    client.del(stream);
    return rate;
  }

  private static double redis() throws InterruptedException {
    RedisClient client = TestRedis.shared().client();
    String stream = filledStream();
    double rate =
        drain(
            IN_STREAM,
            iterator ->
                RedisStreams.on(client)
                    .consumer("group", iterator, StreamConfig.forStream(stream).build()));
    assertThat(client.xpending(stream, "group").getTotal()).isZero();
    client.del(stream);
    return rate;
  }

  private static String filledStream() {
    String stream = TestRedis.newStream();
    RedisStreams.on(TestRedis.shared().client())
        .publisher(stream)
        .publish(Collections.nCopies(IN_STREAM, new Outgoing("", null, BODY)));
    return stream;
  }

  private static double drain(int messages, Function<MessageIterator, ConsumerLoop> consumer)
      throws InterruptedException {
    CountDownLatch left = new CountDownLatch(messages);
    try (ConsumerLoop loop = consumer.apply(message -> left.countDown())) {
      long start = System.nanoTime();
      loop.start();
      assertThat(left.await(5, TimeUnit.MINUTES)).isTrue();
      loop.stop();
      while (!loop.isDrained()) {
        Thread.sleep(1);
      }
      return messages * 1e9 / (System.nanoTime() - start);
    }
  }
}
