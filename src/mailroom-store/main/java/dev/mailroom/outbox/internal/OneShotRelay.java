package dev.mailroom.outbox.internal;

import static java.util.stream.Collectors.toSet;

import dev.mailroom.internal.Futures;
import dev.mailroom.internal.LogContext;
import dev.mailroom.internal.SteadyClock;
import dev.mailroom.internal.TroubleLog;
import dev.mailroom.outbox.spi.OutboxRecord;
import java.time.Duration;
import java.time.Instant;
import java.time.InstantSource;
import java.util.Collections;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.atomic.AtomicReference;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Function;

/** Sends records once, in a limited time and with no lease, for a host such as Lambda. */
final class OneShotRelay {
  /** A record younger than this is probably being sent already, by its commit or stream event. */
  private static final Duration HEAD_START = Duration.ofSeconds(2);

  private static final int MAX_TOO_NEW = 1000;
  private static final InstantSource CLOCK = SteadyClock.INSTANCE;

  private final Relays relays;
  private final Duration time;
  private final boolean movesRefused;
  private final long deadline;
  private final TroubleLog trouble = new TroubleLog(LogContext.LOG, CLOCK, "relay");

  /** For each lane that is not known to be done, the first sequence that may not have been sent. */
  private final Map<String, Long> unsent = new ConcurrentHashMap<>();

  OneShotRelay(Relays relays, Duration time, boolean movesRefused) {
    this.movesRefused = movesRefused;
    this.relays = relays;
    this.time = time;
    this.deadline = CLOCK.millis() + time.toMillis();
  }

  Map<String, Long> forward(Map<String, Long> lastWanted) {
    lastWanted.keySet().forEach(lane -> unsent.put(lane, 0L));
    await(List.of(start(pagesIn(lastWanted), false)));
    return Map.copyOf(unsent);
  }

  /** Pages through lanes, each up to its last wanted record, or a busy key would never finish. */
  private Function<Set<String>, List<OutboxRecord>> pagesIn(Map<String, Long> lastWanted) {
    Set<String> open = new HashSet<>(lastWanted.keySet());
    return busy -> {
      while (true) {
        Set<String> wanted = new HashSet<>(open);
        wanted.removeAll(busy);
        List<OutboxRecord> page = wanted.isEmpty() ? List.of() : relays.log.pendingIn(wanted);
        List<OutboxRecord> due =
            page.stream()
                .filter(record -> record.sequence() <= lastWanted.getOrDefault(record.lane(), 0L))
                .toList();
        if (!due.isEmpty()) {
          return due;
        }
        Set<String> done =
            page.isEmpty() ? wanted : page.stream().map(OutboxRecord::lane).collect(toSet());
        open.removeAll(done);
        unsent.keySet().removeAll(done);
        if (page.isEmpty()) {
          return page;
        }
      }
    };
  }

  Duration sweep() {
    // If firing outlasts the time, the timers are overdue by at least that much.
    AtomicReference<Duration> overdue = new AtomicReference<>(time);
    Runnable fire =
        () -> overdue.set(new TimerRelay(relays).fireAll(time.dividedBy(2)).orElse(Duration.ZERO));
    Duration oldest;
    try {
      await(List.of(CompletableFuture.runAsync(fire, relays.executor)));
    } finally {
      oldest = sendWaiting();
    }
    if (relays.retention.isSet() && CLOCK.millis() < deadline) {
      Runnable delete = () -> relays.retention.deleteExpired(() -> CLOCK.millis() < deadline);
      await(List.of(CompletableFuture.runAsync(delete, relays.executor)));
    }
    return Collections.max(List.of(oldest, overdue.get()));
  }

  private Duration sendWaiting() {
    Instant start = Instant.now();
    Set<String> topics = relays.topics.storedNames();
    await(topics.stream().map(topic -> start(pagesOf(topic, start), true)).toList());
    return unsent.values().stream()
        .min(Long::compare)
        .map(OutboxRecord::ageOf)
        .orElse(Duration.ZERO);
  }

  /** Pages through a topic's records from before the start, so steady traffic cannot prolong it. */
  private Function<Set<String>, List<OutboxRecord>> pagesOf(String topic, Instant start) {
    Set<String> tooNew = new HashSet<>();
    Instant headStartEnds = start.plus(Collections.min(List.of(HEAD_START, time.dividedBy(4))));
    return busy -> {
      while (tooNew.size() < MAX_TOO_NEW && CLOCK.millis() < deadline) {
        Set<String> skipped = new HashSet<>(busy);
        skipped.addAll(tooNew);
        List<OutboxRecord> page = relays.log.pending(topic, skipped);
        Instant now = Instant.now();
        if (now.isBefore(headStartEnds)
            && page.stream()
                .anyMatch(record -> record.createdAt().isAfter(now.minus(HEAD_START)))) {
          LockSupport.parkNanos(Duration.between(now, headStartEnds).toNanos());
          continue;
        }
        List<OutboxRecord> due =
            page.stream().filter(record -> !record.createdAt().isAfter(start)).toList();
        if (page.isEmpty() || !due.isEmpty()) {
          return due;
        }
        page.forEach(record -> tooNew.add(record.lane()));
      }
      return List.of();
    };
  }

  /** Drains on another thread, so that a hanging store cannot hold the caller past the deadline. */
  private CompletableFuture<Void> start(
      Function<Set<String>, List<OutboxRecord>> pages, boolean forgetSent) {
    return CompletableFuture.runAsync(() -> drain(pages, forgetSent), relays.executor);
  }

  private void drain(Function<Set<String>, List<OutboxRecord>> pages, boolean forgetSent) {
    Forwarder forwarder = new Forwarder(relays, CLOCK, trouble, movesRefused);
    try {
      while (CLOCK.millis() < deadline) {
        forwarder.send();
        for (OutboxRecord sent : forwarder.removeAccepted()) {
          unsent.compute(
              sent.lane(),
              (lane, old) -> (forgetSent && !forwarder.holds(lane)) ? null : sent.sequence() + 1);
        }
        forwarder.stuck().forEach((lane, state) -> unsent.put(lane, state.sequence()));
        Set<String> busy = forwarder.busyLanes();
        busy.addAll(forwarder.stuck().keySet());
        List<OutboxRecord> page = forwarder.hasRoom() ? pages.apply(busy) : List.of();
        if (page.isEmpty() && forwarder.isIdle()) {
          return;
        }
        page.forEach(record -> unsent.putIfAbsent(record.lane(), record.sequence()));
        forwarder.add(page);
        forwarder.send();
        forwarder.awaitAnswers(page.isEmpty() ? deadline - CLOCK.millis() : 0);
      }
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    }
  }

  private void await(List<CompletableFuture<Void>> drains) {
    try {
      CompletableFuture.allOf(drains.toArray(CompletableFuture<?>[]::new))
          .get(deadline - CLOCK.millis(), TimeUnit.MILLISECONDS);
    } catch (TimeoutException e) {
      trouble.failed("the time ran out; what is left waits for the next sweep");
    } catch (ExecutionException e) {
      throw Futures.unwrap(e);
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    }
  }
}
