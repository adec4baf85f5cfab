package dev.mailroom.cli;

import dev.mailroom.Decoder;
import dev.mailroom.config.ConfigException;
import dev.mailroom.config.internal.Config;
import dev.mailroom.config.internal.Wiring;
import dev.mailroom.operations.internal.Deployment;
import dev.mailroom.operations.internal.Refusal;
import dev.mailroom.spi.TopicDefinition;
import dev.mailroom.spi.Transport;
import dev.mailroom.store.spi.InboxStore;
import dev.mailroom.store.spi.Target;
import java.util.List;
import java.util.function.Supplier;

/** The deployment that a config file describes. */
final class ConfigDeployment implements Deployment {
  private final Wiring wiring;
  private final Config config;
  private final List<Topic> topics;
  private final List<Worker> workers;

  ConfigDeployment(Wiring wiring) {
    this.wiring = wiring;
    this.config = wiring.config();
    this.topics = config.topicNames().stream().map(this::describeTopic).toList();
    this.workers = config.workerNames().stream().map(this::describeWorker).toList();
  }

  private Topic describeTopic(String name) {
    TopicDefinition definition = config.definitionOf(name);
    return new Topic(
        name,
        definition.describe(),
        config.channels().of(name),
        definition.queueChannels().isEmpty(),
        definition.bareNames(),
        config.encodingsOf(name));
  }

  private Worker describeWorker(String name) {
    List<Subscription> reads =
        config.readBy(name).stream()
            .map(one -> new Subscription(one.topic(), one.channel()))
            .toList();
    return new Worker(name, reads, config.publishedBy(name), config.writtenBy(name));
  }

  @Override
  public InboxStore store() {
    return orRefusal(wiring::store);
  }

  @Override
  public List<Topic> topics() {
    return topics;
  }

  @Override
  public List<Worker> workers() {
    return workers;
  }

  @Override
  public Transport transport(String topic) {
    return orRefusal(() -> wiring.transport(topic));
  }

  @Override
  public List<Decoder> decoders(String topic) {
    return orRefusal(() -> wiring.decoders(topic));
  }

  @Override
  public List<Target> targets() {
    return config.targets();
  }

  private static <T> T orRefusal(Supplier<T> opening) {
    try {
      return opening.get();
    } catch (ConfigException e) {
      throw new Refusal(String.valueOf(e.getMessage()));
    }
  }
}
