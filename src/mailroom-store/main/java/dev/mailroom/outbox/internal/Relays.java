package dev.mailroom.outbox.internal;

import dev.mailroom.JsonCodec;
import dev.mailroom.Metrics;
import dev.mailroom.internal.Callbacks;
import dev.mailroom.internal.Daemons;
import dev.mailroom.internal.LogContext;
import dev.mailroom.internal.SteadyClock;
import dev.mailroom.outbox.spi.OutboxLog;
import dev.mailroom.outbox.spi.OutboxRecord;
import dev.mailroom.spi.Attempt;
import dev.mailroom.spi.Tracer;
import dev.mailroom.store.internal.failed.FailedRetention;
import dev.mailroom.store.internal.failed.SkippedRecords;
import dev.mailroom.store.spi.InboxStore;
import java.time.Duration;
import java.time.InstantSource;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Executor;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import org.bson.BsonDocument;
import org.jspecify.annotations.Nullable;

/** The state that all relays of one outbox share, and the entry points of one-shot relays. */
public final class Relays {
  final OutboxLog log;
  final TopicRegistry topics;
  final Executor executor = Daemons.named("relay");

  /** The running relays. Each is called with the name of a topic that is new or has new records. */
  public final Set<Consumer<String>> listeners = ConcurrentHashMap.newKeySet();

  public volatile Metrics metrics = Metrics.NONE;
  public volatile @Nullable Tracer tracer;
  public volatile @Nullable JsonCodec codec;

  /** The clock of timers. It must be the time of day, which other processes share. */
  public volatile InstantSource clock = InstantSource.system();

  public final FailedRetention retention;

  private final Callbacks metricsCalls = new Callbacks();
  private final Set<String> freshLanes = ConcurrentHashMap.newKeySet();
  private final Consumer<Duration> forwardFresh = this::forwardFresh;
  private final InboxStore store;
  private final AtomicLong refused = new AtomicLong();

  public Relays(OutboxLog log, TopicRegistry topics, InboxStore store) {
    this.log = log;
    this.topics = topics;
    this.store = store;
    this.retention = new FailedRetention(store, topics::storedNames);
  }

  /** Wakes this process's relays. On Lambda, it has the records sent after the batch. */
  public void committed(List<OutboxRecord> records, Attempt attempt) {
    if (!records.isEmpty() && !log.hasTrigger() && attempt.afterBatch(forwardFresh)) {
      records.forEach(record -> freshLanes.add(record.lane()));
    }
    for (OutboxRecord record : records) {
      listeners.forEach(listener -> listener.accept(record.topic()));
    }
  }

  /**
   * Returns the stored names whose records no process relays. This can take as long as a lease,
   * because a relay that has died still holds one.
   */
  public Set<String> orphaned() {
    Set<String> orphaned = new TreeSet<>();
    Set<String> open = topics.names.unclaimed();

    long until = SteadyClock.INSTANCE.millis() + ShardLeases.LEASE.toMillis() + 1000;
    while (!open.isEmpty() && SteadyClock.INSTANCE.millis() < until) {
      LockSupport.parkNanos(TimeUnit.SECONDS.toNanos(1));
      open.retainAll(topics.names.unclaimed());
      // A function on Lambda holds no lease, but sends its records within moments.
      for (String name : open) {
        Duration age = topics.names.waitingUnder(name).orElse(Duration.ZERO);
        if (age.toSeconds() >= 3 && !leasesOf(name).hasHolder()) {
          orphaned.add(name);
        }
      }
      open.removeAll(orphaned);
    }
    return orphaned;
  }

  /**
   * Sends the records of some lanes, up to a last sequence in each, without retries.
   *
   * @return for each unfinished lane, the first sequence that may not have been sent
   */
  public Map<String, Long> forward(Map<String, Long> lastWanted, Duration time) {
    return new OneShotRelay(this, time, true).forward(lastWanted);
  }

  /** Returns the cause and the fix for one of the {@link #orphaned} names. */
  public String describeOrphans(String storedName) {
    return ("outbox records wait under \"%s\" for %s, and no relay sends there. If they are another service's, start that."
            + " If a topic has moved from there, give it movedFrom. Otherwise `outbox move %1$s TOPIC` gives them to a topic")
        .formatted(storedName, topics.names.destinationOf(storedName));
  }

  /** Returns how many records this process has moved to failed since the last call. */
  public long takeRefusedCount() {
    return refused.getAndSet(0);
  }

  /** Stores a refused record in failed. The caller then removes it from the outbox. */
  void addFailed(OutboxRecord record, @Nullable BsonDocument document, String reason) {
    SkippedRecords.addFailed(store, record, document, reason);
    refused.incrementAndGet();
    LogContext.LOG.warn("relay: {} moved to failed: {}", record, reason);
    Metrics current = metrics;
    String topic = topics.names.senderOf(record.topic()).orElse(record.topic());
    metricsCalls.execute(
        () -> current.meters(StoreOutbox.WORKER, topic).count(Metrics.Count.FAILED));
  }

  ShardLeases leasesOf(String storedName) {
    return new ShardLeases(store.notes(), storedName);
  }

  void reportLag(String topic, Duration lag) {
    Metrics current = metrics;
    if (!current.equals(Metrics.NONE)) {
      metricsCalls.execute(() -> current.outboxLag(topic, lag));
    }
  }

  private void forwardFresh(Duration time) {
    Set<String> lanes = Set.copyOf(freshLanes);
    freshLanes.removeAll(lanes);
    long now = OutboxRecord.sequenceNow();
    // Refused records are left to the sweeping function, as only it reports them to the alarm.
    new OneShotRelay(this, time, false)
        .forward(lanes.stream().collect(Collectors.toMap(lane -> lane, lane -> now)));
  }
}
