package dev.mailroom.worker.internal;

import dev.mailroom.store.spi.Pipeline;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * What a worker does with one type of event. It has a target, a topic to publish to, or both.
 *
 * @param eventType the type that the route matches, or null for every message
 * @param docIdFields the paths in a result that identify its document and form its key on the topic
 * @param delete whether a result removes its document instead of merging into it
 * @param versionField the path of the version in a result, or null to use the source's order
 */
public record Route(
    @Nullable String eventType,
    Pipeline pipeline,
    @Nullable String target,
    @Nullable String publish,
    List<String> docIdFields,
    @Nullable String versionField,
    boolean delete,
    PublishTemplate publishing) {
  /** Creates a route that publishes at once and without attributes, if it publishes. */
  public Route(
      @Nullable String eventType,
      Pipeline pipeline,
      @Nullable String target,
      @Nullable String publish,
      List<String> docIdFields,
      @Nullable String versionField,
      boolean delete) {
    this(
        eventType,
        pipeline,
        target,
        publish,
        docIdFields,
        versionField,
        delete,
        PublishTemplate.PLAIN);
  }

  /** Returns a route that matches the same messages, and only writes to its target. */
  public Route withoutPublishing() {
    return target == null
        ? new Route(
            eventType, event -> List.of(), null, publish, docIdFields, null, false, publishing)
        : new Route(
            eventType, pipeline, target, null, docIdFields, versionField, delete, publishing);
  }
}
