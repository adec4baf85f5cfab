package dev.mailroom.outbox.internal;

import dev.mailroom.internal.LogContext;
import dev.mailroom.internal.TroubleLog;
import dev.mailroom.outbox.Relay;
import java.time.InstantSource;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.function.Consumer;

/**
 * Sends the outbox's records in the background. Each topic has its own thread, so a destination
 * that is down delays no other, and its own lease, so that one replica at a time sends to it.
 */
public final class BackgroundRelay implements Relay {
  /** An unfinished request is sent again later, so a longer wait would only avoid a duplicate. */
  private static final long CLOSE_SECONDS = 3;

  /** How often the relay looks for topics that were added, renamed or taken by another service. */
  private static final long REFRESH_SECONDS = 3;

  private static final long AUDIT_MILLIS = 600_000;

  private final Relays relays;
  private final InstantSource clock;
  private final TroubleLog trouble;
  private final Map<String, TopicRelay> topics = new ConcurrentHashMap<>();
  private final List<CompletableFuture<Void>> running = new ArrayList<>();
  private final Semaphore refreshNow = new Semaphore(0);
  private final Consumer<String> listener = this::wakeOrRefresh;
  private final Runnable stopWatching;
  private final Runnable stopRetention;
  private volatile boolean closed;

  public BackgroundRelay(Relays relays, InstantSource clock) {
    this.relays = relays;
    this.clock = clock;
    this.trouble = new TroubleLog(LogContext.LOG, clock, "relay");
    relays.listeners.add(listener);
    stopWatching = relays.log.watch(this::wake);
    stopRetention = relays.retention.start();
    relays.executor.execute(this::followTopics);
    relays.executor.execute(() -> new TimerRelay(relays).run(() -> closed));
  }

  private void followTopics() {
    long auditAt = Long.MIN_VALUE;
    try {
      while (!closed) {
        try {
          relayOnly(relays.topics.storedNames());
          trouble.ended("the store answers again");
          if (clock.millis() >= auditAt) {
            auditAt = clock.millis() + AUDIT_MILLIS;
            relays.executor.execute(this::warnOfOrphans);
          }
        } catch (RuntimeException | Error e) {
          trouble.failed(Relays.describe(e) + "; trying again");
        }
        if (refreshNow.tryAcquire(REFRESH_SECONDS, TimeUnit.SECONDS)) {
          refreshNow.drainPermits();
        }
      }
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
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

  private synchronized void relayOnly(Set<String> storedNames) {
    Set<String> wanted = closed ? Set.of() : storedNames;
    for (String name : List.copyOf(topics.keySet())) {
      if (!wanted.contains(name)) {
        Objects.requireNonNull(topics.remove(name)).stop();
      }
    }
    running.removeIf(CompletableFuture::isDone);
    for (String name : wanted) {
      if (!topics.containsKey(name)) {
        TopicRelay topic = new TopicRelay(relays, name, clock);
        running.add(CompletableFuture.runAsync(topic, relays.executor));
        topics.put(name, topic);
      }
    }
  }

  private boolean wake(String name) {
    TopicRelay topic = topics.get(name);
    if (topic != null) {
      topic.wake();
    }
    return topic != null;
  }

  private void wakeOrRefresh(String name) {
    if (!wake(name)) {
      refreshNow.release();
    }
  }

  @Override
  public synchronized void close() {
    closed = true;
    refreshNow.release();
    relays.listeners.remove(listener);
    stopWatching.run();
    stopRetention.run();
    relayOnly(Set.of());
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
