package dev.mailroom.config.internal;

import dev.mailroom.Reject;
import dev.mailroom.config.internal.files.YamlToBson;
import dev.mailroom.internal.Text;
import dev.mailroom.outbox.spi.OutboxRecord;
import dev.mailroom.spi.Section;
import dev.mailroom.spi.Setting;
import dev.mailroom.store.PublishOptions;
import dev.mailroom.store.internal.bson.FieldPaths;
import dev.mailroom.worker.internal.PublishTemplate;
import java.time.Duration;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;
import org.bson.BsonNull;
import org.bson.BsonString;
import org.bson.BsonValue;

/** A route's {@code publish}, which is a topic's name or a map with more options. */
record PublishConfig(TopicConfig topic, PublishTemplate template) {
  static final List<String> KEYS =
      List.of("topic", "attributes", "delay", "at", "timerId", "cancelTimer");

  /** Stands in for a value from a result. It is valid under every name, also under X-Ray's. */
  private static final BsonString ANY_VALUE =
      new BsonString("Root=1-00000000-000000000000000000000000");

  static PublishConfig read(Setting setting, Map<String, TopicConfig> topics) {
    Section section =
        setting.isMap() ? setting.section(KEYS) : new Section(setting, Map.of("topic", setting));
    TopicConfig topic = TopicConfig.named(section.required("topic"), topics);
    if (section.optional("cancelTimer").isPresent()) {
      if (section.entries().size() > 2) {
        throw setting.error("cancelTimer publishes nothing, so it goes only with topic");
      }
      PublishTemplate.Value id = checked(section.required("cancelTimer"), PublishTemplate::timerId);
      return new PublishConfig(topic, new PublishTemplate(Map.of(), null, null, id, true));
    }
    if (topic.decoding().needsEncodedBodies()) {
      throw setting.error(
          "a route publishes plain JSON, which the decoders of \""
              + topic.name()
              + "\" would refuse");
    }
    Duration delay = section.optional("delay").map(Setting::duration).orElse(null);
    PublishTemplate.Value at =
        section.optional("at").map(time -> checked(time, PublishTemplate::time)).orElse(null);
    if (delay != null && at != null) {
      throw setting.error("publish takes delay or at, and not both");
    }
    if (delay == null && at == null && section.optional("timerId").isPresent()) {
      throw section.required("timerId").error("timerId needs delay or at");
    }
    Map<String, PublishTemplate.Value> attributes = new LinkedHashMap<>();
    for (Setting attribute :
        section.read("attributes", Map.<String, Setting>of(), Setting::map).values()) {
      if (topic.definition().collection().isPresent()) {
        throw attribute.error("the topic is a collection, whose documents have no attributes");
      }
      attribute.checked(() -> PublishOptions.now().attribute(attribute.name(), "any"));
      attributes.put(
          attribute.name(),
          checked(
              attribute,
              literal -> PublishTemplate.with(PublishOptions.now(), attribute.name(), literal)));
    }
    section.optional("attributes").ifPresent(all -> checkFit(all, attributes, topic));
    PublishTemplate.Value timerId =
        section.optional("timerId").map(id -> checked(id, PublishTemplate::timerId)).orElse(null);
    return new PublishConfig(topic, new PublishTemplate(attributes, delay, at, timerId, false));
  }

  /** Throws unless the topic takes a message that has all of these attributes. */
  private static void checkFit(
      Setting setting, Map<String, PublishTemplate.Value> attributes, TopicConfig topic) {
    PublishOptions sample = PublishOptions.now();
    for (Map.Entry<String, PublishTemplate.Value> attribute : attributes.entrySet()) {
      PublishTemplate.Value value = attribute.getValue();
      BsonValue shown = value.path() == null ? value.literal() : ANY_VALUE;
      sample = PublishTemplate.with(sample, attribute.getKey(), shown);
    }
    OutboxRecord record =
        OutboxRecord.of(topic.name(), null, "{}", null)
            .withAttributes(sample.attributes(), sample.attributeTypes());
    Optional<String> objection = topic.definition().objection(record.toOutgoing());
    if (objection.isPresent()) {
      throw setting.error("cannot publish to \"" + topic.name() + "\": " + objection.get());
    }
  }

  /** Reads a value, and tries a literal at once, so that a wrong one fails the check. */
  private static PublishTemplate.Value checked(Setting setting, Consumer<BsonValue> use) {
    PublishTemplate.Value value = value(setting);
    try {
      if (value.path() == null) {
        use.accept(value.literal());
      }
      return value;
    } catch (Reject e) {
      throw setting.error(Text.firstLine(e));
    }
  }

  /** As in a pipeline, text that starts with $ is a path unless it is inside $literal. */
  private static PublishTemplate.Value value(Setting setting) {
    BsonValue value = new YamlToBson().data(setting);
    if (isPath(value)) {
      String path = value.asString().getValue().substring(1);
      return new PublishTemplate.Value(
          setting.checked(() -> FieldPaths.check(setting.name(), path)), BsonNull.VALUE);
    }
    if ((value.isDocument() && !value.asDocument().keySet().equals(Set.of("$literal")))
        || (value.isArray() && value.asArray().stream().anyMatch(PublishConfig::isPath))) {
      throw setting.error(
          setting.name() + " takes a value or a $path; compute anything else in the pipeline");
    }
    return new PublishTemplate.Value(
        null, value.isDocument() ? value.asDocument().get("$literal", BsonNull.VALUE) : value);
  }

  private static boolean isPath(BsonValue value) {
    return value.isString() && value.asString().getValue().startsWith("$");
  }
}
