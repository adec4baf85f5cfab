package dev.mailroom.operations.internal;

import dev.mailroom.operations.internal.Deployment.Subscription;
import dev.mailroom.operations.internal.Deployment.Topic;
import dev.mailroom.spi.Source;
import dev.mailroom.store.internal.names.NameRegistry;
import dev.mailroom.store.internal.names.Reader;
import dev.mailroom.store.spi.FailedHead;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;

/** Finds the subscription that a failed message goes back to, even if it has been renamed. */
final class RedriveRoutes {
  private record Failed(String worker, String topic, String channel) {}

  private final Deployment deployment;
  private final Map<Failed, Subscription> found = new HashMap<>();

  RedriveRoutes(Deployment deployment) {
    this.deployment = deployment;
  }

  /** Returns the subscription, or throws {@link Refusal} if none in the config fits. */
  Subscription of(FailedHead head) {
    Failed key = new Failed(head.worker(), head.topic(), head.channel());
    return found.computeIfAbsent(key, failed -> byOrigin(failed).orElseGet(() -> byName(failed)));
  }

  private Optional<Subscription> byOrigin(Failed failed) {
    NameRegistry names = NameRegistry.of(deployment.store());
    return names
        .reader(failed.channel, failed.topic)
        .or(() -> names.reader(failed.worker, failed.topic))
        .flatMap(reader -> candidates(failed).filter(one -> isReadBy(reader, one)).findFirst());
  }

  /** Lists the failed message's own names first, because several may share one origin. */
  private Stream<Subscription> candidates(Failed failed) {
    return deployment.topics().stream()
        .sorted(Comparator.comparing(topic -> !topic.name().equals(failed.topic)))
        .flatMap(
            topic ->
                channelsOf(topic, failed).map(channel -> new Subscription(topic.name(), channel)));
  }

  private Stream<String> channelsOf(Topic topic, Failed failed) {
    List<String> known = topic.channels();
    Stream<String> named = known.stream().filter(channel -> !channel.isEmpty());
    Stream<String> own = Stream.of(failed.channel);
    return known.contains(failed.channel) ? own : Stream.concat(named, own);
  }

  private boolean isReadBy(Reader reader, Subscription one) {
    try (Source source = deployment.transport(one.topic()).source(one.topic(), one.channel())) {
      var origin = source.origin();
      return origin.isPresent() && NameRegistry.of(deployment.store()).reads(reader, origin.get());
    } catch (IllegalArgumentException | Refusal nothingToRead) {
      return false;
    }
  }

  /** A message in stored format 1 may lack its channel, so the worker's channel is used. */
  private Subscription byName(Failed failed) {
    String channel =
        deployment.workers().stream()
            .filter(
                worker ->
                    failed.channel.equals(failed.worker) && worker.name().equals(failed.worker))
            .flatMap(worker -> worker.reads().stream())
            .filter(one -> one.topic().equals(failed.topic))
            .map(Subscription::channel)
            .findFirst()
            .orElse(failed.channel);
    Topic topic =
        deployment.topicReadAs(failed.topic).orElseGet(() -> deployment.topic(failed.topic));
    // A single queue without workers accepts any channel name, because Java code may read it.
    if (!topic.takesAnyChannel() && Collections.disjoint(topic.channels(), List.of(channel, ""))) {
      throw new Refusal(
          "\"%s\" has no queue for the channel \"%s\"; use the config of the worker that failed, or pick another with --worker"
              .formatted(topic.name(), channel));
    }
    return new Subscription(topic.name(), channel);
  }
}
