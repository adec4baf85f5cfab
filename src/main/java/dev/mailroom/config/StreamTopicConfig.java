package dev.mailroom.config;

import dev.mailroom.Transport;
import dev.mailroom.memory.MemoryTopic;
import dev.mailroom.redis.RedisStreams;
import dev.mailroom.redis.StreamConfig;
import java.util.List;
import java.util.Set;

/** A topic that is a Redis stream. */
record StreamTopicConfig(Section section, Section address) implements TransportConfig {
  static final List<String> KEYS =
      List.of(
          "redisStream",
          "visibilityTimeout",
          "maxDeliveries",
          "deadLetterStream",
          "newChannels",
          "remove");

  static StreamTopicConfig read(Section section) {
    StreamTopicConfig topic =
        new StreamTopicConfig(
            section, section.required("redisStream").section(List.of("url", "stream")));
    topic.address.required("url");
    topic.config(Set.of());
    if (section.optional("deadLetterStream").isPresent()
        && section.optional("maxDeliveries").isEmpty()) {
      throw section.required("deadLetterStream").error("deadLetterStream needs maxDeliveries");
    }
    return topic;
  }

  private StreamConfig config(Set<String> channels) {
    // Dead letters go to failed, so a limit is only for a message that takes its process down.
    StreamConfig.Builder stream =
        StreamConfig.forStream(address.required("stream").text()).maxDeliveries(0);
    section.read("visibilityTimeout", stream, value -> stream.visibilityTimeout(value.duration()));
    section.read("maxDeliveries", stream, value -> stream.maxDeliveries(value.integer()));
    section.read("deadLetterStream", stream, value -> stream.deadLetterStream(value.text()));
    section.read(
        "remove",
        stream,
        value -> stream.trimFor(value.oneOf("none", "all").equals("all") ? channels : Set.of()));
    return stream.build();
  }

  @Override
  public String describe() {
    return "redisStream " + address.required("stream").text();
  }

  @Override
  public List<String> bareNames() {
    return List.of(address.required("stream").text());
  }

  @Override
  public String queueOf(String channel) {
    return String.join("\n", describe(), TopicConfig.server(address, "url"), channel);
  }

  @Override
  public void check(StoreConfig store, boolean isRead) {
    Setting url = address.required("url");
    url.checked(() -> RedisStreams.addressOf(url.text()));
  }

  @Override
  public Transport open(Clients clients, Set<String> channels) {
    return clients.keepsTopicsInMemory()
        ? new MemoryTopic()
        : clients.redis(address.required("url")).topic(config(channels));
  }
}
