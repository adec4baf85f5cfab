package dev.mailroom.chaos;

import static org.assertj.core.api.Assertions.assertThat;

import dev.mailroom.chaos.EndState.Arrival;
import dev.mailroom.chaos.EndState.TimerArrival;
import dev.mailroom.chaos.Plan.Source;
import dev.mailroom.chaos.Plan.Store;
import dev.mailroom.testing.TestQueue;
import dev.mailroom.testing.TestSqs;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.UUID;
import org.bson.Document;
import redis.clients.jedis.Pipeline;
import redis.clients.jedis.StreamEntryID;
import software.amazon.awssdk.services.sqs.model.MessageAttributeValue;
import software.amazon.awssdk.services.sqs.model.SendMessageBatchRequestEntry;

/**
 * A trial's source and destinations, used through the plain drivers. SQS goes to SQS, and the rest
 * to Redis.
 */
final class Pipe {
  private final Plan plan;
  private final Source kind;
  private final Servers servers;
  private final String name;
  private final TestQueue in;
  private final TestQueue out = TestQueue.fifo();

  /** A FIFO queue would drop the second firing of a timer, as a duplicate. */
  private final TestQueue timed = TestQueue.standard();

  Pipe(Plan plan, Servers servers, String name) {
    this.plan = plan;
    this.kind = plan.source();
    this.servers = servers;
    this.name = name;
    this.in = kind == Source.FIFO ? TestQueue.fifo() : TestQueue.standard();
  }

  /** The source, if it is on SQS. */
  TestQueue queue() {
    return in;
  }

  /** The topics, as {@link ConfigFile} needs them. */
  String topics() {
    String lease = Fault.LEASE.toSeconds() + "s";
    boolean isApart = kind.isInMongoDb() && plan.store() != Store.MONGODB;
    String uri = isApart ? ", mongodb: '" + servers.mongo().uri(name) + "'" : "";
    String source =
        switch (kind) {
          case SQS, FIFO -> "sqs: " + in.name() + ", waitTime: 1s, visibilityTimeout: " + lease;
          case COLLECTION -> "collection: inbox, visibilityTimeout: " + lease + uri;
          case MONGO_QUEUE -> "mongoQueue: jobs, dates: true, visibility: " + lease + uri;
          case REDIS -> stream("in") + ", visibilityTimeout: " + lease;
        };
    return "{inRELEASE: {%s}, outRELEASE: {%s}, timedRELEASE: {%s}}"
        .formatted(
            source,
            kind.isOnSqs() ? "sqs: " + out.name() : stream("out"),
            kind.isOnSqs() ? "sqs: " + timed.name() : stream("timed"));
  }

  private String stream(String suffix) {
    return "redisStream: {url: 'redis://%s', stream: %s}"
        .formatted(servers.redisProxy.address(), name + suffix);
  }

  /** Sends ten at a time, so that both replicas get some. */
  void send(List<Input> inputs) {
    for (int from = 0; from < inputs.size(); from += 10) {
      sendBatch(inputs.subList(from, Math.min(inputs.size(), from + 10)));
    }
  }

  private void sendBatch(List<Input> inputs) {
    List<Document> documents =
        inputs.stream().map(input -> Document.parse(input.toJson())).toList();
    switch (kind) {
      case SQS, FIFO -> sendToSqs(inputs);
      case COLLECTION -> servers.mongoDatabase(name).getCollection("inbox").insertMany(documents);
      case MONGO_QUEUE ->
          servers
              .mongoDatabase(name)
              .getCollection("jobs")
              .insertMany(
                  documents.stream()
                      .map(
                          payload ->
                              new Document("payload", payload).append("visible", Instant.now()))
                      .toList());
      case REDIS -> {
        try (Pipeline pipeline = servers.redis.client().pipelined()) {
          inputs.forEach(
              input ->
                  pipeline.xadd(
                      name + "in", StreamEntryID.NEW_ENTRY, Map.of("payload", input.toJson())));
        }
      }
    }
  }

  private void sendToSqs(List<Input> inputs) {
    List<SendMessageBatchRequestEntry> entries = new ArrayList<>();
    for (Input input : inputs) {
      var entry =
          SendMessageBatchRequestEntry.builder()
              .id("e" + entries.size())
              .messageBody(input.toJson());
      entries.add(
          (kind == Source.FIFO
                  ? entry
                      .messageGroupId("" + input.key())
                      .messageDeduplicationId(UUID.randomUUID().toString())
                  : entry)
              .build());
    }
    assertThat(
            TestSqs.CLIENT
                .sendMessageBatch(request -> request.queueUrl(in.url()).entries(entries))
                .failed())
        .isEmpty();
  }

  List<TimerArrival> timerArrivals() {
    if (kind.isOnSqs()) {
      return timed.takeAll().stream()
          .map(
              one ->
                  TimerArrival.of(
                      attribute ->
                          Optional.ofNullable(one.messageAttributes().get(attribute))
                              .map(MessageAttributeValue::stringValue)
                              .orElse(null),
                      one.body(),
                      Long.parseLong(one.attributesAsStrings().get("SentTimestamp"))))
          .toList();
    }
    return servers.redis.client().xrange(name + "timed", "-", "+").stream()
        .map(
            entry ->
                TimerArrival.of(
                    entry.getFields()::get,
                    entry.getFields().get("payload"),
                    entry.getID().getTime()))
        .toList();
  }

  List<Arrival> arrivals() {
    if (kind.isOnSqs()) {
      return out.takeAll().stream()
          .map(
              one ->
                  Arrival.of(one.messageAttributes().get("mailroom.id").stringValue(), one.body()))
          .toList();
    }
    return servers.redis.client().xrange(name + "out", "-", "+").stream()
        .map(
            entry ->
                Arrival.of(entry.getFields().get("mailroom.id"), entry.getFields().get("payload")))
        .toList();
  }
}
