package dev.mailroom.outbox;

import dev.mailroom.Attempt;
import dev.mailroom.Metrics;
import dev.mailroom.Outage;
import dev.mailroom.Publisher;
import dev.mailroom.Reject;
import dev.mailroom.names.Destinations;
import dev.mailroom.names.NameRegistry;
import dev.mailroom.support.Callbacks;
import dev.mailroom.support.Daemons;
import dev.mailroom.support.LogContext;
import dev.mailroom.support.Names;
import dev.mailroom.support.SteadyClock;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.UUID;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Executor;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.locks.LockSupport;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** A store's outbox: the topics that can be published to, and the ways to send what waits. */
public final class Outbox {
  /** What stands in place of a worker, for a record in {@code failed} and in the metrics. */
  public static final String WORKER = "(outbox)";

  final OutboxLog log;
  private volatile Metrics metrics = Metrics.NONE;
  private final Callbacks metricsCalls = new Callbacks();
  final Executor executor = Daemons.named("relay");
  final Set<Consumer<String>> listeners = ConcurrentHashMap.newKeySet();

  private final Map<String, Publisher> publishers = new ConcurrentHashMap<>();
  private final Map<String, String> collections = new ConcurrentHashMap<>();
  private final Set<String> carrying = ConcurrentHashMap.newKeySet();
  private final Map<String, Function<String, Optional<String>>> checks = new ConcurrentHashMap<>();
  private final Set<String> freshLanes = ConcurrentHashMap.newKeySet();
  private final Consumer<Duration> forwardFresh = this::forwardFresh;

  final TopicNames names;

  private final BiConsumer<OutboxRecord, String> failed;
  private final AtomicLong refused = new AtomicLong();

  /**
   * {@code failed} durably keeps a record that its destination will never take, with the reason.
   */
  public Outbox(OutboxLog log, NameRegistry registry, BiConsumer<OutboxRecord, String> failed) {
    this.failed = failed;
    this.log = log;
    this.names = new TopicNames(log, registry.destinations(), publishers);
  }

  /** Adds a topic that a relay sends to, also one that is running already. */
  public Outbox addTopic(String name, Publisher publisher) {
    Publisher replaced = publishers.put(name, publisher);
    if (replaced != null && !replaced.addresses().equals(publisher.addresses())) {
      names.forget(name);
    }
    listeners.forEach(listener -> listener.accept(name));
    return this;
  }

  /** Adds a topic whose documents go straight into a collection, in the commit itself. */
  public Outbox addCollectionTopic(String name, String collection) {
    collections.put(name, collection);
    return this;
  }

  /** Has a collection topic's documents carry their versions, for workers that read it. */
  public Outbox carryVersions(String topic) {
    carrying.add(topic);
    return this;
  }

  public boolean carriesVersions(String topic) {
    return carrying.contains(topic);
  }

  /** Adds what gives its objection, if it has one, to each body for a topic. */
  public Outbox addCheck(String topic, Function<String, Optional<String>> objection) {
    checks.put(topic, objection);
    return this;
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

  /** The collection of a topic that is one. */
  public Optional<String> collection(String topic) {
    return Optional.ofNullable(collections.get(topic));
  }

  /** Makes a record to commit, or throws {@link Reject} if it could never be sent. */
  public OutboxRecord stage(
      String topic, @Nullable String key, String body, @Nullable String version) {
    Publisher publisher = publishers.get(topic);
    if (publisher == null) {
      Set<String> known = new TreeSet<>(publishers.keySet());
      known.addAll(collections.keySet());
      throw new Reject(
          "cannot publish to the unknown topic \"%s\"; %s"
              .formatted(
                  topic,
                  known.isEmpty()
                      ? "add it with store.outbox().addTopic"
                      : Names.suggestion(topic, known)));
    }
    OutboxRecord record = OutboxRecord.of(names.bind(topic), key, body, version);
    check(topic, () -> body);
    refuse(topic, publisher.objection(record.toOutgoing()));
    return record;
  }

  /**
   * Notes in the store where a topic sends, as its first record would. Throws an {@link Outage} if
   * that would leave records behind. With {@code writes} off it only checks.
   */
  public void bind(String topic, boolean writes) {
    if (publishers.containsKey(topic)) {
      names.bind(topic, writes ? Destinations.Mode.STARTING : Destinations.Mode.CHECKING);
    }
  }

  /** As {@link #bind}, for one who is about to move the records that it would leave behind. */
  public void bindBesideWaitingRecords(String topic) {
    if (publishers.containsKey(topic)) {
      names.bind(topic, Destinations.Mode.REPAIRING);
    }
  }

  /** A staged record with tracing headers, unless its topic has no room for them. */
  public OutboxRecord traced(OutboxRecord record, Map<String, String> headers) {
    OutboxRecord traced = record.withTrace(headers);
    return publisher(record.topic())
            .flatMap(topic -> topic.objection(traced.toOutgoing()))
            .isEmpty()
        ? traced
        : record;
  }

  /** Has relays report their lag. */
  public Outbox reportTo(Metrics newMetrics) {
    metrics = newMetrics;
    return this;
  }

  /** The records themselves, for tools. */
  public OutboxLog log() {
    return log;
  }

  /** Tells this process's relays of a commit. On Lambda, has its records sent after the batch. */
  public void committed(List<OutboxRecord> records, Attempt attempt) {
    if (!records.isEmpty() && !log.hasTrigger() && attempt.afterBatch(forwardFresh)) {
      records.forEach(record -> freshLanes.add(record.lane()));
    }
    for (OutboxRecord record : records) {
      listeners.forEach(listener -> listener.accept(record.topic()));
    }
  }

  /** Starts sending in the background, until the relay is closed. Any number of replicas may. */
  public Relay startRelay() {
    return new Relay(this, SteadyClock.INSTANCE);
  }

  /** Whether no record waits for any of the topics. */
  public boolean isEmpty() {
    return storedNames().stream().allMatch(name -> log.pending(name, Set.of()).isEmpty());
  }

  /** The stored names that records wait under, and that no topic of this process claims. */
  public Set<String> unclaimed() {
    return names.unclaimed();
  }

  /**
   * Those of the {@link #unclaimed} that no other process relays either. This waits out the lease
   * of a relay that has died.
   */
  public Set<String> orphaned() {
    Set<String> orphaned = new TreeSet<>();
    Set<String> open = unclaimed();
    String owner = UUID.randomUUID().toString();
    long until = SteadyClock.INSTANCE.millis() + TopicRelay.LEASE.toMillis() + 1000;
    while (!open.isEmpty() && SteadyClock.INSTANCE.millis() < until) {
      LockSupport.parkNanos(TimeUnit.SECONDS.toNanos(1));
      open.retainAll(unclaimed());
      // A function on Lambda holds no lease, but sends its records within moments.
      open.stream()
          .filter(name -> names.waitingUnder(name).filter(age -> age.toSeconds() >= 3).isPresent())
          .filter(name -> log.lead(name, owner, Duration.ZERO))
          .forEach(orphaned::add);
      open.removeAll(orphaned);
    }
    return orphaned;
  }

  /**
   * Sends what waits in some lanes, up to a last sequence in each, trying each once, within the
   * time.
   *
   * @return for each lane that it could not finish, the first sequence that may not have been sent
   */
  public Map<String, Long> forward(Map<String, Long> lastWanted, Duration time) {
    return new Pass(this, time, true).forward(lastWanted);
  }

  /**
   * Sends what waits now for any topic, trying each lane once, within the time.
   *
   * @return the age of the oldest record that it saw and left, or zero
   */
  public Duration sweep(Duration time) {
    return new Pass(this, time, true).sweep();
  }

  /** The cause and the fix for one of the {@link #orphaned}. */
  public String describeOrphans(String storedName) {
    return ("outbox records wait under \"%s\" for %s, and no relay sends there. If they are another service's, start that."
            + " If a topic has moved from there, give it movedFrom. Otherwise `outbox move %1$s TOPIC` gives them to a topic")
        .formatted(storedName, names.destinationOf(storedName));
  }

  /** The stored names whose records this process can send. */
  Set<String> storedNames() {
    return names.claimed().keySet();
  }

  /** The publisher of the topic whose new records get this name. It asks no store. */
  public Optional<Publisher> publisher(String storedName) {
    return names.writerOf(storedName).map(publishers::get);
  }

  /**
   * The publisher for the records that wait under this name, if a topic of this process claims
   * them.
   */
  public Optional<Publisher> sender(String storedName) {
    return names.senderOf(storedName).map(publishers::get);
  }

  /** How many records this process has moved to failed since the last call. */
  public long takeRefusedCount() {
    return refused.getAndSet(0);
  }

  /** Keeps a refused record in failed. The caller then removes it from the outbox. */
  void addFailed(OutboxRecord record, String reason) {
    failed.accept(record, reason);
    refused.incrementAndGet();
    LogContext.LOG.warn("relay: {} moved to failed: {}", record, reason);
    Metrics current = metrics;
    String topic = names.senderOf(record.topic()).orElse(record.topic());
    metricsCalls.execute(() -> current.meters(WORKER, topic).count(Metrics.Count.FAILED));
  }

  void reportLag(String storedName, Duration lag) {
    Metrics current = metrics;
    if (!current.equals(Metrics.NONE)) {
      String topic = names.senderOf(storedName).orElse(storedName);
      metricsCalls.execute(() -> current.outboxLag(topic, lag));
    }
  }

  private void forwardFresh(Duration time) {
    Set<String> lanes = Set.copyOf(freshLanes);
    freshLanes.removeAll(lanes);
    long now = OutboxRecord.sequenceNow();
    // Only the function that sweeps reports refused records to the alarm, so they are left to it.
    new Pass(this, time, false)
        .forward(lanes.stream().collect(Collectors.toMap(lane -> lane, lane -> now)));
  }
}
