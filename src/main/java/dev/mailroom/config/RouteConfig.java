package dev.mailroom.config;

import dev.mailroom.bson.Values;
import dev.mailroom.pipeline.Pipeline;
import dev.mailroom.pipeline.PipelineServer;
import dev.mailroom.pipeline.Plan;
import dev.mailroom.store.Target;
import dev.mailroom.worker.Route;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** One entry under a worker's {@code routes}. */
record RouteConfig(
    Setting setting,
    @Nullable String eventType,
    Plan plan,
    Target target,
    @Nullable String versionField) {
  private static final List<String> KEYS =
      List.of("eventType", "pipeline", "target", "docIdField", "versionField");

  static RouteConfig read(Setting setting) {
    Section route = setting.section(KEYS);
    Setting name = route.required("target");
    Target byId = name.checked(() -> Target.named(name.text()));
    return new RouteConfig(
        setting,
        route.optional("eventType").map(Setting::text).orElse(null),
        route.read("pipeline", Plan.of(List.of()), PipelineReader::read),
        route.read("docIdField", byId, field -> new Target(byId.name(), field.text())),
        route
            .optional("versionField")
            .map(field -> field.checked(() -> Values.checkPath("versionField", field.text())))
            .orElse(null));
  }

  Route toRoute(Optional<PipelineServer> server) {
    return new Route(eventType, pipeline(server), target, versionField);
  }

  private Pipeline pipeline(Optional<PipelineServer> server) {
    if (!(plan instanceof Plan.OnServer remote)) {
      return ((Plan.InJvm) plan).pipeline();
    }
    if (server.isEmpty()) {
      throw setting.error(
          "this route's pipeline uses " + remote.because() + ", which needs a MongoDB store");
    }
    return setting.checked(() -> server.get().prepare(remote.stages()));
  }

  String describe() {
    return "%s -> %s by %s, pipeline in %s"
        .formatted(
            eventType == null ? "every message" : eventType,
            target.name(),
            target.docIdField(),
            plan instanceof Plan.OnServer remote
                ? "MongoDB (" + remote.because() + ")"
                : "the JVM");
  }
}
