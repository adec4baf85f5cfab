package dev.mailroom.outbox.internal;

import dev.mailroom.Publisher;
import dev.mailroom.internal.SteadyClock;
import dev.mailroom.outbox.spi.OutboxLog;
import dev.mailroom.outbox.spi.OutboxRecord;
import dev.mailroom.spi.Address;
import dev.mailroom.store.internal.names.Destinations;
import dev.mailroom.store.internal.names.Destinations.Mode;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.concurrent.ConcurrentHashMap;

/** Maps this process's topics to the names that their records are stored under, and back. */
final class TopicNames implements Destinations.Records {
  /** How long the names are cached. They expire because another process may move a topic. */
  private static final long CACHE_MILLIS = 10_000;

  private final OutboxLog log;
  private final Destinations destinations;
  private final Map<String, Publisher> publishers;

  /** The stored name for each topic's new records. */
  private final Map<String, String> namesByTopic = new ConcurrentHashMap<>();

  /** The topic that sends the records of each name that the store has an entry for. */
  private volatile Map<String, String> topicsByName = Map.of();

  private volatile long readAt = SteadyClock.INSTANCE.millis();
  private final CacheFiller filler = new CacheFiller();

  TopicNames(OutboxLog log, Destinations destinations, Map<String, Publisher> publishers) {
    this.log = log;
    this.destinations = destinations;
    this.publishers = publishers;
  }

  /** Returns the stored name for a topic's new records. It reads the store if the cache is old. */
  String bind(String topic) {
    if (log.isInTransaction()) {
      return bindInTransaction(topic);
    }
    boolean wasBound = namesByTopic.containsKey(topic);
    if (wasBound) {
      refreshIfDue();
    }
    String name = namesByTopic.get(topic);
    return name != null ? name : bind(topic, wasBound ? Mode.REPAIRING : Mode.STARTING);
  }

  /**
   * Finds the name without this object's lock, whose holder may be waiting for the transaction's
   * connection. The transaction may roll back, so another thread fills the cache.
   */
  private String bindInTransaction(String topic) {
    String cached = namesByTopic.get(topic);
    if (cached != null && !isDue()) {
      return cached;
    }
    String name = lookUp(topic, cached == null ? Mode.STARTING : Mode.REPAIRING);
    filler.fill(topic, this::bind);
    return name;
  }

  synchronized String bind(String topic, Mode mode) {
    String name = Objects.requireNonNullElseGet(namesByTopic.get(topic), () -> lookUp(topic, mode));
    if (mode != Mode.CHECKING) {
      namesByTopic.put(topic, name);
    }
    return name;
  }

  private String lookUp(String topic, Mode mode) {
    List<Address> addresses = Objects.requireNonNull(publishers.get(topic)).addresses();
    return addresses.isEmpty() ? topic : destinations.bind(topic, this, mode);
  }

  /** Forgets a topic's stored name, because its new publisher sends somewhere else. */
  synchronized void forget(String topic) {
    namesByTopic.remove(topic);
    topicsByName = Map.of();
  }

  /** Returns the topic whose new records get this name, without reading the store. */
  Optional<String> writerOf(String name) {
    return name.equals(namesByTopic.get(name))
        ? Optional.of(name)
        : namesByTopic.entrySet().stream()
            .filter(entry -> entry.getValue().equals(name))
            .map(Map.Entry::getKey)
            .findFirst();
  }

  /**
   * Returns the topic that sends a stored name's records. A name without an entry in the store is
   * looked up each time, because another service may take it at any moment.
   */
  Optional<String> senderOf(String name) {
    refreshIfDue();
    return Optional.ofNullable(topicsByName.get(name))
        .or(() -> Optional.ofNullable(claimed().get(name)));
  }

  private boolean isDue() {
    return SteadyClock.INSTANCE.millis() - readAt > CACHE_MILLIS;
  }

  private void refreshIfDue() {
    if (isDue()) {
      synchronized (this) {
        if (isDue()) {
          claimed();
        }
      }
    }
  }

  /** Reads the store, and returns the topic of each stored name that this process can send. */
  synchronized Map<String, String> claimed() {
    Map<String, List<Address>> addressed = addresses();
    Map<String, String> certain = new HashMap<>();
    addressed.entrySet().stream()
        .filter(topic -> topic.getValue().isEmpty())
        .forEach(topic -> certain.put(topic.getKey(), topic.getKey()));
    addressed.keySet().removeAll(certain.keySet());
    Map<String, String> claimed = new TreeMap<>();
    if (!addressed.isEmpty()) {
      Destinations.Snapshot known = destinations.read();
      addressed.forEach(
          (topic, addresses) -> {
            for (String name : known.namesOf(topic, addresses)) {
              certain.merge(name, topic, (one, other) -> other.equals(name) ? other : one);
            }
            namesByTopic.computeIfPresent(
                topic, (same, name) -> known.reaches(name, addresses) ? name : null);
            if (!known.names().contains(topic)) {
              claimed.put(topic, topic);
            }
          });
    }
    topicsByName = certain;
    readAt = SteadyClock.INSTANCE.millis();
    claimed.putAll(certain);
    return claimed;
  }

  /**
   * Returns those of the last {@link #claimed} names that anything may have published to. A process
   * gives a name its entry in the store before it writes the first record.
   */
  Set<String> inUse() {
    return topicsByName.keySet();
  }

  /** Returns the stored names that have waiting records and that no local topic claims. */
  Set<String> unclaimed() {
    Set<String> names = new TreeSet<>(log.topics().orElse(Set.of()));
    names.addAll(destinations.read().names());
    names.removeAll(claimed().keySet());
    names.removeIf(name -> waitingUnder(name).isEmpty());
    return names;
  }

  String destinationOf(String name) {
    return destinations.read().describe(name).orElse("a destination that the store does not know");
  }

  @Override
  public Optional<Duration> waitingUnder(String name) {
    return log.pending(name, Set.of()).stream().map(OutboxRecord::age).max(Duration::compareTo);
  }

  @Override
  public Map<String, List<Address>> addresses() {
    Map<String, List<Address>> all = new HashMap<>();
    publishers.forEach((topic, publisher) -> all.put(topic, publisher.addresses()));
    return all;
  }
}
