package dev.mailroom.redis;

import dev.mailroom.Address;
import dev.mailroom.Origin;
import dev.mailroom.Publisher;
import dev.mailroom.Source;
import dev.mailroom.Transport;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import redis.clients.jedis.UnifiedJedis;

/** A stream as a topic, whose channels are its consumer groups. */
record StreamTransport(UnifiedJedis client, StreamConfig config, Address address)
    implements Transport {

  @Override
  public Publisher publisher() {
    return new StreamPublisher(client, address);
  }

  @Override
  public Source source(String topic, String channel) {
    StreamConfig tickets =
        StreamConfig.forStream(config.stream + ":redrive:" + channel)
            .name(config.name)
            .visibilityTimeout(config.visibilityTimeout)
            .waitTime(Duration.ZERO)
            .maxDeliveries(0)
            .trimFor(List.of(channel))
            .logger(config.loop.logger())
            .build();
    return new WithTickets(
        new StreamSource(client, config, topic, channel),
        new StreamSource(client, tickets, topic, channel),
        new Origin(address, channel));
  }

  @Override
  public void verify() {
    RedisErrors.orOutage(config.stream, () -> client.xlen(config.stream));
  }

  @Override
  public List<String> warnings() {
    List<String> warnings = new ArrayList<>();
    String info =
        RedisErrors.orOutage(
            config.stream, () -> client.info("persistence") + client.info("memory"));
    if (info.contains("aof_enabled:0")) {
      warnings.add(
          "Redis has appendonly off, so a crash loses the entries since its last snapshot");
    }
    if (info.contains("maxmemory_policy:allkeys")) {
      warnings.add(
          "Redis may evict the stream when memory is short; set maxmemory-policy to noeviction");
    }
    if (config.maxDeliveries > 0) {
      Transport.fewDeliveries("maxDeliveries", config.maxDeliveries).ifPresent(warnings::add);
    }
    return warnings;
  }

  @Override
  public List<String> create(Set<String> channels) {
    channels.forEach(channel -> new StreamSource(client, config, config.stream, channel).verify());
    return channels.stream()
        .sorted()
        .map(channel -> "the group " + channel + " of the stream " + config.stream + " is ready")
        .toList();
  }
}
