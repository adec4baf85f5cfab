package dev.mailroom.config.internal;

import dev.mailroom.config.internal.WorkerConfig.From;
import dev.mailroom.spi.TopicDefinition;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/** Refuses subscriptions that would make a worker miss messages or read its own writes. */
final class SubscriptionCheck {
  private record Reader(WorkerConfig worker, From from, TopicDefinition definition, String queue) {
    Optional<TopicDefinition.Collection> collection() {
      return definition.collection();
    }

    boolean sharesACollectionWith(Reader other) {
      return collection().isPresent()
          && other.collection().isPresent()
          && definition.queueOf("").equals(other.definition.queueOf(""));
    }

    String topic() {
      return from.topic().name();
    }

    RuntimeException error(String problem) {
      return from.setting().error(problem);
    }
  }

  private SubscriptionCheck() {}

  static void check(Iterable<WorkerConfig> workers, StoreConfig store) {
    List<Reader> readers = new ArrayList<>();
    for (WorkerConfig worker : workers) {
      for (From from : worker.from()) {
        TopicDefinition topic = from.topic().definition();
        String queue = from.setting().checked(() -> topic.queueOf(from.channel()));
        Reader reader = new Reader(worker, from, topic, queue);
        checkOwnWrites(reader, store);
        readers.forEach(other -> check(other, reader));
        readers.add(reader);
      }
    }
  }

  private static void checkOwnWrites(Reader reader, StoreConfig store) {
    var own = reader.collection().filter(TopicDefinition.Collection::isInStore).orElse(null);
    if (own != null
        && (store.holdsFailed(own.name()) || reader.worker.targetNames().contains(own.name()))) {
      throw reader.error(
          "the worker \"%s\" writes to \"%s\", so it would read its own writes without end"
              .formatted(reader.worker.name(), own.name()));
    }
  }

  private static void check(Reader first, Reader second) {
    boolean sameChannel =
        first.topic().equals(second.topic()) && first.from.channel().equals(second.from.channel());
    if (sameChannel && !first.worker.canShareWith(second.worker)) {
      throw second.error(
          "the workers \"%s\" and \"%s\" share a channel, so either may get any message, but their event types or eventTypeField differ; give each its own channel"
              .formatted(first.worker.name(), second.worker.name()));
    }
    if (first.queue.equals(second.queue) && !sameChannel) {
      throw second.error(
          ("the channels \"%s\" of \"%s\" and \"%s\" of \"%s\" read one queue, so each would miss what the other takes;"
                  + " name a queue for each channel, as in {%1$s: a-queue, %3$s: another}, or put their routes in one worker")
              .formatted(
                  first.from.channel(), first.topic(), second.from.channel(), second.topic()));
    }
    if (!sameChannel
        && first.sharesACollectionWith(second)
        && Stream.of(first, second).anyMatch(one -> one.collection().orElseThrow().removes())
        && first.worker.overlaps(second.worker)) {
      throw second.error(
          "with remove, the workers \"%s\" and \"%s\" could take documents from each other; give them distinct event types, or leave remove out"
              .formatted(first.worker.name(), second.worker.name()));
    }
  }
}
