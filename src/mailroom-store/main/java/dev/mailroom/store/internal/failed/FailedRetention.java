package dev.mailroom.store.internal.failed;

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
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.Executor;
import java.util.concurrent.TimeUnit;
import java.util.function.BooleanSupplier;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Deletes failed messages after their retention, if a store has one. Other services may share the
 * store, so it deletes only the messages of this process's workers and outbox topics.
 */
public final class FailedRetention {
  private static final Duration LONGEST_PAUSE = Duration.ofMinutes(10);

  private final InboxStore store;
  private final Supplier<Set<String>> outboxTopics;
  private final Set<Owner> workers = ConcurrentHashMap.newKeySet();
  private final Executor executor = Daemons.named("retention");
  private volatile @Nullable Duration retention;
  private volatile Cursor cursor = new Cursor(Set.of(), "");

  /** A token for each running loop and relay. */
  private final Set<Object> users = new HashSet<>();

  private CountDownLatch stop = new CountDownLatch(0);

  /** A worker's name alone is not enough, as two services may use it for different topics. */
  private record Owner(String worker, String topic) {}

  /** The place up to which nothing of these owners is left to delete. */
  private record Cursor(Set<Owner> owners, String place) {}

  public FailedRetention(InboxStore store, Supplier<Set<String>> outboxTopics) {
    this.store = store;
    this.outboxTopics = outboxTopics;
  }

  /** Throws {@link IllegalArgumentException} unless this can be a retention. */
  public static Duration check(Duration time) {
    if (time.toSeconds() < 1 || time.toDays() > 36_500) {
      throw new IllegalArgumentException(
          "the retention of failed must be from a second to 100 years; leave it out to keep messages for ever");
    }
    return time;
  }

  public synchronized void set(Duration time) {
    retention = check(time);
    restart();
  }

  public boolean isSet() {
    return retention != null;
  }

  /** Counts this worker's messages of this topic as this process's own. */
  public void cover(String worker, String topic) {
    workers.add(new Owner(worker, topic));
  }

  /** Deletes in the background, now and at intervals, until the returned action has been run. */
  public synchronized Runnable start() {
    Object user = new Object();
    users.add(user);
    restart();
    return () -> end(user);
  }

  private synchronized void end(Object user) {
    users.remove(user);
    if (users.isEmpty()) {
      stop.countDown();
    }
  }

  private void restart() {
    stop.countDown();
    Duration time = retention;
    if (time != null && !users.isEmpty()) {
      CountDownLatch next = new CountDownLatch(1);
      stop = next;
      executor.execute(() -> repeat(Math.min(time.toMillis(), LONGEST_PAUSE.toMillis()), next));
    }
  }

  private void repeat(long pauseMillis, CountDownLatch until) {
    try {
      do {
        deleteExpired(() -> until.getCount() > 0);
      } while (!until.await(pauseMillis, TimeUnit.MILLISECONDS));
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    }
  }

  /** Makes one pass, for as long as it may go on. It logs an error, and throws none. */
  public void deleteExpired(BooleanSupplier mayGoOn) {
    Duration time = retention;
    try {
      if (time != null) {
        deleteBefore(Instant.now().minus(time), mayGoOn);
      }
    } catch (RuntimeException e) {
      if (mayGoOn.getAsBoolean()) {

        LogContext.LOG.warn(
            "store: cannot delete the failed messages that are past their retention: {}",
            Text.withoutPayload(e));
      }
    }
  }

  private void deleteBefore(Instant cutoff, BooleanSupplier mayGoOn) {
    Set<Owner> owners = new HashSet<>(workers);
    outboxTopics.get().forEach(topic -> owners.add(new Owner(StoreOutbox.WORKER, topic)));
    Cursor last = cursor;
    String after = last.owners.equals(owners) ? last.place : "";
    // Usually nothing has expired, which the first message shows.
    for (int limit = 1; mayGoOn.getAsBoolean(); limit = FailedLog.PAGE_MESSAGES) {
      List<FailedHead> old =
          store.failedLog().page(after, limit).stream()
              .filter(head -> head.failedAt().isBefore(cutoff))
              .toList();
      if (old.isEmpty()) {
        return;
      }
      // A redriven message leaves when it is applied, and gets a later place if it fails again.
      List<FailedHead> expired =
          old.stream()
              .filter(head -> owners.contains(new Owner(head.worker(), head.topic())))
              .filter(head -> !head.redriven())
              .toList();
      int deleted = expired.isEmpty() ? 0 : store.failedLog().removeUnchanged(expired);
      if (deleted > 0) {
        LogContext.LOG.info(
            "store: deleted {} of the messages that failed before {}, as their retention is over",
            deleted,
            cutoff.truncatedTo(ChronoUnit.SECONDS));
      }
      after = old.get(old.size() - 1).place();
      cursor = new Cursor(owners, after);
    }
  }
}
