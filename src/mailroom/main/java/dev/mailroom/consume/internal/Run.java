package dev.mailroom.consume.internal;

import dev.mailroom.Message;
import dev.mailroom.Metrics;
import dev.mailroom.consume.LoopOptions;
import dev.mailroom.internal.CurrentAttempt;
import dev.mailroom.internal.LogContext;
import dev.mailroom.internal.MemoryBudget;
import dev.mailroom.internal.RunAgain;
import dev.mailroom.spi.Attempt;
import dev.mailroom.spi.DeadLetterSink;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** One run of the iterator on a job, which the loop can time and abandon from outside. */
final class Run implements Attempt {
  final Job job;
  final int number;
  final long startedAt;
  final @Nullable EarlyStart early;

  // The dispatcher's lock guards these two.
  boolean holdsSlot = true;
  long elapsed;

  private final Context context;
  private final @Nullable Set<Consumer<Duration>> afterBatch;
  private final AtomicInteger storeWaits = new AtomicInteger();
  private volatile @Nullable DeadLetterSink sink;
  private volatile @Nullable CrashWatch crashWatch;
  private volatile @Nullable RunAgain again;
  private volatile Runnable hurry = () -> {};
  private volatile @Nullable String identifiedAs;
  private volatile boolean abandoned;
  private volatile boolean repeat;
  private volatile boolean late;
  private volatile Duration commitTime = Duration.ZERO;
  private @Nullable Thread thread;
  private List<Runnable> whenAbandoned = List.of();

  /** The bytes that the run has reserved, and the bytes that it has needed so far. */
  private long reservedBytes;

  private long neededBytes;

  /** What all runs of a loop share. */
  record Context(
      MessagePath path,
      FailurePolicy policy,
      Telemetry telemetry,
      LoopOptions options,
      EarlyStart.Starter starter) {}

  /**
   * The job's memory must have been reserved.
   *
   * @param afterBatch collects work for after the batch, and is null in a poller
   */
  Run(
      Job job,
      Context context,
      long now,
      @Nullable Set<Consumer<Duration>> afterBatch,
      @Nullable EarlyStart early) {
    this.early = early;
    this.afterBatch = afterBatch;
    this.job = job;
    this.context = context;
    this.number = job.failures + 1;
    this.startedAt = now;
    this.sink = context.path.firstSink();
    this.reservedBytes = job.memory;
    this.neededBytes = job.parsedSize;
  }

  /** Runs the iterator on this thread. The outcome is ignored if the run was abandoned. */
  RunOutcome execute() {
    Metrics.Meters meters = context.telemetry.meters;
    long start = System.nanoTime();
    Throwable failure = LogContext.with(job.message.id(), this::failureOfIterator).orElse(null);
    meters.time(
        Metrics.Time.HANDLER, Duration.ofNanos(System.nanoTime() - start).minus(commitTime));
    if (!commitTime.isZero()) {
      meters.time(Metrics.Time.COMMIT, commitTime);
    }
    if (late) {
      meters.count(Metrics.Count.LATE);
      context.telemetry.late.add(job.message);
    }
    endCrashWatch();
    RunAgain wanted = again;
    if (abandoned || wanted != null) {
      return wanted == null ? new RunOutcome.Leave() : new RunOutcome.Again(wanted.delay);
    }
    if (failure != null) {
      return early == null ? decide(failure) : new RunOutcome.Again(Duration.ZERO);
    }
    meters.count(repeat ? Metrics.Count.REPEATED : Metrics.Count.DONE);
    return new RunOutcome.Acknowledge();
  }

  private Optional<Throwable> failureOfIterator() {
    try {
      if (enter()) {
        watchForCrash();
        context.path.handle(context.path.prepare(job.message, this), from -> sink = from);
      }
      return Optional.empty();
    } catch (Throwable e) {
      return Optional.of(e);
    } finally {
      leave();
    }
  }

  /** What is left of a run that has failed. */
  private record Ended(@Override Optional<String> identifiedAs) implements Attempt {}

  RunOutcome decide(Throwable failure) {
    Message message = context.path.prepare(job.message, new Ended(identifiedAs()));
    Supplier<RunOutcome> decision = () -> context.policy.decide(message, failure, number, sink);
    return LogContext.with(message.id(), () -> offTheClock(decision));
  }

  private synchronized boolean enter() {
    thread = Thread.currentThread();
    CurrentAttempt.set(this);
    return !abandoned;
  }

  /** After this no interrupt can reach the thread, which goes on to serve other messages. */
  private synchronized void leave() {
    thread = null;
    CurrentAttempt.set(Attempt.UNSUPERVISED);
    Thread.interrupted();
  }

  synchronized void abandon() {
    abandoned = true;
    if (thread != null) {
      thread.interrupt();
    }
    whenAbandoned.forEach(Runnable::run);
  }

  synchronized boolean isOnOneOf(Set<Thread> threads) {
    return thread != null && threads.contains(thread);
  }

  /** A first delivery cannot have killed a process, so it needs no crash note. */
  private void watchForCrash() {
    DeadLetterSink store = sink;
    if (store != null && crashWatch == null && job.message.receiveCount() > 1) {
      Message message = context.path.prepare(job.message, this);
      CrashWatch watch =
          new CrashWatch(store.notes(), context.options.workerOr(message.topic()), message);
      crashWatch = watch;
      try {
        runOffTheClock(() -> watch.begin(message, context.options.logger()));
      } catch (RunAgain later) {
        throw endWith(later);
      }
    }
  }

  boolean isWatchedForCrash() {
    return crashWatch != null;
  }

  /** Removes the crash note, which may block. */
  void endCrashWatch() {
    CrashWatch watch = crashWatch;
    if (watch != null) {
      runOffTheClock(watch::end);
    }
  }

  private void runOffTheClock(Runnable wait) {
    storeWaits.incrementAndGet();
    try {
      wait.run();
    } finally {
      storeWaits.decrementAndGet();
    }
  }

  /** Records the signal, so that it takes effect even if the user's code catches it. */
  private RunAgain endWith(RunAgain signal) {
    again = signal;
    return signal;
  }

  void hurry() {
    hurry.run();
  }

  boolean isOnTheClock() {
    return storeWaits.get() == 0;
  }

  @Nullable DeadLetterSink sink() {
    return sink;
  }

  @Override
  public boolean reachedInbox(DeadLetterSink reached) {
    boolean isOwn = context.path.isOwn(reached);
    if (!isOwn && context.path.learn(reached) && job.message.isTicket()) {
      // Run the ticket again, so that the failed message also passes through the wrapper.
      throw endWith(new RunAgain(Duration.ZERO));
    }
    if (!job.message.isTicket() || sink == null) {
      sink = reached;
    }
    watchForCrash();
    return isOwn;
  }

  @Override
  public synchronized void reserveMemory(long bytes) {
    MemoryBudget.check("the results", bytes);
    neededBytes += bytes;
    if (neededBytes > reservedBytes && !abandoned) {
      if (!MemoryBudget.change(reservedBytes, neededBytes)) {
        job.memory = neededBytes;
        throw endWith(new RunAgain(Duration.ZERO));
      }
      reservedBytes = neededBytes;
    }
  }

  synchronized void releaseMemory() {
    MemoryBudget.change(reservedBytes, 0);
    reservedBytes = 0;
  }

  @Override
  public <T> T offTheClock(Supplier<T> wait) {
    storeWaits.incrementAndGet();
    try {
      return wait.get();
    } finally {
      storeWaits.decrementAndGet();
    }
  }

  @Override
  public void whenStopping(Runnable hurry) {
    this.hurry = hurry;
  }

  @Override
  public boolean afterBatch(Consumer<Duration> work) {
    if (afterBatch != null) {
      afterBatch.add(work);
    }
    return afterBatch != null;
  }

  @Override
  public boolean isAbandoned() {
    return abandoned || again != null;
  }

  @Override
  public synchronized void whenAbandoned(Runnable action) {
    if (whenAbandoned.isEmpty()) {
      whenAbandoned = new ArrayList<>();
    }
    whenAbandoned.add(action);
  }

  @Override
  public void identified(@Nullable String id) {
    identifiedAs = id;
  }

  @Override
  public Optional<String> identifiedAs() {
    return Optional.ofNullable(identifiedAs);
  }

  @Override
  public void foundMark() {
    repeat = true;
  }

  @Override
  public void lostToNewer() {
    late = true;
  }

  @Override
  public void waitedForCommit(Duration time, boolean conflicted) {
    synchronized (this) {
      commitTime = commitTime.plus(time);
      neededBytes = job.parsedSize;
    }
    if (conflicted) {
      // The iterator has run without a crash. Later deaths during conflicts are not its fault.
      endCrashWatch();
    }
  }

  @Override
  public void commitQueued(Supplier<String> markKey) {
    if (job.group != null && context.path.isSelfContained(job.message)) {
      EarlyStart.startFollowers(this, markKey.get(), context.starter);
    }
    if (early != null) {
      early.handOn(false);
    }
  }

  @Override
  public List<String> commitsAhead() {
    return early == null ? List.of() : early.commitsAhead;
  }
}
