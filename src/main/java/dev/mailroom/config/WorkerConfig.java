package dev.mailroom.config;

import dev.mailroom.bson.Values;
import dev.mailroom.consume.LoopOptions;
import dev.mailroom.pipeline.PipelineServer;
import dev.mailroom.store.Inbox;
import dev.mailroom.store.Store;
import dev.mailroom.worker.Routes;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** One entry under {@code workers}. */
record WorkerConfig(
    String name,
    Section section,
    TopicConfig from,
    String eventTypeField,
    Optional<String> idField,
    boolean ignoreUnmatched,
    List<RouteConfig> routes) {
  static final List<String> KEYS =
      List.of(
          "from",
          "routes",
          "eventTypeField",
          "idField",
          "unmatched",
          "concurrency",
          "retryDelays",
          "batchTimeout",
          "batchForceThreshold",
          "messageTimeout",
          "shutdownTimeout",
          "heartbeat");

  static WorkerConfig read(
      String name, Setting setting, StoreConfig store, Map<String, TopicConfig> topics) {
    Section section = setting.section(KEYS);
    if (name.isBlank()) {
      throw setting.error("a worker's name must not be empty");
    }
    Setting from = section.required("from");
    TopicConfig topic = TopicConfig.named(from, topics);
    if (topic.kind() != TopicConfig.Kind.SQS) {
      throw from.error(
          "a worker reads an sqs topic, and \"" + topic.name() + "\" is " + topic.kind().key);
    }
    Setting routes = section.required("routes");
    if (routes.list().isEmpty()) {
      throw routes.error("a worker needs at least one route");
    }
    WorkerConfig worker =
        new WorkerConfig(
            name,
            section,
            topic,
            section.read("eventTypeField", "eventType", WorkerConfig::path),
            section.read("idField", Optional.empty(), field -> Optional.of(path(field))),
            section.read("unmatched", false, rule -> rule.oneOf("fail", "ignore").equals("ignore")),
            routes.list().stream().map(route -> RouteConfig.read(route, store, topics)).toList());
    worker.configure(topic.sqs());
    return worker;
  }

  /** Sets the loop's options that this worker names. */
  <B extends LoopOptions.Builder<B>> B configure(B loop) {
    section.read("concurrency", loop, value -> loop.concurrency(value.integer()));
    section.read("batchTimeout", loop, value -> loop.batchTimeout(value.duration()));
    section.read("batchForceThreshold", loop, value -> loop.batchForceThreshold(value.integer()));
    section.read("messageTimeout", loop, value -> loop.messageTimeout(value.duration()));
    section.read("shutdownTimeout", loop, value -> loop.shutdownTimeout(value.duration()));
    section.read("heartbeat", loop, value -> loop.heartbeat(value.flag()));
    return section.read(
        "retryDelays",
        loop,
        value -> loop.retryDelays(value.list().stream().map(Setting::duration).toList()));
  }

  Inbox toIterator(Store store, Optional<PipelineServer> server) {
    Routes iterator =
        new Routes(
            eventTypeField,
            routes.stream().map(route -> route.open(store, server)).toList(),
            ignoreUnmatched);

    Inbox inbox = Inbox.of(store, name, iterator);
    return idField.map(inbox::withIdField).orElse(inbox);
  }

  private static String path(Setting field) {
    return Values.checkPath(field.name(), field.text());
  }
}
