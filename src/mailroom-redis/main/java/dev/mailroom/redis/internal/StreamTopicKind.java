package dev.mailroom.redis.internal;

import dev.mailroom.redis.RedisStreams;
import dev.mailroom.redis.StreamConfig;
import dev.mailroom.spi.Section;
import dev.mailroom.spi.Setting;
import dev.mailroom.spi.TopicContext;
import dev.mailroom.spi.TopicDefinition;
import dev.mailroom.spi.TopicKind;
import dev.mailroom.spi.Transport;
import java.util.List;
import java.util.Set;
import java.util.function.Supplier;

/** Reads the topics of a config file that have the key {@code redisStream}. */
public final class StreamTopicKind implements TopicKind {
  @Override
  public List<String> keys() {
    return List.of(
        "redisStream",
        "visibilityTimeout",
        "maxDeliveries",
        "deadLetterStream",
        "newChannels",
        "remove");
  }

  @Override
  public TopicDefinition read(String name, Section section) {
    Section address = section.required("redisStream").section(List.of("url", "stream"));
    Definition topic =
        new Definition(section, address.required("url"), address.required("stream").text());
    topic.config(Set.of());
    if (section.optional("deadLetterStream").isPresent()
        && section.optional("maxDeliveries").isEmpty()) {
      throw section.required("deadLetterStream").error("deadLetterStream needs maxDeliveries");
    }
    return topic;
  }

  private record Definition(Section section, Setting url, String stream)
      implements TopicDefinition {
    private StreamConfig config(Set<String> channels) {
      // Workers move failures to failed, so a limit matters only if a message crashes its process.
      StreamConfig.Builder config = StreamConfig.forStream(stream).maxDeliveries(0);
      section.read(
          "visibilityTimeout", config, value -> config.visibilityTimeout(value.duration()));
      section.read("maxDeliveries", config, value -> config.maxDeliveries(value.integer()));
      section.read("deadLetterStream", config, value -> config.deadLetterStream(value.text()));
      String remove = section.read("remove", "none", value -> value.oneOf("none", "all"));
      return config.trimFor(remove.equals("all") ? channels : Set.of()).build();
    }

    @Override
    public String describe() {
      return "redisStream " + stream;
    }

    @Override
    public List<String> bareNames() {
      return List.of(stream);
    }

    @Override
    public String queueOf(String channel) {
      return String.join("\n", describe(), url.written(), channel);
    }

    @Override
    public void check(String storeKind, boolean isRead) {
      url.checked(() -> new RedisUrl(url.text()));
    }

    @Override
    public Transport open(TopicContext context) {
      Supplier<RedisStreams> open = () -> url.checked(() -> RedisStreams.open(url.text()));
      return context.shared(RedisStreams.class, url.text(), open).topic(config(context.channels()));
    }
  }
}
