package dev.mailroom.config.internal;

import static java.util.stream.Collectors.toSet;

import dev.mailroom.config.ConfigException;
import dev.mailroom.config.internal.WorkerConfig.From;
import dev.mailroom.spi.Origin;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Stream;

/** Who reads what, by a config. */
public final class Channels {
  private final Config config;

  Channels(Config config) {
    this.config = config;
  }

  /** Those that the file's workers read, and those that only have a queue. A lone queue's is "". */
  public List<String> of(String topic) {
    Set<String> channels = new TreeSet<>(config.topic(topic).definition().queueChannels());
    if (channels.addAll(read(topic))) {
      channels.remove("");
    }
    return List.copyOf(channels);
  }

  public List<String> workersOn(String topic, String channel) {
    return config.workers().stream()
        .filter(worker -> channels(worker, topic).anyMatch(channel::equals))
        .map(WorkerConfig::name)
        .toList();
  }

  /** The topic of a worker's that this SQS queue carries. Any queue will do where it has one. */
  public String topicOfQueue(String worker, String queueName) {
    List<From> all = config.worker(worker).from();
    for (From from : all) {
      if (all.size() == 1 || from.queueName().equals(Optional.of(queueName))) {
        return from.topic().name();
      }
    }
    throw new ConfigException(
        "no topic of the worker \"%s\" has the queue \"%s\"".formatted(worker, queueName));
  }

  /**
   * The topic that a channel's message came from, by the name that it reported, or {@link
   * ConfigException}.
   */
  public String topicReadAs(String name, String channel) {
    boolean isTopicName = config.topicNames().contains(name);
    TopicConfig topic =
        config.topics().stream()
            .filter(one -> !isTopicName && one.definition().bareNames().contains(name))
            .findFirst()
            .orElseGet(() -> config.topic(name));
    List<String> channels = of(topic.name());
    // A group or a collection's channel can have any name, and a lone queue any reader in Java.
    if (!topic.definition().queueChannels().isEmpty()
        && !channels.contains(channel)
        && !channels.contains("")) {
      throw new ConfigException(
          "\"%s\" has no queue for the channel \"%s\"; use the config of the worker that failed, or pick another with --worker"
              .formatted(topic.name(), channel));
    }
    return topic.name();
  }

  /** The SQS queue that the file gives a worker for a topic, if it gives one. */
  public Optional<Origin> originOf(String worker, String topic) {
    var queues = config.topic(topic).definition().sqsQueues();
    return queues.flatMap(all -> ofWorker(worker, topic).map(one -> new Origin(all.of(one), null)));
  }

  /** The channel on which a worker of the file reads a topic, if it does. */
  public Optional<String> ofWorker(String worker, String topic) {
    return config.workers().stream()
        .filter(one -> one.name().equals(worker))
        .flatMap(one -> channels(one, topic))
        .findFirst();
  }

  /** Those that the file's workers read. */
  Set<String> read(String topic) {
    return config.workers().stream().flatMap(worker -> channels(worker, topic)).collect(toSet());
  }

  List<WorkerConfig> readers(String topic) {
    return config.workers().stream()
        .filter(worker -> channels(worker, topic).findAny().isPresent())
        .toList();
  }

  private static Stream<String> channels(WorkerConfig worker, String topic) {
    return worker.from().stream()
        .filter(from -> from.topic().name().equals(topic))
        .map(From::channel);
  }
}
