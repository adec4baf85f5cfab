package dev.mailroom.console.internal.pages;

import dev.mailroom.console.internal.pages.Figures.Figure;
import dev.mailroom.console.internal.picture.Series;
import dev.mailroom.internal.Daemons;
import dev.mailroom.internal.SteadyClock;
import dev.mailroom.operations.internal.Deployment;
import dev.mailroom.operations.internal.Status;
import java.time.Instant;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * Takes the deployment's status for the overview, and keeps the history of each figure. However
 * many people watch, one sample is taken at a time, and a slow store is asked less often.
 */
public final class Sampler implements AutoCloseable {
  // The shortest and the longest pause between samples while someone watches the overview.
  private static final long MIN_WATCHED_MILLIS = 1500;
  private static final long MAX_WATCHED_MILLIS = 20_000;

  // The pause while nobody watches grows from the first of these to the second.
  private static final long MIN_UNWATCHED_MILLIS = 15_000;
  private static final long MAX_UNWATCHED_MILLIS = 600_000;

  private static final long MAX_WAIT_MILLIS = 1000;
  private static final long OVERDUE_MILLIS = 5000;

  private final Executor executor = Daemons.named("console-sampler");
  private final Map<Figure, Series> histories = new HashMap<>();
  private final Deployment deployment;
  private CompletableFuture<?> sampling = CompletableFuture.completedFuture(null);
  private @Nullable Instant startedAt;
  private @Nullable Sample latest;
  private long watchedAtMillis;
  private long begunAtMillis;
  private long endedAtMillis;
  private long tookMillis;
  private boolean closed;

  /** A status with its figures, and their charts from {@code since} on. */
  record Sample(
      Status status,
      Instant since,
      Instant takenAt,
      Map<Figure, Long> figures,
      Map<Figure, Series.Chart> charts) {}

  public Sampler(Deployment deployment) {
    this.deployment = deployment;
  }

  /** Starts to take samples in the background, unless it already does. */
  public synchronized void start() {
    if (startedAt == null) {
      startedAt = Instant.now();
      watchedAtMillis = SteadyClock.INSTANCE.millis();
      tick();
    }
  }

  private synchronized void tick() {
    if (!closed) {
      sampleAfter(unwatchedPause(tookMillis, SteadyClock.INSTANCE.millis() - watchedAtMillis));
      CompletableFuture.delayedExecutor(1, TimeUnit.SECONDS, executor).execute(this::tick);
    }
  }

  /** A console that nobody looks at asks ever less often, and for at most 1% of the time. */
  static long unwatchedPause(long tookMillis, long unwatchedMillis) {
    long pause =
        Math.max(MIN_UNWATCHED_MILLIS, Math.min(unwatchedMillis / 10, MAX_UNWATCHED_MILLIS));
    return Math.max(pause, 100 * tookMillis);
  }

  /** Returns a fresh sample if one comes soon, and otherwise the last, if there is one. */
  Optional<Sample> latest() {
    CompletableFuture<?> awaited;
    synchronized (this) {
      start();
      watchedAtMillis = SteadyClock.INSTANCE.millis();
      sampleAfter(Math.max(MIN_WATCHED_MILLIS, Math.min(5 * tookMillis, MAX_WATCHED_MILLIS)));
      awaited = sampling;
    }
    Waits.isDoneWithin(awaited, MAX_WAIT_MILLIS);
    synchronized (this) {
      return Optional.ofNullable(latest);
    }
  }

  /** Whether a server is keeping the next sample waiting. */
  synchronized boolean isOverdue() {
    long dueAtMillis = Math.min(begunAtMillis, endedAtMillis + MAX_WATCHED_MILLIS);
    return !sampling.isDone() && SteadyClock.INSTANCE.millis() - dueAtMillis > OVERDUE_MILLIS;
  }

  private void sampleAfter(long pauseMillis) {
    boolean isDue = latest == null || SteadyClock.INSTANCE.millis() - endedAtMillis >= pauseMillis;
    if (isDue && sampling.isDone() && !closed) {
      begunAtMillis = SteadyClock.INSTANCE.millis();
      sampling = CompletableFuture.runAsync(this::sample, executor);
    }
  }

  private void sample() {
    Status status;
    try {
      status = Status.of(deployment);
    } catch (RuntimeException | Error e) {
      status = new Status(List.of(), List.of(), null, List.of(), List.of(Errors.describe(e)));
    }
    keep(status);
  }

  private synchronized void keep(Status status) {
    Instant since = Objects.requireNonNull(startedAt);
    Instant now = Instant.now();
    Map<Figure, Long> figures = Figures.of(status, deployment);
    Map<Figure, Series.Chart> charts = new HashMap<>();
    figures.forEach(
        (figure, value) -> {
          Series history = histories.computeIfAbsent(figure, unused -> new Series(since));
          history.add(now, value);
          charts.put(figure, history.chart());
        });
    latest = new Sample(status, since, now, figures, charts);
    endedAtMillis = SteadyClock.INSTANCE.millis();
    tookMillis = endedAtMillis - begunAtMillis;
  }

  @Override
  public synchronized void close() {
    closed = true;
  }
}
