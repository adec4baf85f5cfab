package dev.mailroom.outbox.internal;

import dev.mailroom.Outage;
import dev.mailroom.Publisher;
import dev.mailroom.Reject;
import dev.mailroom.internal.Suggestions;
import dev.mailroom.outbox.spi.OutboxLog;
import dev.mailroom.outbox.spi.OutboxRecord;
import dev.mailroom.outbox.spi.Timer;
import dev.mailroom.spi.Address;
import dev.mailroom.store.internal.names.Destinations.Mode;
import dev.mailroom.store.internal.names.NameRegistry;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Function;
import java.util.function.Supplier;

/** The topics that a store's commits can publish to, and what each one accepts. */
public final class TopicRegistry {
  final TopicNames names;
  final TimerNames timerNames;
  private final Map<String, Publisher> publishers = new ConcurrentHashMap<>();
  private final Map<String, String> collections = new ConcurrentHashMap<>();
  private final Set<String> carrying = ConcurrentHashMap.newKeySet();
  private final Map<String, Function<String, Optional<String>>> checks = new ConcurrentHashMap<>();

  public TopicRegistry(OutboxLog log, NameRegistry registry) {
    this.names = new TopicNames(log, registry.destinations(), publishers);
    this.timerNames = new TimerNames(log, registry.timerScopes(), this::destinations);
  }

  public void add(String name, Publisher publisher) {
    Publisher replaced = publishers.put(name, publisher);
    if (replaced != null && !replaced.addresses().equals(publisher.addresses())) {
      names.forget(name);
      timerNames.forget(name);
    }
  }

  public void addCollection(String name, String collection) {
    if (!collection.equals(collections.put(name, collection))) {
      timerNames.forget(name);
    }
  }

  /** Makes a collection topic's documents carry their versions, for the workers that read it. */
  public void carryVersions(String topic) {
    carrying.add(topic);
  }

  public boolean carriesVersions(String topic) {
    return carrying.contains(topic);
  }

  /** Adds a check of each body for a topic. The function returns why a body is invalid, if so. */
  public void addCheck(String topic, Function<String, Optional<String>> objection) {
    checks.put(topic, objection);
  }

  /** Throws {@link Reject} if the topic's check objects to the body. */
  public void check(String topic, Supplier<String> body) {
    refuse(topic, Optional.ofNullable(checks.get(topic)).flatMap(check -> check.apply(body.get())));
  }

  private static void refuse(String topic, Optional<String> objection) {
    if (objection.isPresent()) {
      throw new Reject("cannot publish to \"" + topic + "\": " + objection.get());
    }
  }

  /** Returns the topic's collection, if it is a collection topic. */
  public Optional<String> collection(String topic) {
    return Optional.ofNullable(collections.get(topic));
  }

  /**
   * Returns the record to commit, under its topic's stored name and with the tracing headers.
   * Throws {@link Reject} if it could never be sent.
   */
  public OutboxRecord stage(OutboxRecord given) {
    String topic = given.topic();
    Publisher publisher = publisherOf(topic);
    OutboxRecord record = given.under(names.bind(topic)).after(0);
    check(topic, record::body);
    Optional<String> objection = publisher.objection(record.toOutgoing());
    if (objection.isPresent() && record.attributes().isEmpty() && !record.trace().isEmpty()) {
      // A body that only just fits is worth more than its trace.
      record = record.withTrace(Map.of());
      objection = publisher.objection(record.toOutgoing());
    }
    refuse(topic, objection);
    return record;
  }

  /**
   * Returns the scopes that a topic's timers may wait in, the one for new timers first. Throws
   * {@link Outage} if some may be in a scope that the topic has left without movedFrom.
   */
  public List<String> timerScopes(String topic) {
    if (!collections.containsKey(topic)) {
      publisherOf(topic);
    }
    return timerNames.scopesOf(topic);
  }

  /**
   * Throws {@link Outage} if a topic has left its timers behind. Call it at a start, after the
   * readers are claimed. With {@code writes} false it only checks.
   */
  public void claimTimers(boolean writes) {
    timerNames.start(writes);
  }

  private Map<String, List<Address>> destinations() {
    Map<String, List<Address>> all = names.addresses();
    all.values().removeIf(List::isEmpty);
    collections.forEach(
        (topic, name) -> all.put(topic, List.of(new Address("collection", name, null, null))));
    return all;
  }

  /** Throws {@link Reject} for a topic that was not added. */
  public Publisher publisherOf(String topic) {
    Publisher publisher = publishers.get(topic);
    if (publisher == null) {
      Set<String> known = topicNames();
      String hint =
          known.isEmpty()
              ? "add it with store.outbox().addTopic"
              : Suggestions.suggestion(topic, known);
      throw new Reject("cannot publish to the unknown topic \"" + topic + "\"; " + hint);
    }
    return publisher;
  }

  /**
   * Records in the store where a topic sends, as its first publication would. Throws {@link Outage}
   * if that would strand waiting records. With {@code writes} false it only checks.
   */
  public void bind(String topic, boolean writes) {
    bind(topic, writes ? Mode.STARTING : Mode.CHECKING);
  }

  public void bind(String topic, Mode mode) {
    if (publishers.containsKey(topic)) {
      names.bind(topic, mode);
    }
  }

  /**
   * Returns whether this process sends a stored name's records, and lets {@link #publisher} know
   * it.
   */
  boolean bindIfSentHere(String storedName) {
    Optional<String> topic = names.senderOf(storedName);
    topic.ifPresent(own -> names.bind(own, Mode.REPAIRING));
    return topic.isPresent();
  }

  /** Returns a copy of a timer that publishes to where a topic sends now. */
  Timer redirect(Timer timer, String topic) {
    return collection(topic)
        .map(timer::into)
        .orElseGet(() -> timer.under(names.bind(topic, Mode.REPAIRING)));
  }

  Set<String> topicNames() {
    Set<String> all = new TreeSet<>(publishers.keySet());
    all.addAll(collections.keySet());
    return all;
  }

  /** Returns the stored names whose records this process can send. */
  public Set<String> storedNames() {
    return names.claimed().keySet();
  }

  /** Returns this process's topics by the names that their records are stored under. */
  public Map<String, String> byStoredName() {
    return names.claimed();
  }

  /** Returns the publisher whose new records get this name, without reading the store. */
  public Optional<Publisher> publisher(String storedName) {
    return names.writerOf(storedName).map(publishers::get);
  }

  /** Returns the publisher for the records under this name, if a local topic claims them. */
  public Optional<Publisher> sender(String storedName) {
    return names.senderOf(storedName).map(publishers::get);
  }
}
