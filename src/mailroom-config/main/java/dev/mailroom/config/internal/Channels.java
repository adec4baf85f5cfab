package dev.mailroom.config.internal;

import static java.util.stream.Collectors.toSet;

import dev.mailroom.config.ConfigException;
import dev.mailroom.config.internal.WorkerConfig.From;
import dev.mailroom.spi.Origin;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;

/** Answers which workers of a config read which topics, and on which channels. */
public record Channels(Config config) {
  /** Returns the channels that have a worker or a queue. A single queue without workers is "". */
  public List<String> of(String topic) {
    Set<String> channels = new TreeSet<>(config.topic(topic).definition().queueChannels());
    if (channels.addAll(read(topic))) {
      channels.remove("");
    }
    return List.copyOf(channels);
  }

  /** Returns the worker's topic that uses this SQS queue. A worker's only topic fits any queue. */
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

  /** Returns the SQS queue from which a worker reads a topic, or empty if it has none. */
  public Optional<Origin> originOf(String worker, String topic) {
    var queues = config.topic(topic).definition().sqsQueues();
    return queues.flatMap(all -> ofWorker(worker, topic).map(one -> new Origin(all.of(one), null)));
  }

  /** Returns the channel on which a worker reads a topic, or empty if it does not read it. */
  public Optional<String> ofWorker(String worker, String topic) {
    var reader = readers(topic).stream().filter(one -> one.name().equals(worker)).findFirst();
    return reader.map(one -> one.channelsOn(topic).get(0));
  }

  /** Returns the channels on which the file's workers read a topic. */
  Set<String> read(String topic) {
    return readers(topic).stream().flatMap(one -> one.channelsOn(topic).stream()).collect(toSet());
  }

  List<WorkerConfig> readers(String topic) {
    return config.workers().stream().filter(one -> !one.channelsOn(topic).isEmpty()).toList();
  }
}
