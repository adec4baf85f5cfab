package dev.mailroom.config;

import dev.mailroom.ChannelStart;
import dev.mailroom.Queues;
import dev.mailroom.mongodb.MongoUri;
import dev.mailroom.names.NameRegistry;
import dev.mailroom.support.Names;
import dev.mailroom.worker.TopicSchema;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * One entry under {@code topics}.
 *
 * @param movedFrom the bare names of what carried it before
 * @param newChannels where each of these channels starts
 */
record TopicConfig(
    String name,
    TransportConfig transport,
    @Nullable TopicSchema schema,
    List<String> movedFrom,
    Map<String, Setting> newChannels) {
  private static final String NEW_CHANNELS = "newChannels";
  private static final String MOVED_FROM = "movedFrom";
  private static final String SCHEMA = "schema";

  /** The keys that every kind of topic takes. */
  private static final List<String> COMMON = List.of(SCHEMA, MOVED_FROM);

  /** The keys that each kind of topic takes, under the key that makes it that kind. */
  private static final Map<String, List<String>> KINDS = new LinkedHashMap<>();

  static {
    KINDS.put("sqs", AwsTopicConfig.KEYS);
    KINDS.put("sns", List.of("sns"));
    KINDS.put("collection", CollectionTopicConfig.KEYS);
    KINDS.put("mongoQueue", QueueTopicConfig.KEYS);
    KINDS.put("redisStream", StreamTopicConfig.KEYS);
  }

  static final List<String> KEYS =
      Stream.concat(KINDS.values().stream().flatMap(List::stream), COMMON.stream())
          .distinct()
          .toList();

  static TopicConfig read(String name, Setting setting) {
    Section section = setting.section(KEYS);
    List<String> kinds = KINDS.keySet().stream().filter(section.entries()::containsKey).toList();
    if (kinds.size() != 1 && !kinds.equals(List.of("sqs", "sns"))) {
      throw setting.error(
          "the topic \"%s\" needs exactly one of %s"
              .formatted(name, String.join(", ", KINDS.keySet())));
    }
    String kind = kinds.get(0);
    List<String> allowed = Objects.requireNonNull(KINDS.get(kind));
    section
        .entries()
        .forEach(
            (key, value) -> {
              if (!allowed.contains(key) && !COMMON.contains(key)) {
                throw value.error(
                    "%s does not go with %s, which takes %s, %s"
                        .formatted(
                            key, kind, String.join(", ", allowed), String.join(" and ", COMMON)));
              }
            });
    TransportConfig transport =
        switch (kind) {
          case "collection" -> CollectionTopicConfig.read(section);
          case "mongoQueue" -> QueueTopicConfig.read(section);
          case "redisStream" -> StreamTopicConfig.read(section);
          default -> AwsTopicConfig.read(name, section);
        };
    return new TopicConfig(
        name,
        transport,
        section
            .optional(SCHEMA)
            .map(file -> file.checked(() -> TopicSchema.read(file.existingFile().path())))
            .orElse(null),
        section.read(
            MOVED_FROM, List.of(), names -> names.oneOrMany().stream().map(Setting::text).toList()),
        section.read(NEW_CHANNELS, Map.of(), Setting::map));
  }

  /** A name that no worker reads is a slip, unless the workers are built in Java. */
  void checkNewChannels(Set<String> read) {
    newChannels.forEach(
        (channel, start) -> {
          startOf(start);
          if (!read.isEmpty() && !read.contains(channel)) {
            throw start.error(Names.unknown("channel", channel, read));
          }
        });
  }

  /** Tells the store what the file says of this topic's past. */
  void stateTo(NameRegistry names) {
    movedFrom.forEach(former -> names.movedFrom(name, former));
    newChannels.forEach((channel, start) -> names.newChannel(name, channel, startOf(start)));
  }

  private static ChannelStart startOf(Setting start) {
    return ChannelStart.valueOf(start.oneOf("beginning", "now").toUpperCase(Locale.ROOT));
  }

  /** Reads one queue, or a map from each channel to its queue. */
  static Queues<Setting> queues(Setting setting) {
    if (!setting.isMap()) {
      return Queues.single(setting);
    }
    return setting.checked(
        () -> {
          Queues<Setting> queues = new Queues<>(setting.map());
          queues.map(Setting::text).checkChannels(queues.byChannel().keySet());
          return queues;
        });
  }

  /** The server that a key names, as it is written, so that no variable is needed. */
  static String server(Section section, String key) {
    return section.optional(key).map(Setting::written).orElse("");
  }

  static void checkMongoDb(Section topic, StoreConfig store) {
    Optional<Setting> uri = topic.optional("mongodb");
    if (uri.isPresent()) {
      uri.get().checked(() -> MongoUri.parse(uri.get().text()));
    } else if (store.isDynamoDb()) {
      throw needsMongoDb(topic);
    }
  }

  static ConfigException needsMongoDb(Section topic) {
    return topic
        .whole()
        .error(
            "the topic \""
                + topic.whole().name()
                + "\" is in MongoDB and the store is not; give it mongodb, with a URI");
  }

  /** The topic that a setting names. */
  static TopicConfig named(Setting name, Map<String, TopicConfig> topics) {
    TopicConfig topic = topics.get(name.text());
    if (topic == null) {
      throw name.error(Names.unknown("topic", name.text(), topics.keySet()));
    }
    return topic;
  }
}
