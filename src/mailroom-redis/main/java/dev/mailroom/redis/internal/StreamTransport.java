package dev.mailroom.redis.internal;

import dev.mailroom.Publisher;
import dev.mailroom.spi.Source;
import dev.mailroom.spi.Transport;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** A stream as a topic, whose channels are its consumer groups. */
public record StreamTransport(RedisServer server, StreamSettings config) implements Transport {
  @Override
  public Publisher publisher() {
    return new StreamPublisher(server, config.stream());
  }

  @Override
  public Source source(String topic, String channel) {
    StreamSettings.checkDeadLetterStream(config.deadLetterStream(), ticketStream(channel));
    StreamSettings tickets =
        new StreamSettings(
            ticketStream(channel),
            config.name(),
            config.visibilityTimeout(),
            Duration.ZERO,
            config.maxDeliveries(),
            config.deadLetterStream(),
            List.of(channel),
            config.loop());
    return new StreamSource(
        new GroupReader(server, config, topic, channel),
        new GroupReader(server, tickets, topic, channel),
        () -> verifyKeys(channel));
  }

  private String ticketStream(String channel) {
    return config.stream() + ":redrive:" + channel;
  }

  @Override
  public void verify() {
    server.verify(config.stream());
    new Replicas(server, config.stream()).verify();
  }

  @Override
  public void verifyReading(String channel) {
    GroupReader source = new GroupReader(server, config, config.stream(), channel);
    source.checkVersion();
    source.depth();
    verifyKeys(channel);
  }

  /** Checks the ticket and dead-letter streams, which a group also writes to. */
  private void verifyKeys(String channel) {
    server.verify(ticketStream(channel));
    if (config.maxDeliveries() > 0) {
      server.verify(config.deadLetterStream());
    }
  }

  @Override
  public List<String> warnings() {
    List<String> warnings = new ArrayList<>();
    if ("0".equals(server.info(config.stream(), "persistence").get("aof_enabled"))) {
      warnings.add(
          "Redis has appendonly off, so a crash loses the entries since its last snapshot");
    }
    Map<String, String> memory = server.info(config.stream(), "memory");
    if (memory.getOrDefault("maxmemory_policy", "").startsWith("allkeys")) {
      warnings.add(
          "Redis may evict the stream when memory is short; set maxmemory-policy to noeviction");
    }
    Replicas replicas = new Replicas(server, config.stream());
    Replicas.State state = replicas.state();
    if (state == Replicas.State.LOST) {
      warnings.add(Replicas.ALL_GONE);
    } else if (state == Replicas.State.CONNECTED && !replicas.canConfirm()) {
      warnings.add("Redis has no WAIT command, so a fail-over can lose the latest entries");
    }
    if (config.maxDeliveries() > 0) {
      Transport.lowDeliveryLimitWarning("maxDeliveries", config.maxDeliveries())
          .ifPresent(warnings::add);
    }
    return warnings;
  }

  @Override
  public List<String> create(Set<String> channels) {
    channels.forEach(channel -> source(config.stream(), channel).verify());
    return channels.stream()
        .sorted()
        .map(channel -> "the group " + channel + " of the stream " + config.stream() + " is ready")
        .toList();
  }
}
