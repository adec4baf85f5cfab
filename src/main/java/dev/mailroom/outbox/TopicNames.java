package dev.mailroom.outbox;

import dev.mailroom.Address;
import dev.mailroom.Publisher;
import dev.mailroom.names.Destinations;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Comparator;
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
  private final OutboxLog log;
  private final Destinations destinations;
  private final Map<String, Publisher> publishers;
  private final Map<String, String> storedNames = new ConcurrentHashMap<>();

  /** The topic of each stored name that is known to stand for its destination. */
  private final Map<String, String> topics = new ConcurrentHashMap<>();

  TopicNames(OutboxLog log, Destinations destinations, Map<String, Publisher> publishers) {
    this.log = log;
    this.destinations = destinations;
    this.publishers = publishers;
  }

  /** The name for a topic's new records. The first call asks the store. */
  String bind(String topic) {
    String known = storedNames.get(topic);
    return known == null ? bind(topic, Destinations.Mode.STARTING) : known;
  }

  synchronized String bind(String topic, Destinations.Mode mode) {
    String name = storedNames.get(topic);
    if (name == null) {
      name =
          addresses(topic).isEmpty()
              ? topic
              : destinations.bind(topic, addresses(topic), this, mode);
    }
    if (mode != Destinations.Mode.CHECKING) {
      topics.put(name, topic);
      storedNames.put(topic, name);
    }
    return name;
  }

  /** The topic is another from now on. */
  synchronized void forget(String topic) {
    storedNames.remove(topic);
    topics.values().removeIf(topic::equals);
  }

  /**
   * The topic that a stored name's records are for. A name that the store has no entry for may be
   * taken by another service at any moment, so it is looked up again each time.
   */
  Optional<String> topicOf(String name) {
    return Optional.ofNullable(topics.get(name)).or(() -> Optional.ofNullable(claimed().get(name)));
  }

  /** The topic of each stored name whose records this process can send. It asks the store. */
  Map<String, String> claimed() {
    Map<String, String> claimed = new TreeMap<>();
    List<String> addressed = new ArrayList<>();
    for (String topic : publishers.keySet()) {
      if (addresses(topic).isEmpty()) {
        claimed.put(topic, topic);
      } else {
        addressed.add(topic);
      }
    }
    if (!addressed.isEmpty()) {
      Destinations.Known known = destinations.read();
      for (String topic : addressed) {
        known
            .namesOf(topic, addresses(topic))
            .forEach(
                name ->
                    topics.merge(name, topic, (one, other) -> other.equals(name) ? other : one));
        if (!known.names().contains(topic)) {
          claimed.put(topic, topic);
        }
      }
    }
    claimed.putAll(topics);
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

  @Override
  public Optional<Duration> waitingUnder(String name) {
    return log.pending(name, Set.of()).stream()
        .map(OutboxRecord::age)
        .max(Comparator.naturalOrder());
  }

  @Override
  public boolean hasTopic(String name) {
    return publishers.containsKey(name);
  }

  private List<Address> addresses(String topic) {
    return Objects.requireNonNull(publishers.get(topic)).addresses();
  }
}
