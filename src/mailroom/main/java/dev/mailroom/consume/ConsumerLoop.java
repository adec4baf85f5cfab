package dev.mailroom.consume;

import dev.mailroom.MessageIterator;
import dev.mailroom.Outage;
import dev.mailroom.consume.internal.Dispatcher;
import dev.mailroom.consume.internal.Dispatcher.Phase;
import dev.mailroom.consume.internal.Durations;
import dev.mailroom.consume.internal.HealthSnapshot;
import dev.mailroom.consume.internal.MessagePath;
import dev.mailroom.consume.internal.Telemetry;
import dev.mailroom.internal.Exits;
import dev.mailroom.internal.LogContext;
import dev.mailroom.internal.TroubleLog;
import dev.mailroom.spi.Source;
import dev.mailroom.spi.WorkerPool;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Runs an iterator on the messages of any {@link Source}. It limits concurrency, keeps each group
 * in order, extends leases, retries, and acknowledges. {@code SqsProcessor} is this loop on SQS.
 * Call {@link #start} to run it and {@link #close} to shut it down. It is thread-safe.
 */
public final class ConsumerLoop implements AutoCloseable {

  private static final long FLUSH_MILLIS = 500;

  private final Source source;
  private final MessagePath path;
  private final Telemetry telemetry;
  private final LoopOptions options;
  private final WorkerPool pool;
  private final Dispatcher dispatcher;
  private final TroubleLog tickTrouble;
  private final List<Consumer<Throwable>> errorListeners = new CopyOnWriteArrayList<>();
  private volatile HealthSnapshot health = HealthSnapshot.STOPPED;
  private @Nullable CompletableFuture<Void> lastFlush;
  private boolean ticking;
  private boolean closed;

  public ConsumerLoop(Source source, MessageIterator iterator, LoopOptions options) {
    this.source = source;
    this.options = options;
    this.pool = options.poolOr(source.name());
    this.path = new MessagePath(source, iterator, options);
    this.telemetry = new Telemetry(options, source);
    this.dispatcher = new Dispatcher(source, path, telemetry, options, pool, this::reportStall);
    this.tickTrouble = Telemetry.troubleLog(options, source);
  }

  /**
   * Checks that the source can be read and that the store accepts its names, or throws an {@link
   * Outage} with the cause. Without this call, the loop logs such a cause and keeps trying.
   */
  public void verify() {
    path.open();
    source.verify();
  }

  /** How many messages it has received so far. */
  public long receivedMessages() {
    return telemetry.received.get();
  }

  /** How many messages so far had a write that lost to a newer version. */
  public long lateMessages() {
    return telemetry.late.total();
  }

  /** Starts the loop, or cancels a stop that is under way. A running loop keeps the JVM alive. */
  public synchronized void start() {
    if (closed) {
      throw new IllegalStateException(source.name() + ": a closed processor cannot start again");
    }
    dispatcher.enter(Phase.RECEIVING);
    if (!ticking) {
      ticking = true;
      lastFlush = null;
      health = new HealthSnapshot(State.RUNNING, null, now(), now());
      pool.keepTicking(this::tickUnlessStopped);
    }
  }

  /** Stops receiving and returns at once. Messages already requested are still handled. */
  public synchronized void stop() {
    if (!closed) {
      dispatcher.enter(Phase.FINISHING);
    }
  }

  /** Waits until the loop has stopped and settled everything, and says whether it has. */
  public synchronized boolean awaitStop(Duration timeout) throws InterruptedException {
    long deadline = System.nanoTime() + TimeUnit.MILLISECONDS.toNanos(Durations.millis(timeout));
    while (ticking && deadline - System.nanoTime() > 0) {
      TimeUnit.NANOSECONDS.timedWait(this, deadline - System.nanoTime());
    }
    return !ticking;
  }

  /** Receives and starts nothing for this long from now. Zero ends a pause. */
  public void pause(Duration duration) {
    dispatcher.pause(duration.isNegative() ? 0 : Durations.millis(duration));
  }

  public synchronized State state() {
    return ticking ? dispatcher.state() : State.STOPPED;
  }

  /** Returns why the process needs a restart, for a liveness check. An outage is not a reason. */
  public Optional<String> whyStuck() {
    return health.whyStuck(now());
  }

  /** Returns why the loop is not taking messages, for a readiness check. This never blocks. */
  public Optional<String> whyNotReady() {
    return health.whyNotReady(now());
  }

  /** Returns the outage of the source or the iterator that holds the loop up. This never blocks. */
  public Optional<String> outage() {
    return Optional.ofNullable(health.outage());
  }

  /** Whether the loop is still stalled after {@code messageTimeout} has interrupted its runs. */
  public boolean isStalledForGood() {
    HealthSnapshot last = health;
    long timeout = Durations.millis(options.messageTimeout());
    return last.state() == State.STALLED && timeout > 0 && last.at() - last.since() >= timeout;
  }

  /** Whether the loop holds no message and the source is empty. This makes a request. */
  public boolean isDrained() {
    return dispatcher.held() == 0 && source.isEmpty();
  }

  /** Adds a listener for the {@link Stalled} event. */
  public void onError(Consumer<Throwable> listener) {
    errorListeners.add(listener);
  }

  /**
   * Shuts down within {@code shutdownTimeout}. Waiting messages may start in the first fifth of
   * that time. Runs still going at nine tenths are interrupted. Unfinished messages are released.
   */
  @Override
  public void close() {
    try {
      asWorker(this::stopInTime).run();
    } finally {
      path.close();
      source.close();
      telemetry.flush(Math.min(FLUSH_MILLIS, Durations.millis(options.shutdownTimeout()) / 10));
    }
  }

  private void stopInTime() {
    synchronized (this) {
      stop();
      closed = true;
    }
    if (dispatcher.held() > 0) {
      dispatcher.abandonRunsOn(Exits.callers());
    }
    Duration tenth = options.shutdownTimeout().dividedBy(10);
    boolean interrupted = false;
    try {
      if (awaitStop(tenth.multipliedBy(2))) {
        return;
      }
      dispatcher.enter(Phase.RELEASING);
      if (awaitStop(tenth.multipliedBy(7))) {
        return;
      }
    } catch (InterruptedException e) {
      interrupted = true;
      dispatcher.enter(Phase.RELEASING);
    }
    dispatcher.abandonRuns();
    try {
      awaitStop(tenth);
    } catch (InterruptedException e) {
      interrupted = true;
    }
    stopTicking();
    if (interrupted) {
      Thread.currentThread().interrupt();
    }
  }

  private synchronized void stopTicking() {
    int held = dispatcher.held();
    if (held > 0) {
      String line = "{}: closed with {} messages unsettled; they come back when their lease ends";
      options.logger().warn(line, source.name(), held);
    }
    ticking = false;
    health = HealthSnapshot.STOPPED;
    notifyAll();
  }

  private boolean tickUnlessStopped() {
    try {
      if (!keepTicking()) {
        return false;
      }
      asWorker(dispatcher::tick).run();
      health = health.next(dispatcher.state(), dispatcher.outage(), now());
    } catch (RuntimeException | Error e) {
      tickTrouble.failed("the loop hit " + e + ", and goes on");
    }
    return true;
  }

  private synchronized boolean keepTicking() {
    if (!ticking) {
      health = HealthSnapshot.STOPPED;
    } else if (!dispatcher.hasStopped()) {
      lastFlush = null;
    } else if (lastFlush == null) {
      // The flush may block, and other loops may share this thread.
      lastFlush = CompletableFuture.runAsync(() -> telemetry.flush(FLUSH_MILLIS), pool.threads());
    } else if (lastFlush.isDone()) {
      stopTicking();
    }
    return ticking;
  }

  private Runnable asWorker(Runnable task) {
    return LogContext.ofWorker(options.workerOr(source.name()), task);
  }

  private long now() {
    return options.clock().millis();
  }

  private void reportStall(Throwable error) {
    options.logger().error("{}", error.getMessage());
    errorListeners.forEach(
        listener -> pool.threads().execute(asWorker(() -> listener.accept(error))));
  }
}
