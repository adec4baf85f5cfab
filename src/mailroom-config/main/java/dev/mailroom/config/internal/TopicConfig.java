package dev.mailroom.config.internal;

import dev.mailroom.ChannelStart;
import dev.mailroom.config.internal.files.YamlSetting;
import dev.mailroom.internal.Suggestions;
import dev.mailroom.spi.Section;
import dev.mailroom.spi.Setting;
import dev.mailroom.spi.TopicDefinition;
import dev.mailroom.spi.TopicKind;
import dev.mailroom.store.Names;
import dev.mailroom.worker.TopicSchema;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * One entry under {@code topics}.
 *
 * @param movedFrom the names of the queues, streams or collections that carried the topic before
 * @param newChannels the starting point of each new channel
 */
record TopicConfig(
    String name,
    TopicDefinition definition,
    @Nullable TopicSchema schema,
    DecodingConfig decoding,
    List<String> movedFrom,
    Map<String, Setting> newChannels) {
  private static final String NEW_CHANNELS = "newChannels";
  private static final String MOVED_FROM = "movedFrom";
  private static final String SCHEMA = "schema";

  /** The keys that every kind of topic takes. */
  private static final List<String> COMMON =
      List.of(DecodingConfig.DECODE, DecodingConfig.LARGE_PAYLOADS, SCHEMA, MOVED_FROM);

  static List<String> keys(Map<String, TopicKind> kinds) {
    Stream<String> own = kinds.values().stream().flatMap(kind -> kind.keys().stream());
    return Stream.concat(own, COMMON.stream()).distinct().toList();
  }

  static TopicConfig read(String name, Setting setting, Map<String, TopicKind> kinds) {
    Section section = YamlSetting.of(setting).section(keys(kinds), Kinds.HINT);
    List<String> named = kinds.keySet().stream().filter(section.entries()::containsKey).toList();
    // One kind can take another kind's key as an option, so the kind that takes all of them wins.
    TopicKind kind =
        kinds.values().stream()
            .filter(one -> named.contains(one.keys().get(0)) && one.keys().containsAll(named))
            .findFirst()
            .orElse(null);
    if (kind == null) {
      String choices = String.join(", ", kinds.keySet());
      throw setting.error("the topic \"" + name + "\" needs exactly one of " + choices);
    }
    for (String key : section.entries().keySet()) {
      if (!kind.keys().contains(key) && !COMMON.contains(key)) {
        String takes = String.join(", ", kind.keys()) + ", " + String.join(", ", COMMON);
        String problem = key + " does not go with " + kind.keys().get(0) + ", which takes " + takes;
        throw section.required(key).error(problem);
      }
    }
    TopicDefinition definition = kind.read(name, section);
    Map<String, Setting> newChannels = section.read(NEW_CHANNELS, Map.of(), Setting::map);
    if (section.optional("startFrom").isPresent()) {
      newChannels.values().forEach(TopicConfig::checkSkipsHistory);
    }
    return new TopicConfig(
        name,
        definition,
        section.optional(SCHEMA).map(TopicConfig::readSchema).orElse(null),
        DecodingConfig.read(section, definition),
        section.read(MOVED_FROM, List.of(), YamlSetting::texts),
        newChannels);
  }

  /** Reading from the beginning would apply the documents that {@code startFrom} leaves out. */
  private static void checkSkipsHistory(Setting start) {
    if (startOf(start) == ChannelStart.BEGINNING) {
      throw start.error(
          ("newChannels starts \"%s\" at the beginning, and startFrom skips the earlier documents."
                  + " To read them all, remove startFrom, which a channel needs only at its first start. To read only new ones, write {%1$s: now}")
              .formatted(start.name()));
    }
  }

  private static TopicSchema readSchema(Setting file) {
    return file.checked(() -> TopicSchema.read(YamlSetting.of(file).existingFile().path()));
  }

  /** Refuses a new channel that no worker reads, unless all the topic's workers are in Java. */
  void checkNewChannels(Set<String> read) {
    newChannels.forEach(
        (channel, start) -> {
          startOf(start);
          if (!read.isEmpty() && !read.contains(channel)) {
            throw start.error(Suggestions.unknown("channel", channel, read));
          }
        });
  }

  /** Passes the topic's {@code movedFrom} and {@code newChannels} to the store. */
  void declareTo(Names names) {
    movedFrom.forEach(former -> names.movedFrom(name, former));
    newChannels.forEach((channel, start) -> names.newChannel(name, channel, startOf(start)));
  }

  /** Returns whether the file says that this channel skips the topic's history. */
  boolean startsNow(String channel) {
    Setting start = newChannels.get(channel);
    return start != null && startOf(start) == ChannelStart.NOW;
  }

  private static ChannelStart startOf(Setting start) {
    return ChannelStart.valueOf(start.oneOf("beginning", "now").toUpperCase(Locale.ROOT));
  }

  /** Returns the topic that a setting names, or throws an error with the setting's line. */
  static TopicConfig named(Setting name, Map<String, TopicConfig> topics) {
    TopicConfig topic = topics.get(name.text());
    if (topic == null) {
      throw name.error(Suggestions.unknown("topic", name.text(), topics.keySet()));
    }
    return topic;
  }
}
