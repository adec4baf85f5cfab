package dev.mailroom.operations.internal;

import dev.mailroom.outbox.internal.Backlog;
import dev.mailroom.outbox.internal.StoreOutbox;
import dev.mailroom.outbox.spi.TimerLog;
import dev.mailroom.spi.Source;
import dev.mailroom.spi.Transport;
import dev.mailroom.sqs.internal.SqsDeadLetters;
import dev.mailroom.sqs.internal.SqsQueues;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** The waiting, running and failed messages of all the topics and workers in a deployment. */
public record Status(
    List<Channel> channels,
    List<OutboxTopic> outbox,
    @Nullable Timers timers,
    List<Failed> failed,
    List<String> errors) {
  /**
   * One channel of a topic.
   *
   * @param deadLetters the size of its SQS dead-letter queue, or null if it has none
   */
  public record Channel(
      String topic,
      String channel,
      List<String> workers,
      long waiting,
      long inFlight,
      @Nullable Long deadLetters) {}

  /**
   * The outbox records that wait for one topic, with the id, age and problem of the oldest.
   *
   * @param claimed whether a topic of the config sends to the records' destination
   */
  public record OutboxTopic(
      String topic,
      boolean claimed,
      long records,
      @Nullable String oldestId,
      long oldestSeconds,
      @Nullable String problem) {}

  /**
   * The store's waiting timers.
   *
   * @param more whether more timers wait. Counting stops at a thousand, to stay quick.
   * @param nextDue when the first is due, if there is one
   */
  public record Timers(int waiting, boolean more, @Nullable Instant nextDue) {
    private static final int MAX_COUNTED = 1000;

    static Timers of(TimerLog timers) {
      List<Instant> due = timers.dueTimes(MAX_COUNTED + 1);
      return new Timers(
          Math.min(due.size(), MAX_COUNTED),
          due.size() > MAX_COUNTED,
          due.isEmpty() ? null : due.get(0));
    }
  }

  /** The number of a worker's messages in {@code failed}, and how many are being redriven. */
  public record Failed(String worker, long messages, long redriven) {
    Failed plus(Failed other) {
      return new Failed(worker, messages + other.messages, redriven + other.redriven);
    }
  }

  /** Queries every server in parallel. One that is down adds an error, and the rest still show. */
  public static Status of(Deployment deployment) {
    Probes probes = new Probes();
    List<Supplier<Optional<Channel>>> channels = new ArrayList<>();
    for (Deployment.Topic topic : deployment.topics()) {
      for (String channel : topic.channels()) {
        channels.add(probes.start(() -> channel(deployment, topic.name(), channel)));
      }
    }
    Supplier<Optional<List<OutboxTopic>>> outbox = probes.start(() -> outbox(deployment));
    Supplier<Optional<Timers>> timers =
        probes.start(() -> Timers.of(StoreOutbox.of(deployment.store()).log().timers()));
    Supplier<Optional<List<Failed>>> failed = probes.start(() -> failed(deployment));
    return new Status(
        channels.stream().map(Supplier::get).flatMap(Optional::stream).toList(),
        outbox.get().orElse(List.of()),
        timers.get().orElse(null),
        failed.get().orElse(List.of()),
        probes.errors());
  }

  private static Channel channel(Deployment deployment, String topic, String channel) {
    Transport transport = deployment.transport(topic);
    try (Source source = transport.source(topic, channel)) {
      Source.Depth depth = source.depth();
      var queue = transport.unwrap(SqsQueues.class).flatMap(sqs -> sqs.deadLetters(channel));
      Long deadLetters = queue.map(SqsDeadLetters::size).orElse(null);
      List<String> workers = deployment.workersOn(topic, channel);
      return new Channel(topic, channel, workers, depth.waiting(), depth.inFlight(), deadLetters);
    }
  }

  private static List<OutboxTopic> outbox(Deployment deployment) {
    List<Backlog> backlogs = Backlog.of(StoreOutbox.of(deployment.store()).relays(), 1);
    return backlogs.stream().map(Status::outboxTopic).toList();
  }

  private static OutboxTopic outboxTopic(Backlog backlog) {
    Optional<Backlog.Head> oldest = backlog.oldest().stream().findFirst();
    return new OutboxTopic(
        backlog.topic(),
        backlog.isClaimed(),
        backlog.records(),
        oldest.map(head -> head.record().id()).orElse(null),
        oldest.map(head -> head.record().age().toSeconds()).orElse(0L),
        oldest.flatMap(backlog::problemOf).orElse(null));
  }

  private static List<Failed> failed(Deployment deployment) {
    Map<String, Failed> byWorker = new TreeMap<>();
    deployment.workers().forEach(one -> byWorker.put(one.name(), new Failed(one.name(), 0, 0)));
    deployment
        .store()
        .failedLog()
        .count(
            counts -> {
              counts.forEach(
                  some ->
                      byWorker.merge(
                          some.worker(),
                          new Failed(some.worker(), some.messages(), some.redriven()),
                          Failed::plus));
              return true;
            });
    return List.copyOf(byWorker.values());
  }
}
