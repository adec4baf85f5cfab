package dev.mailroom.config;

import static java.util.stream.Collectors.joining;

import dev.mailroom.bson.Values;
import dev.mailroom.pipeline.Pipeline;
import dev.mailroom.pipeline.PipelineServer;
import dev.mailroom.pipeline.Plan;
import dev.mailroom.store.Store;
import dev.mailroom.store.Target;
import dev.mailroom.worker.Route;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** One entry under a worker's {@code routes}. */
record RouteConfig(
    Setting setting,
    @Nullable String eventType,
    Plan plan,
    @Nullable String target,
    @Nullable String publish,
    String docIdField,
    @Nullable String versionField) {
  private static final List<String> KEYS =
      List.of("eventType", "pipeline", "target", "publish", "docIdField", "versionField");

  static RouteConfig read(Setting setting, StoreConfig store, Map<String, TopicConfig> topics) {
    Section route = setting.section(KEYS);
    Optional<String> target =
        route.optional("target").map(name -> name.checked(() -> Target.named(name.text()).name()));
    Optional<String> publish =
        route.optional("publish").map(name -> TopicConfig.named(name, topics).name());
    if (target.isEmpty() && publish.isEmpty()) {
      throw setting.error("a route needs \"target\", \"publish\" or both");
    }
    if (target.equals(Optional.of(store.options().failed()))) {
      throw setting.error(
          "\"" + target.get() + "\" holds failed messages, so it cannot be a target");
    }
    return new RouteConfig(
        setting,
        route.optional("eventType").map(Setting::text).orElse(null),
        route.read("pipeline", Plan.of(List.of()), PipelineReader::read),
        target.orElse(null),
        publish.orElse(null),
        route.read(
            "docIdField",
            target.map(store::docIdField).orElse(Target.ID),
            field -> Target.checkDocIdField(field.text())),
        route
            .optional("versionField")
            .map(field -> field.checked(() -> Values.checkPath("versionField", field.text())))
            .orElse(null));
  }

  /**
   * Checks the pipeline with the server and prepares the target, so no message meets their faults.
   */
  Route open(Store store, Optional<PipelineServer> server) {
    Pipeline pipeline;
    if (plan instanceof Plan.OnServer remote) {
      pipeline =
          setting.checked(
              () -> server.orElseThrow(() -> needsMongoDb(remote)).prepare(remote.stages()));
    } else {
      pipeline = ((Plan.InJvm) plan).pipeline();
    }
    Route route = new Route(eventType, pipeline, target, publish, docIdField, versionField);
    return setting.checked(
        () -> {
          if (target != null) {
            store.prepare(new Target(target, docIdField));
          }
          return route;
        });
  }

  void checkRunsInJvm() {
    if (plan instanceof Plan.OnServer remote) {
      throw needsMongoDb(remote);
    }
  }

  String describe() {
    return "%s -> %s by %s, pipeline in %s"
        .formatted(
            eventType == null ? "every message" : eventType,
            Stream.of(target, publish == null ? null : "topic " + publish)
                .filter(Objects::nonNull)
                .collect(joining(" and ")),
            docIdField,
            plan instanceof Plan.OnServer remote
                ? "MongoDB (" + remote.because() + ")"
                : "the JVM");
  }

  private ConfigException needsMongoDb(Plan.OnServer remote) {
    return setting.error(
        "this route's pipeline uses " + remote.because() + ", which needs a MongoDB store");
  }
}
