package dev.mailroom.store.internal.failed;

import dev.mailroom.Outage;
import dev.mailroom.internal.Daemons;
import dev.mailroom.internal.LogContext;
import dev.mailroom.internal.Text;
import dev.mailroom.outbox.internal.StoreOutbox;
import dev.mailroom.store.spi.FailedHead;
import dev.mailroom.store.spi.FailedLog;
import dev.mailroom.store.spi.InboxStore;
import java.time.Duration;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.Collections;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Executor;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.BooleanSupplier;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Deletes failed messages after their retention, if a store has one. Other services may share the
 * store, so it deletes only the messages of this process's workers and outbox topics.
 */
public final class FailedRetention {
  private static final Duration LONGEST_PAUSE = Duration.ofMinutes(10);
  private static final Duration SHORTEST_PAUSE = Duration.ofSeconds(1);

  /** A redriven message is kept for as long again as its ticket can wait in SQS. */
  private static final Duration TICKET_LIFETIME = Duration.ofDays(14);

  private final InboxStore store;
  private final Supplier<Set<String>> outboxTopics;
  private final Set<String> workers = ConcurrentHashMap.newKeySet();
  private final Executor executor = Daemons.named("retention");
  private volatile @Nullable Duration retention;
  private volatile @Nullable Cursor cursor;
  private final AtomicInteger users = new AtomicInteger();
  private boolean isRunning;

  /** The place up to which nothing is left to delete for these workers and topics. */
  private record Cursor(Set<String> workers, Set<String> topics, String place) {}

  public FailedRetention(InboxStore store, Supplier<Set<String>> outboxTopics) {
    this.store = store;
    this.outboxTopics = outboxTopics;
  }

  /** Throws {@link IllegalArgumentException} unless this can be a retention. */
  public static Duration check(Duration time) {
    if (time.compareTo(SHORTEST_PAUSE) < 0 || time.toDays() > 36_500) {
      throw new IllegalArgumentException(
          "the retention of failed must be from a second to 100 years; leave it out to keep messages for ever");
    }
    return time;
  }

  public synchronized void set(Duration time) {
    retention = check(time);
    startIfNeeded();
    notifyAll();
  }

  public boolean isSet() {
    return retention != null;
  }

  /** Counts this worker's messages as this process's own. */
  public void cover(String worker) {
    workers.add(worker);
  }

  /** Deletes in the background until the returned action has been run. */
  public synchronized Runnable start() {
    users.incrementAndGet();
    startIfNeeded();
    notifyAll();
    AtomicBoolean isEnded = new AtomicBoolean();
    return () -> {
      if (!isEnded.getAndSet(true)) {
        end();
      }
    };
  }

  private synchronized void end() {
    users.decrementAndGet();
    notifyAll();
  }

  private void startIfNeeded() {
    if (retention != null && users.get() > 0 && !isRunning) {
      isRunning = true;
      executor.execute(this::run);
    }
  }

  private void run() {
    do {
      deleteExpired(() -> users.get() > 0);
    } while (pause());
  }

  /** Waits for the next pass, and returns false if there is to be none. */
  @SuppressWarnings("WaitNotInLoop") // An early pass does no harm.
  private synchronized boolean pause() {
    try {
      // A loop that started during the last pass has not had its messages looked at.
      Cursor last = cursor;
      boolean isBehind = last != null && !last.workers.equals(workers);
      if (users.get() > 0) {
        wait(
            Collections.min(
                    List.of(
                        Objects.requireNonNull(retention),
                        isBehind ? SHORTEST_PAUSE : LONGEST_PAUSE))
                .toMillis());
      }
      isRunning = users.get() > 0;
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      isRunning = false;
    }
    return isRunning;
  }

  /**
   * Makes one pass, for as long as it may go on. It logs an error, and the next pass tries again.
   */
  public void deleteExpired(BooleanSupplier mayGoOn) {
    Duration time = retention;
    try {
      if (time != null) {
        deleteBefore(Instant.now().minus(time), mayGoOn);
      }
    } catch (RuntimeException e) {
      if (mayGoOn.getAsBoolean()) {
        String why = e instanceof Outage ? Text.firstLine(e) : e.getClass().getName();
        LogContext.LOG.warn(
            "store: cannot delete the failed messages that are past their retention: {}", why);
      }
    }
  }

  private void deleteBefore(Instant cutoff, BooleanSupplier mayGoOn) {
    Cursor start = new Cursor(Set.copyOf(workers), outboxTopics.get(), "");
    Cursor last = cursor;
    if (last != null && last.workers.equals(start.workers) && last.topics.equals(start.topics)) {
      start = last;
    }
    cursor = start;
    boolean hasKept = false;
    String after = start.place;
    // Usually nothing has expired, which the first message shows.
    for (int limit = 1; mayGoOn.getAsBoolean(); limit = FailedLog.PAGE_MESSAGES) {
      List<FailedHead> old =
          store.failedLog().page(after, limit).stream()
              .filter(head -> head.failedAt().isBefore(cutoff))
              .toList();
      if (old.isEmpty()) {
        return;
      }
      hasKept |= !delete(old, start, cutoff);
      after = old.get(old.size() - 1).place();
      if (!hasKept) {
        cursor = new Cursor(start.workers, start.topics, after);
      }
    }
  }

  /** Deletes this process's own messages, and returns false if it had to keep one for a redrive. */
  private boolean delete(List<FailedHead> old, Cursor own, Instant cutoff) {
    List<FailedHead> ours =
        old.stream()
            .filter(
                head ->
                    head.worker().equals(StoreOutbox.WORKER)
                        ? own.topics.contains(head.topic())
                        : own.workers.contains(head.worker()))
            .toList();
    List<String> keys =
        ours.stream()
            .filter(
                head -> !head.redriven() || head.failedAt().isBefore(cutoff.minus(TICKET_LIFETIME)))
            .map(FailedHead::key)
            .toList();
    if (!keys.isEmpty()) {
      store.failedLog().remove(keys);
      LogContext.LOG.info(
          "store: deleted {} of the messages that failed before {}, as their retention is over",
          keys.size(),
          cutoff.truncatedTo(ChronoUnit.SECONDS));
    }
    return keys.size() == ours.size();
  }
}
