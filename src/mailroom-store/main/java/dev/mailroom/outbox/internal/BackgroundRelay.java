package dev.mailroom.outbox.internal;

import dev.mailroom.internal.LogContext;
import dev.mailroom.internal.SteadyClock;
import dev.mailroom.internal.Text;
import dev.mailroom.internal.TroubleLog;
import dev.mailroom.outbox.Relay;
import java.time.Duration;
import java.time.InstantSource;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.BiPredicate;
import java.util.function.BinaryOperator;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Sends the outbox's records in the background. A topic has a {@link TopicRelay} of its own, so
 * that a destination that is down delays no other, but only while it has records.
 */
public final class BackgroundRelay implements Relay {
  /** An unfinished request is sent again later, so a longer wait would only avoid a duplicate. */
  private static final long CLOSE_SECONDS = 3;

  /** How often the relay looks for topics that were added, renamed or taken by another service. */
  private static final long REFRESH_MILLIS = 3000;

  /** How often it asks which topics have records, in case it has missed a commit. */
  private static final long POLL_MILLIS = 1000;

  /** A topic's relay ends after this many polls that found no record. */
  private static final int IDLE_POLLS = 10;

  /** If the store cannot list topics, one that seems unused is searched at every so many polls. */
  private static final int POLLS_BETWEEN_SEARCHES = 60;

  private static final long AUDIT_MILLIS = 600_000;

  private final Relays relays;
  private final InstantSource clock;
  private final TroubleLog trouble;
  private final Map<String, Active> active = new ConcurrentHashMap<>();
  private final List<CompletableFuture<Void>> running = new CopyOnWriteArrayList<>();
  private final Semaphore refreshNow = new Semaphore(0);
  private final Consumer<String> listener = this::wakeOrRefresh;

  private final Runnable stopRetention;

  /** The topic of each stored name that this process can send. */
  private volatile Map<String, String> claimed = Map.of();

  private volatile boolean closed;
  private @Nullable Runnable stopWatching;

  private record Active(TopicRelay relay, AtomicInteger idlePolls) {}

  public BackgroundRelay(Relays relays, InstantSource clock) {
    this.relays = relays;
    this.clock = clock;
    this.trouble = new TroubleLog(LogContext.LOG, clock, "relay");
    relays.listeners.add(listener);

    stopRetention = relays.retention.start();
    relays.executor.execute(this::followTopics);
    relays.executor.execute(() -> new TimerRelay(relays).run(() -> closed));
  }

  private void followTopics() {
    long auditAt = Long.MIN_VALUE;
    long refreshAt = Long.MIN_VALUE;
    try {
      for (long polls = 0; !closed; ) {
        try {
          if (SteadyClock.INSTANCE.millis() >= refreshAt) {
            claimed = relays.topics.byStoredName();
            watchIfNeeded();
            refreshAt = SteadyClock.INSTANCE.millis() + REFRESH_MILLIS;
          }
          relayOnly(relays.log.topics().orElse(null), polls % POLLS_BETWEEN_SEARCHES == 0);
          polls++;
          reportLags();
          trouble.ended("the store answers again");
          if (clock.millis() >= auditAt) {
            auditAt = clock.millis() + AUDIT_MILLIS;
            relays.executor.execute(this::warnOfOrphans);
          }
        } catch (RuntimeException | Error e) {
          trouble.failed(Text.withoutPayload(e) + "; trying again");
        }
        if (refreshNow.tryAcquire(POLL_MILLIS, TimeUnit.MILLISECONDS)) {
          refreshAt = Long.MIN_VALUE;
          refreshNow.drainPermits();
        }
      }
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    }
  }

  /** Watching takes a connection, which a process without topics can spare. */
  private synchronized void watchIfNeeded() {
    if (stopWatching == null && !claimed.isEmpty() && !closed) {
      stopWatching = relays.log.watch(this::wake);
    }
  }

  private synchronized void stopWatching() {
    if (stopWatching != null) {
      stopWatching.run();
    }
  }

  private void warnOfOrphans() {
    try {
      for (String name : relays.orphaned()) {
        LogContext.LOG.warn("relay: {}", relays.describeOrphans(name));
      }
    } catch (RuntimeException storeIsDownOrClosed) {
      // The next audit looks again.
    }
  }

  /** Runs a relay for each topic that has records, or for each that may if they are not listed. */
  private void relayOnly(@Nullable Set<String> listed, boolean searchesUnused) {
    Set<String> wanted = listed == null ? relays.topics.names.inUse() : listed;
    for (String name : claimed.keySet()) {
      if (wanted.contains(name)
          || (listed == null
              && (searchesUnused || active.containsKey(name))
              && relays.topics.names.waitingUnder(name).isPresent())) {
        activate(name);
      }
    }
    stop((name, one) -> !claimed.containsKey(name) || one.idlePolls.incrementAndGet() > IDLE_POLLS);
  }

  /** Returns a topic's relay, which it starts if need be. It returns null after the close. */
  private @Nullable TopicRelay activate(String name) {
    Active one = active.get(name);
    if (one == null) {
      one = start(name);
    }
    if (one == null) {
      return null;
    }
    one.idlePolls.set(0);
    return one.relay;
  }

  private synchronized @Nullable Active start(String name) {
    if (!closed && !active.containsKey(name)) {
      TopicRelay relay = new TopicRelay(relays, name, clock);
      running.add(CompletableFuture.runAsync(relay, relays.executor));
      active.put(name, new Active(relay, new AtomicInteger()));
    }
    return active.get(name);
  }

  private synchronized void stop(BiPredicate<String, Active> isDone) {
    running.removeIf(CompletableFuture::isDone);
    active.forEach(
        (name, one) -> {
          if (isDone.test(name, one)) {
            active.remove(name);
            one.relay.stop();
          }
        });
  }

  private void reportLags() {
    Map<String, Duration> lags = new HashMap<>();
    claimed.forEach(
        (name, topic) -> {
          Active one = active.get(name);
          lags.merge(
              topic,
              one == null ? Duration.ZERO : one.relay.lag(),
              BinaryOperator.maxBy(Duration::compareTo));
        });
    lags.forEach(relays::reportLag);
  }

  /** Returns false for a name that this process does not know as its own. */
  private boolean wake(String name) {
    TopicRelay relay = claimed.containsKey(name) ? activate(name) : null;
    if (relay != null) {
      relay.wake();
    }
    return relay != null;
  }

  private void wakeOrRefresh(String name) {
    if (!wake(name)) {
      refreshNow.release();
    }
  }

  @Override
  public void close() {
    closed = true;
    refreshNow.release();
    relays.listeners.remove(listener);
    stopWatching();
    stopRetention.run();
    stop((name, one) -> true);
    try {
      CompletableFuture.allOf(running.toArray(CompletableFuture<?>[]::new))
          .get(CLOSE_SECONDS, TimeUnit.SECONDS);
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    } catch (ExecutionException | TimeoutException leaseRunsOut) {
      // The next relay sends what was not removed.
    }
  }
}
