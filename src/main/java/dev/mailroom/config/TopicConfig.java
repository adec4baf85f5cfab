package dev.mailroom.config;

import dev.mailroom.Text;
import dev.mailroom.sns.SnsTopic;
import dev.mailroom.sqs.SqsConfig;
import dev.mailroom.store.Target;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/** One entry under {@code topics}. */
record TopicConfig(String name, Kind kind, Section section) {
  /** Each is named by the key that gives its address. */
  enum Kind {
    SQS("sqs"),
    SNS("sns"),
    COLLECTION("collection");

    final String key;

    Kind(String key) {
      this.key = key;
    }
  }

  static final List<String> KEYS =
      List.of(
          "sqs",
          "sns",
          "collection",
          "region",
          "apiVersion",
          "visibilityTimeout",
          "waitTime",
          "requestTimeout",
          "maxMessages",
          "attributeNames");

  static TopicConfig read(String name, Setting setting) {
    Section section = setting.section(KEYS);
    List<Kind> kinds =
        Stream.of(Kind.values()).filter(kind -> section.optional(kind.key).isPresent()).toList();
    if (kinds.size() != 1) {
      throw setting.error(
          "the topic \"" + name + "\" needs exactly one of sqs, sns and collection");
    }
    TopicConfig topic = new TopicConfig(name, kinds.get(0), section);
    if (topic.kind == Kind.SQS) {
      topic.sqs();
      return topic;
    }
    section
        .entries()
        .forEach(
            (key, value) -> {
              if (!key.equals(topic.kind.key)) {
                throw value.error(key + " is only for an sqs topic");
              }
            });
    section
        .required(topic.kind.key)
        .checked(
            () ->
                topic.kind == Kind.SNS
                    ? SnsTopic.regionOf(topic.address())
                    : Target.checkName("a collection", topic.address()));
    return topic;
  }

  /** The queue, the ARN or the collection. */
  String address() {
    return section.required(kind.key).text();
  }

  /** A new builder with this topic's options. */
  SqsConfig.Builder sqs() {
    Setting queue = section.required("sqs");
    SqsConfig.Builder sqs = queue.checked(() -> SqsConfig.forQueue(queue.text()).topic(name));
    section.read("region", sqs, value -> sqs.region(value.text()));
    section.read("apiVersion", sqs, value -> sqs.apiVersion(value.text()));
    section.read("visibilityTimeout", sqs, value -> sqs.visibilityTimeout(value.duration()));
    section.read("waitTime", sqs, value -> sqs.waitTime(value.duration()));
    section.read("requestTimeout", sqs, value -> sqs.requestTimeout(value.duration()));
    section.read("maxMessages", sqs, value -> sqs.maxMessages(value.integer()));
    section.read(
        "attributeNames",
        sqs,
        value -> sqs.attributeNames(value.list().stream().map(Setting::text).toList()));
    return sqs;
  }

  /** Whether two SQS topics are certainly one queue. */
  boolean isSameQueueAs(TopicConfig other) {
    return address().equals(other.address())
        && sqs().build().region().equals(other.sqs().build().region());
  }

  /** The topic that a setting names. */
  static TopicConfig named(Setting name, Map<String, TopicConfig> topics) {
    TopicConfig topic = topics.get(name.text());
    if (topic == null) {
      throw name.error(
          "unknown topic \""
              + name.text()
              + "\"; "
              + Text.suggestion(name.text(), topics.keySet()));
    }
    return topic;
  }
}
