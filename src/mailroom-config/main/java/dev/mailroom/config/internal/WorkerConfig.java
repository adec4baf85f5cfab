package dev.mailroom.config.internal;

import static java.util.stream.Collectors.joining;
import static java.util.stream.Collectors.toSet;

import dev.mailroom.consume.LoopOptions;
import dev.mailroom.spi.Section;
import dev.mailroom.spi.Setting;
import dev.mailroom.store.InboxIterator;
import dev.mailroom.store.internal.IdField;
import dev.mailroom.store.internal.bson.FieldPaths;
import dev.mailroom.store.spi.InboxStore;
import dev.mailroom.store.spi.PipelineServer;
import dev.mailroom.store.spi.Target;
import dev.mailroom.worker.Worker;
import dev.mailroom.worker.internal.Route;
import dev.mailroom.worker.internal.Routes;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;

/**
 * One entry under {@code workers}. It has routes or a class.
 *
 * @param publishes the topics that its routes publish to, or that its class is said to
 */
record WorkerConfig(
    String name,
    Section section,
    List<From> from,
    List<RouteConfig> routes,
    Optional<WorkerClass> code,
    List<String> publishes) {
  static final List<String> KEYS =
      List.of(
          "from",
          "channel",
          "routes",
          "target",
          "class",
          "config",
          "publish",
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

  /** One subscription, and where it is written. */
  record From(Setting setting, TopicConfig topic, String channel) {
    /** The bare name of its queue, if that is on SQS. */
    Optional<String> queueName() {
      return topic.definition().sqsQueues().map(queues -> queues.of(channel).name());
    }
  }

  static WorkerConfig read(
      String name, Setting setting, StoreConfig store, Map<String, TopicConfig> topics) {
    Section section = setting.section(KEYS);
    if (name.isBlank()) {
      throw setting.error("a worker's name must not be empty");
    }
    String channel = section.read("channel", name, Setting::text);
    List<From> from =
        section.required("from").oneOrMany().stream()
            .map(one -> subscription(one, channel, topics))
            .toList();
    Optional<WorkerClass> code =
        section.optional("class").map(type -> new WorkerClass(type, section.optional("config")));
    if (code.isPresent() == section.optional("routes").isPresent()) {
      throw setting.error("the worker \"" + name + "\" needs either routes or class");
    }
    for (String key :
        code.isPresent()
            ? List.of("eventTypeField", "unmatched", "target")
            : List.of("config", "publish")) {
      if (section.optional(key).isPresent()) {
        throw section
            .required(key)
            .error(key + " is only for a worker with " + (code.isPresent() ? "routes" : "a class"));
      }
    }
    List<RouteConfig> routes =
        section.read("routes", List.of(), all -> RouteConfig.readAll(section, store, topics));
    if (code.isEmpty() && routes.isEmpty()) {
      throw section.required("routes").error("a worker needs at least one route");
    }
    routes.forEach(route -> from.forEach(one -> route.checkEnds(one.topic.name())));
    List<String> publishes =
        section.read(
            "publish",
            routes.stream().map(RouteConfig::publish).filter(Objects::nonNull).distinct().toList(),
            all ->
                all.oneOrMany().stream()
                    .map(topic -> TopicConfig.named(topic, topics).name())
                    .toList());
    WorkerConfig worker = new WorkerConfig(name, section, from, routes, code, publishes);
    worker.configure(LoopOptions.builder());
    worker.idField();
    worker.toRoutes(List.of(), from.get(0));
    return worker;
  }

  private static From subscription(
      Setting setting, String channel, Map<String, TopicConfig> topics) {
    if (!setting.isMap()) {
      return new From(setting, TopicConfig.named(setting, topics), channel);
    }
    Section pair = setting.section(List.of("topic", "channel"));
    return new From(
        setting,
        TopicConfig.named(pair.required("topic"), topics),
        pair.read("channel", channel, Setting::text));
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

  Stream<String> describe() {
    String sources =
        from.stream()
            .map(
                one ->
                    one.topic.name()
                        + (one.channel.equals(name) ? "" : " (channel " + one.channel + ")"))
            .collect(joining(", "));
    Stream<String> work =
        Stream.concat(
            routes.stream().map(RouteConfig::describe),
            code.stream().map(type -> "class " + type.name().text()));
    return Stream.concat(
        Stream.of("worker " + name + ": from " + sources), work.map(line -> "  " + line));
  }

  /** Whether some document could be for both workers. */
  boolean overlaps(WorkerConfig other) {
    return takesAll()
        || other.takesAll()
        || !eventTypeField().equals(other.eventTypeField())
        || routes.stream()
            .anyMatch(
                route ->
                    other.routes.stream()
                        .anyMatch(theirs -> Objects.equals(route.eventType(), theirs.eventType())));
  }

  /** Whether each can handle whatever the other can, as far as the file tells. */
  boolean canShareWith(WorkerConfig other) {
    return eventTypes().equals(other.eventTypes())
        && (eventTypes().isEmpty() || eventTypeField().equals(other.eventTypeField()));
  }

  private Optional<Set<String>> eventTypes() {
    boolean any = code.isPresent() || routes.stream().anyMatch(route -> route.eventType() == null);
    return any
        ? Optional.empty()
        : Optional.of(
            routes.stream().map(RouteConfig::eventType).filter(Objects::nonNull).collect(toSet()));
  }

  private boolean takesAll() {
    return eventTypes().isEmpty()
        || section.read("unmatched", false, rule -> rule.text().equals("fail"));
  }

  Worker open(InboxStore store, Optional<PipelineServer> server) {
    Worker worker =
        code.map(type -> type.toWorker(name))
            .orElseGet(() -> Worker.of(name, openRoutes(store, server)));
    for (From one : from) {
      worker = worker.from(one.topic.name(), one.channel);
    }
    return worker.inbox(inbox -> idField().map(inbox::withIdField).orElse(inbox));
  }

  private InboxIterator openRoutes(InboxStore store, Optional<PipelineServer> server) {
    List<Route> opened = routes.stream().map(route -> route.open(store, server)).toList();
    Map<String, Routes> byTopic = new HashMap<>();
    from.forEach(one -> byTopic.put(one.topic.name(), toRoutes(opened, one)));
    return new TopicRoutes(byTopic, toRoutes(opened, from.get(0)));
  }

  /** A collection's other documents are for other workers; a queue's would be lost. */
  private Routes toRoutes(List<Route> opened, From source) {
    boolean isShared = source.topic.definition().collection().isPresent();
    boolean ignores =
        section.read("unmatched", isShared, rule -> rule.oneOf("fail", "ignore").equals("ignore"));
    Routes.Unmatched ignoring = isShared ? Routes.Unmatched.LEAVE : Routes.Unmatched.IGNORE;
    return new Routes(eventTypeField(), opened, ignores ? ignoring : Routes.Unmatched.FAIL);
  }

  private String eventTypeField() {
    return section.read("eventTypeField", "eventType", WorkerConfig::path);
  }

  private Optional<List<String>> idField() {
    return section.read(
        "idField",
        Optional.empty(),
        field ->
            Optional.of(IdField.check(field.oneOrMany().stream().map(Setting::text).toList())));
  }

  /** The targets of its routes. */
  Stream<Target> targets() {
    return routes.stream()
        .flatMap(
            route ->
                Stream.ofNullable(route.target())
                    .map(target -> new Target(target, route.docIdFields())));
  }

  private static String path(Setting field) {
    return FieldPaths.check(field.name(), field.text());
  }
}
