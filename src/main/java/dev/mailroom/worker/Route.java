package dev.mailroom.worker;

import dev.mailroom.bson.Values;
import dev.mailroom.pipeline.Pipeline;
import dev.mailroom.store.Target;
import org.jspecify.annotations.Nullable;

/**
 * What a worker does with one type of event.
 *
 * @param eventType null for every message
 * @param versionField the path of the version in a result, or null to order by the source
 */
public record Route(
    @Nullable String eventType, Pipeline pipeline, Target target, @Nullable String versionField) {
  public Route {
    if (versionField != null) {
      Values.checkPath("versionField", versionField);
    }
  }
}
