package dev.mailroom.worker.internal;

import static java.util.stream.Collectors.toSet;

import dev.mailroom.Message;
import dev.mailroom.Reject;
import dev.mailroom.internal.Text;
import dev.mailroom.spi.EventTypes;
import dev.mailroom.store.Changes;
import dev.mailroom.store.InboxIterator;
import dev.mailroom.store.internal.StagedChanges;
import dev.mailroom.store.internal.bson.FieldPaths;
import dev.mailroom.store.internal.bson.HeapSize;
import dev.mailroom.store.internal.bson.Payloads;
import dev.mailroom.store.internal.bson.Values;
import dev.mailroom.store.internal.merge.Version;
import dev.mailroom.store.spi.DocKey;
import dev.mailroom.store.spi.Target;
import dev.mailroom.store.spi.Write;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;
import org.bson.BsonDocument;
import org.bson.BsonString;
import org.bson.BsonValue;

/**
 * Runs every route that matches a message, and merges the results into their targets.
 *
 * @param unmatched what happens to a message that no route matches
 * @param unmatchedByTopic replaces {@code unmatched} for the messages of these topics
 */
public record Routes(
    EventTypeSource eventType,
    List<Route> routes,
    Unmatched unmatched,
    Map<String, Unmatched> unmatchedByTopic)
    implements InboxIterator {

  /** The approximate memory that one result's key, write and bookkeeping hold until the commit. */
  private static final int RESULT_BYTES = 2048;

  /** What happens to a message that no route matches. */
  public enum Unmatched {
    FAIL,
    /** Acknowledges it. A message with no type still fails, as the path is probably wrong. */
    IGNORE,
    /** Leaves it in its collection, which may hold documents of any shape. */
    LEAVE
  }

  public Routes {
    routes = List.copyOf(routes);
  }

  public Routes(String eventTypeField, List<Route> routes, Unmatched unmatched) {
    this(EventTypeSource.field(eventTypeField), routes, unmatched, Map.of());
  }

  @Override
  public boolean wants(Message message) {
    Unmatched rule = unmatchedByTopic.getOrDefault(message.topic(), unmatched);
    if (takesAll(rule)) {
      return true;
    }
    List<String> types = eventType.typesOf(message, () -> Payloads.document(message));
    return types.isEmpty()
        ? rule == Unmatched.IGNORE
        : routes.stream().anyMatch(route -> matches(route, types));
  }

  @Override
  public Optional<EventTypes> eventTypes(String topic) {
    if (eventType.isAttribute() || takesAll(unmatchedByTopic.getOrDefault(topic, unmatched))) {
      return Optional.empty();
    }
    Stream<String> types = routes.stream().map(Route::eventType).filter(Objects::nonNull);
    return Optional.of(new EventTypes(eventType.name(), types.collect(toSet())));
  }

  @Override
  public List<Target> targets() {
    return routes.stream()
        .filter(route -> route.target() != null)
        .map(route -> new Target(Objects.requireNonNull(route.target()), route.docIdFields()))
        .distinct()
        .toList();
  }

  private static boolean matches(Route route, List<String> types) {
    return route.eventType() == null || types.contains(route.eventType());
  }

  private boolean takesAll(Unmatched rule) {
    return rule == Unmatched.FAIL || routes.stream().anyMatch(route -> route.eventType() == null);
  }

  @Override
  public boolean isPure() {
    return true;
  }

  /** A {@code $lookup} must see what the message before it in its FIFO group has written. */
  @Override
  public boolean isSelfContained() {
    return routes.stream().allMatch(route -> route.pipeline().readsOnlyItsInput());
  }

  @Override
  public void handle(Message message, Changes changes) {
    BsonDocument event = withId(Payloads.document(message), message.id());
    List<String> types = eventType.typesOf(message, () -> event);
    List<Route> matching = routes.stream().filter(route -> matches(route, types)).toList();
    if (matching.isEmpty()) {
      throw new Reject(
          types.isEmpty()
              ? "no route: " + eventType.whyMissing(event)
              : "no route for " + Text.eventType(types.get(0)));
    }
    for (Route route : matching) {
      // The message's time-out is paused because a pipeline may wait for its server. In the JVM,
      // the limit on steps bounds a pipeline instead.
      List<BsonDocument> results = message.attempt().offTheClock(() -> route.pipeline().run(event));
      long bytes = results.stream().mapToLong(result -> RESULT_BYTES + HeapSize.of(result)).sum();
      message.attempt().reserveMemory(bytes);
      stage(route, message, results, (StagedChanges) changes);
    }
  }

  private static void stage(
      Route route, Message message, List<BsonDocument> results, StagedChanges changes) {
    String topic = route.publish();
    // A route without a target uses this one only to compare the ids of its results.
    Target target =
        new Target(Objects.requireNonNullElse(route.target(), "results"), route.docIdFields());
    Set<DocKey> keys = new HashSet<>();
    for (BsonDocument result : results) {
      BsonValue id = target.idIn(result);
      boolean keyless = id == null && route.target() == null && target.isKeyedById();
      DocKey key = keyless ? null : DocKey.of(target, id);
      if (key != null && !keys.add(key)) {
        throw new Reject("two results have the same \"" + target.docIdField() + "\"");
      }
      String field = route.versionField();
      Version version = changes.version();
      if (field != null) {
        version = version.fromField(field, FieldPaths.at(result, field), message);
      }
      if (key != null && route.target() != null) {
        changes.stage(
            route.delete()
                ? new Write.Delete(key, version, route.versionField())
                : new Write.Upsert(key, version, result, route.versionField()));
      }
      PublishTemplate how = route.publishing();
      if (topic != null && how.cancels()) {
        changes.cancelTimer(topic, how.timerIdOf(result));
      } else if (topic != null) {
        changes.stage(
            topic,
            id,
            target.isKeyedById() ? result : withoutId(result),
            how.optionsFor(result),
            version);
      }
    }
  }

  /** With another docIdField, a result's _id is only the message id that the pipeline kept. */
  private static BsonDocument withoutId(BsonDocument result) {
    BsonDocument copy = Values.copyOf(result);
    copy.remove(Target.ID);
    return copy;
  }

  private static BsonDocument withId(BsonDocument body, String id) {
    if (body.containsKey(Target.ID)) {
      return body;
    }
    BsonDocument event = new BsonDocument(Target.ID, new BsonString(id));
    event.putAll(body);
    return event;
  }
}
