package dev.mailroom.consume;

import dev.mailroom.MessageIterator;
import dev.mailroom.Outage;
import dev.mailroom.consume.internal.Dispatcher;
import dev.mailroom.consume.internal.Dispatcher.Phase;
import dev.mailroom.consume.internal.Durations;
import dev.mailroom.consume.internal.HealthSnapshot;
import dev.mailroom.consume.internal.MessagePath;
import dev.mailroom.consume.internal.Telemetry;
import dev.mailroom.internal.Daemons;
import dev.mailroom.internal.Exits;
import dev.mailroom.internal.LogContext;
import dev.mailroom.internal.TroubleLog;
import dev.mailroom.spi.Source;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.Executor;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Consumer;

/** Runs an iterator on a source's messages until it is stopped. It is safe across threads. */
public final class ConsumerLoop implements AutoCloseable {
  private static final long TICK_NANOS = TimeUnit.MILLISECONDS.toNanos(10);

  private static final long FLUSH_MILLIS = 500;

  private final Source source;
  private final MessagePath path;
  private final Telemetry telemetry;
  private final LoopOptions options;
  private final Executor executor;
  private final Dispatcher dispatcher;
  private final TroubleLog tickTrouble;
  private final List<Consumer<Throwable>> errorListeners = new CopyOnWriteArrayList<>();
  private volatile HealthSnapshot health = HealthSnapshot.STOPPED;
  private boolean ticking;
  private boolean closed;

  public ConsumerLoop(Source source, MessageIterator iterator, LoopOptions options) {
    this.source = source;
    this.options = options;
    this.executor = Daemons.named(source.name(), this::asWorker);
    this.path = new MessagePath(source, iterator, options);
    this.telemetry = new Telemetry(options, source);
    this.dispatcher = new Dispatcher(source, path, telemetry, options, executor, this::fire);
    this.tickTrouble = Telemetry.troubleLog(options, source);
  }

  /**
   * Throws an {@link Outage} that names the cause unless the store accepts the source's names, and
   * the source can be read. Without this call, the loop logs such a cause and keeps trying.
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

  /**
   * Starts the loop, or takes back a stop that is under way. A running loop keeps the JVM alive.
   */
  public synchronized void start() {
    if (closed) {
      throw new IllegalStateException(source.name() + ": a closed processor cannot start again");
    }
    dispatcher.enter(Phase.RECEIVING);
    if (!ticking) {
      ticking = true;
      health = new HealthSnapshot(State.RUNNING, true, now(), now());
      Thread timer = new Thread(asWorker(this::tickUntilStopped), "mailroom-" + source.name());
      timer.setDaemon(false);
      timer.start();
    }
  }

  /** Stops receiving and returns at once. What was received, or is on its way, is still handled. */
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

  /** Why it needs a restart, if it does. An outage is no such reason. This never blocks. */
  public Optional<String> whyStuck() {
    return health.whyStuck(now());
  }

  /** Why it is not taking messages, if it is not. This never blocks. */
  public Optional<String> whyNotReady() {
    return health.whyNotReady(now());
  }

  /**
   * Whether it has been stalled for all of {@code messageTimeout}, so that interrupts did not help.
   */
  public boolean isStalledForGood() {
    HealthSnapshot last = health;
    long timeout = Durations.millis(options.messageTimeout());
    return last.state() == State.STALLED && timeout > 0 && last.at() - last.since() >= timeout;
  }

  /** Whether nothing is held here or left at the source. This asks the source. */
  public boolean isDrained() {
    return dispatcher.held() == 0 && source.isEmpty();
  }

  /** Adds a listener for the {@link Stalled} event. */
  public void onError(Consumer<Throwable> listener) {
    errorListeners.add(listener);
  }

  /**
   * Stops for good, within {@code shutdownTimeout}. Waiting messages may start in the first fifth
   * of that time, and running ones are interrupted before the last tenth. The rest are released.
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
    if (dispatcher.held() > 0) {
      options
          .logger()
          .warn(
              "{}: closed with {} messages unsettled; they come back when their lease ends",
              source.name(),
              dispatcher.held());
    }
    ticking = false;
    health = HealthSnapshot.STOPPED;
    notifyAll();
  }

  private void tickUntilStopped() {
    while (goesOn()) {
      try {
        dispatcher.tick();
        health = health.next(dispatcher.state(), dispatcher.canReceive(), now());
        if (dispatcher.hasStopped()) {
          telemetry.flush(FLUSH_MILLIS);
        }
      } catch (RuntimeException | Error e) {
        tickTrouble.failed("the loop hit " + e + ", and goes on");
      }
      LockSupport.parkNanos(TICK_NANOS);
    }
  }

  private synchronized boolean goesOn() {
    if (ticking && dispatcher.hasStopped()) {
      stopTicking();
    } else if (!ticking) {
      health = HealthSnapshot.STOPPED;
    }
    return ticking;
  }

  private Runnable asWorker(Runnable task) {
    return LogContext.ofWorker(options.workerOr(source.name()), task);
  }

  private long now() {
    return options.clock().millis();
  }

  private void fire(Throwable error) {
    options.logger().error("{}", error.getMessage());
    errorListeners.forEach(listener -> executor.execute(() -> listener.accept(error)));
  }
}
