package dev.mailroom.worker;

import dev.mailroom.bson.Values;
import dev.mailroom.pipeline.Pipeline;
import org.jspecify.annotations.Nullable;

/**
 * What a worker does with one type of event. It has a target, a topic to publish to, or both.
 *
 * @param eventType null for every message
 * @param docIdField the path in a result that identifies its document, and is its key on the topic
 * @param versionField the path of the version in a result, or null to order by the source
 */
public record Route(
    @Nullable String eventType,
    Pipeline pipeline,
    @Nullable String target,
    @Nullable String publish,
    String docIdField,
    @Nullable String versionField) {
  public Route {
    if (target == null && publish == null) {
      throw new IllegalArgumentException("a route needs a target, a topic to publish to, or both");
    }
    Values.checkPath("docIdField", docIdField);
    if (versionField != null) {
      Values.checkPath("versionField", versionField);
    }
  }
}
