package dev.mailroom.config.internal;

import static java.util.stream.Collectors.joining;
import static java.util.stream.Collectors.toSet;

import dev.mailroom.config.internal.files.YamlSetting;
import dev.mailroom.consume.LoopOptions;
import dev.mailroom.internal.CloudEvents;
import dev.mailroom.spi.Section;
import dev.mailroom.spi.Setting;
import dev.mailroom.store.internal.IdField;
import dev.mailroom.store.internal.bson.FieldPaths;
import dev.mailroom.store.spi.InboxStore;
import dev.mailroom.store.spi.PipelineServer;
import dev.mailroom.store.spi.Target;
import dev.mailroom.worker.Worker;
import dev.mailroom.worker.internal.EventTypeSource;
import dev.mailroom.worker.internal.Route;
import dev.mailroom.worker.internal.Routes;
import dev.mailroom.worker.internal.Routes.Unmatched;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;

/**
 * One entry under {@code workers}. It has either routes or a class.
 *
 * @param publishes the topics that its routes publish to, or that {@code publish} lists for a class
 */
record WorkerConfig(
    String name,
    Section section,
    List<From> from,
    List<RouteConfig> routes,
    Optional<WorkerClass> code,
    List<String> publishes) {
  private static final List<String> OWN_KEYS =
      List.of(
          "from",
          "channel",
          "routes",
          "target",
          "class",
          "config",
          "publish",
          "eventTypeField",
          "eventTypeAttribute",
          "idField",
          "unmatched");
  static final List<String> KEYS =
      Stream.concat(OWN_KEYS.stream(), LoopSettings.KEYS.stream()).toList();

  /** One subscription, with the setting that declares it. */
  record From(Setting setting, TopicConfig topic, String channel) {
    /** Returns the name of the subscription's queue, if the topic is on SQS. */
    Optional<String> queueName() {
      return topic.definition().sqsQueues().map(queues -> queues.of(channel).name());
    }

    String describe(String worker) {
      return topic.name() + (channel.equals(worker) ? "" : " (channel " + channel + ")");
    }
  }

  static WorkerConfig read(
      String name, Setting setting, StoreConfig store, Map<String, TopicConfig> topics) {
    Section section = setting.section(KEYS);
    if (name.isBlank()) {
      throw setting.error("a worker's name must not be empty");
    }
    String channel = section.read("channel", name, Setting::text);
    List<Setting> sources = section.required("from").oneOrMany();
    List<From> from = sources.stream().map(one -> subscription(one, channel, topics)).toList();
    Optional<WorkerClass> code =
        section.optional("class").map(type -> new WorkerClass(type, section.optional("config")));
    if (code.isPresent() == section.optional("routes").isPresent()) {
      throw setting.error("the worker \"" + name + "\" needs either routes or class");
    }
    List<String> misplaced =
        code.isPresent()
            ? List.of("eventTypeField", "eventTypeAttribute", "unmatched", "target")
            : List.of("config", "publish");
    String other = code.isPresent() ? "routes" : "a class";
    for (String key : misplaced) {
      if (section.optional(key).isPresent()) {
        throw section.required(key).error(key + " is only for a worker with " + other);
      }
    }
    List<RouteConfig> routes =
        section.read("routes", List.of(), all -> RouteConfig.readAll(section, store, topics));
    if (code.isEmpty() && routes.isEmpty()) {
      throw section.required("routes").error("a worker needs at least one route");
    }
    routes.forEach(route -> from.forEach(one -> route.checkNotEndless(one.topic.name())));
    Stream<String> published =
        code.isPresent()
            ? section.optional("publish").stream()
                .flatMap(all -> all.oneOrMany().stream())
                .map(topic -> TopicConfig.named(topic, topics).name())
            : routes.stream().map(RouteConfig::publish).filter(Objects::nonNull).distinct();
    WorkerConfig worker = new WorkerConfig(name, section, from, routes, code, published.toList());
    // Reading these settings checks them.
    worker.configure(LoopOptions.builder());
    worker.idField();
    worker.toRoutes(List.of());
    return worker;
  }

  private static From subscription(
      Setting setting, String channel, Map<String, TopicConfig> topics) {
    if (!setting.isMap()) {
      return new From(setting, TopicConfig.named(setting, topics), channel);
    }
    Section pair = setting.section(List.of("topic", "channel"));
    TopicConfig topic = TopicConfig.named(pair.required("topic"), topics);
    return new From(setting, topic, pair.read("channel", channel, Setting::text));
  }

  /** Sets the loop options that the worker's entry has. */
  <B extends LoopOptions.Builder<B>> B configure(B loop) {
    return LoopSettings.apply(section, loop);
  }

  List<String> describe() {
    String sources = from.stream().map(one -> one.describe(name)).collect(joining(", "));
    List<String> lines = new ArrayList<>(List.of("worker " + name + ": from " + sources));
    routes.forEach(route -> lines.add("  " + route.describe()));
    code.ifPresent(type -> lines.add("  class " + type.name().text()));
    return lines;
  }

  /** Whether both workers could take the same document from a collection. */
  boolean overlaps(WorkerConfig other) {
    return takesAll()
        || other.takesAll()
        || !eventTypeSource().equals(other.eventTypeSource())
        || !Collections.disjoint(eventTypes().orElseThrow(), other.eventTypes().orElseThrow());
  }

  /** Whether the two workers accept the same event types, as far as the file shows. */
  boolean canShareWith(WorkerConfig other) {
    return eventTypes().equals(other.eventTypes())
        && (eventTypes().isEmpty() || eventTypeSource().equals(other.eventTypeSource()));
  }

  private Optional<Set<String>> eventTypes() {
    boolean any = code.isPresent() || routes.stream().anyMatch(route -> route.eventType() == null);
    Stream<String> types = routes.stream().map(RouteConfig::eventType).filter(Objects::nonNull);
    return any ? Optional.empty() : Optional.of(types.collect(toSet()));
  }

  private boolean takesAll() {
    return eventTypes().isEmpty()
        || section.read("unmatched", false, rule -> rule.text().equals("fail"));
  }

  Worker open(InboxStore store, Optional<PipelineServer> server) {
    return open(store, server, UnaryOperator.identity());
  }

  Worker open(InboxStore store, Optional<PipelineServer> server, UnaryOperator<Route> adjustment) {
    List<Route> opened =
        routes.stream().map(route -> route.open(store, server)).map(adjustment).toList();
    Worker worker =
        code.isPresent() ? code.get().toWorker(name, store) : Worker.of(name, toRoutes(opened));
    for (From one : from) {
      worker = worker.from(one.topic.name(), one.channel);
    }
    return worker.inbox(inbox -> idField().map(inbox::withIdField).orElse(inbox));
  }

  private Routes toRoutes(List<Route> opened) {
    Map<String, Unmatched> byTopic = new HashMap<>();
    from.forEach(one -> byTopic.put(one.topic.name(), unmatched(one)));
    return new Routes(eventTypeSource(), opened, unmatched(from.get(0)), byTopic);
  }

  /** A collection keeps unmatched documents for other workers, but a queue would lose them. */
  private Unmatched unmatched(From source) {
    boolean isShared = source.topic.definition().collection().isPresent();
    boolean ignores =
        section.read("unmatched", isShared, rule -> rule.oneOf("fail", "ignore").equals("ignore"));
    Unmatched ignoring = isShared ? Unmatched.LEAVE : Unmatched.IGNORE;
    return ignores ? ignoring : Unmatched.FAIL;
  }

  private EventTypeSource eventTypeSource() {
    Optional<Setting> field = section.optional("eventTypeField");
    Optional<Setting> attribute = section.optional("eventTypeAttribute");
    if (attribute.isPresent()) {
      if (field.isPresent()
          || from.stream().anyMatch(one -> one.topic.definition().collection().isPresent())) {
        throw attribute
            .get()
            .error("eventTypeAttribute goes neither with eventTypeField nor with a collection");
      }
      return EventTypeSource.attribute(attribute.get().text());
    }
    if (field.isEmpty() && from.stream().allMatch(one -> one.topic.decoding().opensCloudEvents())) {
      return EventTypeSource.attribute(CloudEvents.PREFIX + "type");
    }
    return EventTypeSource.field(field.map(WorkerConfig::fieldPath).orElse("eventType"));
  }

  private Optional<List<String>> idField() {
    Optional<Setting> field = section.optional("idField");
    return field.map(paths -> paths.checked(() -> IdField.check(YamlSetting.texts(paths))));
  }

  /** Returns the targets of the worker's routes. */
  Stream<Target> targets() {
    return routes.stream().flatMap(route -> route.toTarget().stream());
  }

  List<String> targetNames() {
    return targets().map(Target::name).distinct().toList();
  }

  List<String> topicNames() {
    return from.stream().map(one -> one.topic.name()).toList();
  }

  List<String> channelsOn(String topic) {
    return from.stream().filter(one -> one.topic.name().equals(topic)).map(From::channel).toList();
  }

  static String fieldPath(Setting field) {
    return field.checked(() -> FieldPaths.check(field.name(), field.text()));
  }
}
