package dev.mailroom.config.internal;

import dev.mailroom.config.internal.files.PipelineReader;
import dev.mailroom.config.internal.files.YamlSetting;
import dev.mailroom.pipeline.internal.Plan;
import dev.mailroom.spi.Section;
import dev.mailroom.spi.Setting;
import dev.mailroom.store.spi.DocumentStore;
import dev.mailroom.store.spi.InboxStore;
import dev.mailroom.store.spi.Pipeline;
import dev.mailroom.store.spi.PipelineServer;
import dev.mailroom.store.spi.Target;
import dev.mailroom.worker.internal.PublishTemplate;
import dev.mailroom.worker.internal.Route;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.StringJoiner;
import org.jspecify.annotations.Nullable;

/** One entry under a worker's {@code routes}. */
record RouteConfig(
    Setting setting,
    @Nullable String eventType,
    Plan plan,
    @Nullable String target,
    @Nullable String publish,
    List<String> docIdFields,
    List<String> formerDocIdFields,
    @Nullable String versionField,
    boolean delete,
    PublishTemplate publishing) {
  static final List<String> KEYS =
      List.of(
          "eventType",
          "pipeline",
          "target",
          "publish",
          "docIdField",
          "formerDocIdField",
          "versionField",
          "delete");

  /** Reads a worker's list of routes, or the file that it names. */
  static List<RouteConfig> readAll(
      Section worker, StoreConfig store, Map<String, TopicConfig> topics) {
    return YamlSetting.of(worker.required("routes")).inlineOrFromFile().list().stream()
        .map(route -> read(route, worker, store, topics))
        .toList();
  }

  private static RouteConfig read(
      Setting setting, Section worker, StoreConfig store, Map<String, TopicConfig> topics) {
    Section route = setting.section(KEYS);
    Optional<Setting> inherited =
        route.optional("publish").isEmpty() ? worker.optional("target") : Optional.empty();
    Optional<Setting> chosen = route.optional("target").or(() -> inherited);
    Optional<String> target = chosen.map(one -> one.checked(() -> Target.named(one.text()).name()));
    Optional<PublishConfig> publish =
        route.optional("publish").map(value -> PublishConfig.read(value, topics));
    if (target.isEmpty() && publish.isEmpty()) {
      throw setting.error(
          "a route needs \"target\", \"publish\" or both, or its worker a \"target\"");
    }
    if (target.filter(store::holdsFailed).isPresent()) {
      throw setting.error(
          "\"" + target.get() + "\" holds failed messages, so it cannot be a target");
    }
    boolean delete = route.read("delete", false, Setting::flag);
    if (delete && target.isEmpty()) {
      throw route.required("delete").error("delete needs a target");
    }
    List<String> defaultIdFields = target.map(store::docIdFields).orElse(List.of(Target.ID));
    return new RouteConfig(
        setting,
        route.optional("eventType").map(Setting::text).orElse(null),
        route.read("pipeline", Plan.of(List.of()), PipelineReader::read),
        target.orElse(null),
        publish.map(one -> one.topic().name()).orElse(null),
        route.read("docIdField", defaultIdFields, RouteConfig::docIdFields),
        route.read("formerDocIdField", List.of(), RouteConfig::docIdFields),
        route.optional("versionField").map(WorkerConfig::fieldPath).orElse(null),
        delete,
        publish.map(PublishConfig::template).orElse(PublishTemplate.PLAIN));
  }

  private static List<String> docIdFields(Setting field) {
    return Target.checkDocIdFields(YamlSetting.texts(field));
  }

  /** Checks the pipeline and prepares the target, so that faults show before any message comes. */
  Route open(InboxStore store, Optional<PipelineServer> server) {
    Pipeline pipeline = setting.checked(() -> plan.open(server));
    return setting.checked(
        () -> {
          if (target != null) {
            DocumentStore documents = DocumentStore.of(store);
            documents.prepare(new Target(target, docIdFields));
            documents.verify(new Target(target, docIdFields));
          }
          return new Route(
              eventType, pipeline, target, publish, docIdFields, versionField, delete, publishing);
        });
  }

  /** Runs the checks of {@link #open} without changing the store. */
  void verify(InboxStore store, Optional<PipelineServer> server) {
    setting.checked(
        () -> {
          toTarget().ifPresent(written -> DocumentStore.of(store).verify(written));
          return plan.open(server);
        });
  }

  /** Throws if the route publishes each message of this topic, unchanged, to the same topic. */
  void checkNotEndless(String from) {
    if (from.equals(publish) && plan.isEmpty() && !publishing.cancels()) {
      throw setting.error(
          "the route publishes each message of \"%s\" to that topic again, which never ends"
              .formatted(from));
    }
  }

  Optional<Target> toTarget() {
    return Optional.ofNullable(target).map(name -> new Target(name, docIdFields));
  }

  void checkRunsInJvm() {
    setting.checked(() -> plan.open(Optional.empty()));
  }

  String describe() {
    StringJoiner outputs = new StringJoiner(" and ");
    if (target != null) {
      outputs.add(delete ? "delete from " + target : target);
    }
    if (publish != null) {

      outputs.add(
          (publishing.cancels()
                  ? "cancel a timer of "
                  : publishing.setsTimer() ? "a timer of " : "")
              + "topic "
              + publish);
    }
    String input = eventType == null ? "every message" : eventType;
    String place = plan.needsServer().map(because -> "MongoDB (" + because + ")").orElse("the JVM");
    return "%s -> %s by %s, pipeline in %s"
        .formatted(input, outputs, String.join(", ", docIdFields), place);
  }
}
