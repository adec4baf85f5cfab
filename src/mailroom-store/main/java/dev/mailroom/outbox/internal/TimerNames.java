package dev.mailroom.outbox.internal;

import dev.mailroom.outbox.spi.OutboxLog;
import dev.mailroom.spi.Address;
import dev.mailroom.store.internal.names.MarkScope;
import dev.mailroom.store.internal.names.TimerScopes;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Supplier;

/**
 * Maps this process's topics to the scopes of their timers, and back. The cache does not expire, so
 * a replica with the old config still finds the timers of a topic that a new one has moved.
 */
final class TimerNames {
  private record Cached(List<String> scopes, Set<MarkScope> readers) {}

  private final OutboxLog log;
  private final TimerScopes scopes;
  private final Supplier<Map<String, List<Address>>> topics;
  private final Map<String, Cached> byTopic = new ConcurrentHashMap<>();
  private final CacheFiller filler = new CacheFiller();

  /** The supplier gives the destinations of each topic that has any. */
  TimerNames(OutboxLog log, TimerScopes scopes, Supplier<Map<String, List<Address>>> topics) {
    this.log = log;
    this.scopes = scopes;
    this.topics = topics;
  }

  /** Returns a topic's scopes. It asks the store once, and again after a new reader has started. */
  List<String> scopesOf(String topic) {
    Set<MarkScope> readers = scopes.readers();
    Cached cached = byTopic.get(topic);
    if (cached != null && cached.readers.equals(readers)) {
      return cached.scopes;
    }
    Map<String, List<Address>> all = topics.get();
    List<String> found = all.containsKey(topic) ? scopes.use(topic, all) : List.of(topic);
    if (log.isInTransaction()) {
      filler.fill(topic, this::scopesOf);
    } else {
      byTopic.put(topic, new Cached(found, readers));
    }
    return found;
  }

  void forget(String topic) {
    byTopic.remove(topic);
  }

  void start(boolean writes) {
    Map<String, List<Address>> all = topics.get();
    if (!all.isEmpty()) {
      scopes.start(all, writes);
    }
  }

  /** Reads the store, and returns the topic of each scope that this process has. */
  Map<String, String> topicsByScope() {
    return scopes.topicsByScope(topics.get());
  }
}
