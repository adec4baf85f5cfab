package dev.mailroom.outbox;

import dev.mailroom.Outage;
import dev.mailroom.support.LogContext;
import dev.mailroom.support.Text;
import dev.mailroom.support.TroubleLog;
import java.time.InstantSource;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.function.Consumer;

/**
 * Sends the outbox's records in the background. Each topic has a thread of its own, so a
 * destination that is down holds up no other, and a lease, so that one replica at a time sends to
 * it.
 */
public final class Relay implements AutoCloseable {
  /** A request that is cut off is sent again later, so waiting longer would only spare a repeat. */
  private static final long CLOSE_SECONDS = 3;

  /** How often it looks for topics that were added, renamed or taken by another service. */
  private static final long REFRESH_SECONDS = 3;

  private static final long AUDIT_MILLIS = 600_000;

  private final Outbox outbox;
  private final InstantSource clock;
  private final TroubleLog trouble;
  private final Map<String, TopicRelay> topics = new ConcurrentHashMap<>();
  private final List<CompletableFuture<Void>> running = new ArrayList<>();
  private final Semaphore refreshNow = new Semaphore(0);
  private final Consumer<String> listener = this::wakeOrRefresh;
  private final Runnable stopWatching;
  private volatile boolean closed;

  Relay(Outbox outbox, InstantSource clock) {
    this.outbox = outbox;
    this.clock = clock;
    this.trouble = new TroubleLog(LogContext.LOG, clock, "relay");
    outbox.listeners.add(listener);
    stopWatching = outbox.log.watch(this::wake);
    outbox.executor.execute(this::followTopics);
  }

  private void followTopics() {
    long auditAt = Long.MIN_VALUE;
    try {
      while (!closed) {
        try {
          relayOnly(outbox.storedNames());
          trouble.ended("the store answers again");
          if (clock.millis() >= auditAt) {
            auditAt = clock.millis() + AUDIT_MILLIS;
            outbox.executor.execute(this::warnOfOrphans);
          }
        } catch (RuntimeException | Error e) {
          trouble.failed(
              (e instanceof Outage ? Text.firstLine(e) : e.getClass().getName())
                  + "; trying again");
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
      for (String name : outbox.orphaned()) {
        LogContext.LOG.warn("relay: {}", outbox.describeOrphans(name));
      }
    } catch (RuntimeException storeIsDownOrClosed) {
      // The next audit looks again.
    }
  }

  private synchronized void relayOnly(Set<String> storedNames) {
    Set<String> wanted = closed ? Set.of() : storedNames;
    topics.forEach(
        (name, topic) -> {
          if (!wanted.contains(name)) {
            topics.remove(name);
            topic.stop();
          }
        });
    running.removeIf(CompletableFuture::isDone);
    for (String name : wanted) {
      if (!topics.containsKey(name)) {
        TopicRelay topic = new TopicRelay(outbox, name, clock);
        running.add(CompletableFuture.runAsync(topic, outbox.executor));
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

  /** Stops within 3 seconds. What still waits is left to the next relay. */
  @Override
  public synchronized void close() {
    closed = true;
    refreshNow.release();
    outbox.listeners.remove(listener);
    stopWatching.run();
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
