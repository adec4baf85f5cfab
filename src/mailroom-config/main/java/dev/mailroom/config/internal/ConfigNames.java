package dev.mailroom.config.internal;

import dev.mailroom.outbox.internal.StoreOutbox;
import dev.mailroom.spi.Origin;
import dev.mailroom.spi.Source;
import dev.mailroom.spi.Transport;
import dev.mailroom.store.Names;
import dev.mailroom.store.internal.names.Claim;
import dev.mailroom.store.internal.names.NameRegistry;
import dev.mailroom.store.spi.InboxStore;
import dev.mailroom.store.spi.Target;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.function.Function;

/** Checks a config's topic and channel names against those that the store has recorded. */
record ConfigNames(Config config, Function<String, Transport> transports) {
  /** Tells the store which topics moved, which channels are new and which keys changed. */
  void declareTo(Names names) {
    config.topics().forEach(topic -> topic.declareTo(names));
    for (WorkerConfig worker : config.workers()) {
      for (RouteConfig route : worker.routes()) {
        if (route.target() != null && !route.formerDocIdFields().isEmpty()) {
          names.formerDocIdField(route.target(), route.formerDocIdFields().toArray(String[]::new));
        }
      }
    }
  }

  /**
   * Claims the names that these workers read and publish to, or only checks them if {@code writes}
   * is false. It claims every channel that the file has on their topics, so that a channel does not
   * look new when another process starts it later.
   */
  void claim(InboxStore store, List<String> workers, boolean writes) {
    Set<String> topics = new HashSet<>();
    workers.forEach(name -> topics.addAll(config.worker(name).topicNames()));
    List<Claim> claims = new ArrayList<>();
    for (WorkerConfig worker : config.workers()) {
      for (WorkerConfig.From from : worker.from()) {
        String topic = from.topic().name();
        if (topics.contains(topic)) {
          Source source = transports.apply(topic).source(topic, from.channel());
          Origin origin = source.origin().orElse(null);
          if (origin != null) {
            var keys = Target.docIdFieldsByName(worker.targets());
            claims.add(new Claim(from.channel(), topic, origin, true, keys, source.channelAdmin()));
          }
        }
      }
    }
    if (writes) {
      NameRegistry.of(store).claim(claims);
    } else {
      NameRegistry.of(store).checkClaims(claims);
    }
    StoreOutbox.of(store).topics().claimTimers(writes);
    workers.stream()
        .flatMap(name -> config.publishedBy(name).stream())
        .distinct()
        .forEach(topic -> StoreOutbox.of(store).topics().bind(topic, writes));
  }
}
