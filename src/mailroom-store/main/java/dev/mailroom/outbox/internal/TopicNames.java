package dev.mailroom.outbox.internal;

import dev.mailroom.Publisher;
import dev.mailroom.internal.SteadyClock;
import dev.mailroom.outbox.spi.OutboxLog;
import dev.mailroom.outbox.spi.OutboxRecord;
import dev.mailroom.spi.Address;
import dev.mailroom.store.internal.names.Destinations;
import java.time.Duration;
import java.util.Comparator;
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
  /** How long it goes by what it has read, as another process may move a topic. */
  private static final long TRUST_MILLIS = 10_000;

  private final OutboxLog log;
  private final Destinations destinations;
  private final Map<String, Publisher> publishers;

  /** The name that each topic's new records get. */
  private final Map<String, String> written = new ConcurrentHashMap<>();

  /** The topic that sends the records of each name that the store has an entry for. */
  private volatile Map<String, String> sent = Map.of();

  private volatile long readAt = SteadyClock.INSTANCE.millis();

  TopicNames(OutboxLog log, Destinations destinations, Map<String, Publisher> publishers) {
    this.log = log;
    this.destinations = destinations;
    this.publishers = publishers;
  }

  /** The name for a topic's new records. Now and then this asks the store. */
  String bind(String topic) {
    boolean wasBound = written.containsKey(topic);
    if (wasBound) {
      refreshIfDue();
    }
    String name = written.get(topic);
    return name != null
        ? name
        : bind(topic, wasBound ? Destinations.Mode.REPAIRING : Destinations.Mode.STARTING);
  }

  synchronized String bind(String topic, Destinations.Mode mode) {
    String name = written.get(topic);
    if (name == null) {
      name = addressesOf(topic).isEmpty() ? topic : destinations.bind(topic, this, mode);
    }
    if (mode != Destinations.Mode.CHECKING) {
      written.put(topic, name);
    }
    return name;
  }

  /** The topic is another from now on. */
  synchronized void forget(String topic) {
    written.remove(topic);
    sent = Map.of();
  }

  /** The topic whose new records get this name. It asks no store. */
  Optional<String> writerOf(String name) {
    return name.equals(written.get(name))
        ? Optional.of(name)
        : written.entrySet().stream()
            .filter(entry -> entry.getValue().equals(name))
            .map(Map.Entry::getKey)
            .findFirst();
  }

  /**
   * The topic that sends a stored name's records. A name that the store has no entry for may be
   * taken by another service at any moment, so it is looked up again each time.
   */
  Optional<String> senderOf(String name) {
    refreshIfDue();
    return Optional.ofNullable(sent.get(name)).or(() -> Optional.ofNullable(claimed().get(name)));
  }

  private void refreshIfDue() {
    if (SteadyClock.INSTANCE.millis() - readAt > TRUST_MILLIS) {
      synchronized (this) {
        if (SteadyClock.INSTANCE.millis() - readAt > TRUST_MILLIS) {
          claimed();
        }
      }
    }
  }

  /** The topic of each stored name whose records this process can send. It asks the store. */
  synchronized Map<String, String> claimed() {
    Map<String, List<Address>> addressed = addresses();
    Map<String, String> certain = new HashMap<>();
    addressed.entrySet().stream()
        .filter(topic -> topic.getValue().isEmpty())
        .forEach(topic -> certain.put(topic.getKey(), topic.getKey()));
    addressed.keySet().removeAll(certain.keySet());
    Map<String, String> claimed = new TreeMap<>();
    if (!addressed.isEmpty()) {
      Destinations.Known known = destinations.read();
      addressed.forEach(
          (topic, addresses) -> {
            for (String name : known.namesOf(topic, addresses)) {
              certain.merge(name, topic, (one, other) -> other.equals(name) ? other : one);
            }
            written.computeIfPresent(
                topic, (same, name) -> known.reaches(name, addresses) ? name : null);
            if (!known.names().contains(topic)) {
              claimed.put(topic, topic);
            }
          });
    }
    sent = certain;
    readAt = SteadyClock.INSTANCE.millis();
    claimed.putAll(certain);
    return claimed;
  }

  /** The stored names that records wait under, and that no topic of this process claims. */
  Set<String> unclaimed() {
    Set<String> names = new TreeSet<>(log.topics());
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
    return log.pending(name, Set.of()).stream()
        .map(OutboxRecord::age)
        .max(Comparator.naturalOrder());
  }

  @Override
  public Map<String, List<Address>> addresses() {
    Map<String, List<Address>> all = new HashMap<>();
    publishers.forEach((topic, publisher) -> all.put(topic, publisher.addresses()));
    return all;
  }

  private List<Address> addressesOf(String topic) {
    return Objects.requireNonNull(publishers.get(topic)).addresses();
  }
}
