package dev.mailroom.config;

import dev.mailroom.sqs.SqsConfig;
import java.util.List;

/** One entry under {@code topics}. */
record TopicConfig(String name, Section section) {
  private static final List<String> KEYS =
      List.of(
          "sqs",
          "region",
          "apiVersion",
          "visibilityTimeout",
          "waitTime",
          "requestTimeout",
          "maxMessages",
          "attributeNames");

  static TopicConfig read(String name, Setting setting) {
    TopicConfig topic = new TopicConfig(name, setting.section(KEYS));
    topic.sqs();
    return topic;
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

  /** Whether the two are certainly one queue. */
  boolean isSameQueueAs(TopicConfig other) {
    return section.required("sqs").text().equals(other.section.required("sqs").text())
        && sqs().build().region().equals(other.sqs().build().region());
  }
}
