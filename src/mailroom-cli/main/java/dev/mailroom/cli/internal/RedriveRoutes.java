package dev.mailroom.cli.internal;

import dev.mailroom.config.ConfigException;
import dev.mailroom.config.internal.Channels;
import dev.mailroom.config.internal.Wiring;
import dev.mailroom.spi.Source;
import dev.mailroom.store.internal.names.NameRegistry;
import dev.mailroom.store.internal.names.Reader;
import dev.mailroom.store.spi.FailedHead;
import dev.mailroom.worker.Subscription;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;

/** Finds the subscription that a failed message goes back to, even if it has been renamed. */
final class RedriveRoutes {
  private record Failed(String worker, String topic, String channel) {}

  private final Wiring mailroom;
  private final Channels channels;
  private final Map<Failed, Subscription> found = new HashMap<>();

  RedriveRoutes(Wiring mailroom) {
    this.mailroom = mailroom;
    this.channels = mailroom.config().channels();
  }

  /** Returns the subscription, or throws {@link ConfigException} if none in the config fits. */
  Subscription of(FailedHead head) {
    Failed key = new Failed(head.worker(), head.topic(), head.channel());
    return found.computeIfAbsent(key, failed -> byOrigin(failed).orElseGet(() -> byName(failed)));
  }

  private Optional<Subscription> byOrigin(Failed failed) {
    NameRegistry names = NameRegistry.of(mailroom.store());
    return names
        .reader(failed.channel, failed.topic)
        .or(() -> names.reader(failed.worker, failed.topic))
        .flatMap(reader -> candidates(failed).filter(one -> isReadBy(reader, one)).findFirst());
  }

  /** Lists the failed message's own names first, because several may share one origin. */
  private Stream<Subscription> candidates(Failed failed) {
    return mailroom.config().topicNames().stream()
        .sorted(Comparator.comparing(topic -> !topic.equals(failed.topic)))
        .flatMap(
            topic -> channelsOf(topic, failed).map(channel -> new Subscription(topic, channel)));
  }

  private Stream<String> channelsOf(String topic, Failed failed) {
    List<String> known = channels.of(topic);
    Stream<String> named = known.stream().filter(channel -> !channel.isEmpty());
    Stream<String> own = Stream.of(failed.channel);
    return known.contains(failed.channel) ? own : Stream.concat(named, own);
  }

  private boolean isReadBy(Reader reader, Subscription one) {
    try (Source source = mailroom.transport(one.topic()).source(one.topic(), one.channel())) {
      var origin = source.origin();
      return origin.isPresent() && NameRegistry.of(mailroom.store()).reads(reader, origin.get());
    } catch (IllegalArgumentException | ConfigException nothingToRead) {
      return false;
    }
  }

  /** A message in stored format 1 may lack its channel, so the worker's channel is used. */
  private Subscription byName(Failed failed) {
    String channel =
        failed.channel.equals(failed.worker)
            ? channels.ofWorker(failed.worker, failed.topic).orElse(failed.channel)
            : failed.channel;
    return new Subscription(channels.topicReadAs(failed.topic, channel), channel);
  }
}
