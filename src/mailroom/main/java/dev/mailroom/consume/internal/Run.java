package dev.mailroom.consume.internal;

import dev.mailroom.Message;
import dev.mailroom.Metrics;
import dev.mailroom.consume.LoopOptions;
import dev.mailroom.internal.CurrentAttempt;
import dev.mailroom.internal.LogContext;
import dev.mailroom.internal.MemoryBudget;
import dev.mailroom.spi.Attempt;
import dev.mailroom.spi.DeadLetterSink;
import java.time.Duration;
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

  // These two belong to the loop's lock.
  boolean holdsSlot = true;
  long elapsed;

  private final Context context;
  private final @Nullable Set<Consumer<Duration>> afterBatch;
  private final AtomicInteger storeWaits = new AtomicInteger();
  private volatile @Nullable DeadLetterSink sink;
  private volatile @Nullable CrashWatch crashWatch;
  private volatile @Nullable RunAgain again;
  private volatile Runnable hurry = () -> {};
  private volatile boolean abandoned;
  private volatile boolean repeat;
  private volatile boolean late;
  private volatile Duration commitTime = Duration.ZERO;
  private @Nullable Thread thread;

  /** The bytes that it has reserved, and those that it needs so far. */
  private long memory;

  private long built;

  /** What all runs of a loop share. */
  record Context(
      MessagePath path, FailurePolicy policy, Telemetry telemetry, LoopOptions options) {}

  /**
   * The job's memory must have been reserved.
   *
   * @param afterBatch collects work for after the batch, and is null in a poller
   */
  Run(Job job, Context context, long now, @Nullable Set<Consumer<Duration>> afterBatch) {
    this.afterBatch = afterBatch;
    this.job = job;
    this.context = context;
    this.number = job.failures + 1;
    this.startedAt = now;
    this.sink = context.path.firstSink();
    this.memory = job.memory;
    this.built = job.parsedSize;
  }

  /** Runs the iterator on this thread and gives its outcome, which is void once abandoned. */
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
      return judge(failure);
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

  RunOutcome judge(Throwable failure) {
    Message message = context.path.prepare(job.message, Attempt.UNSUPERVISED);
    return LogContext.with(
        message.id(),
        () -> offTheClock(() -> context.policy.judge(message, failure, number, sink)));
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
  }

  synchronized boolean isOnOneOf(Set<Thread> threads) {
    return thread != null && threads.contains(thread);
  }

  /** A first delivery has killed no process, and is spared the note. */
  private void watchForCrash() {
    DeadLetterSink store = sink;
    if (store != null && crashWatch == null && job.message.receiveCount() > 1) {
      Message message = context.path.prepare(job.message, this);
      CrashWatch watch =
          new CrashWatch(store.notes(), context.options.workerOr(message.topic()), message);
      crashWatch = watch;
      try {
        offTheClock(
            () -> {
              watch.begin(message, context.options.logger());
              return watch;
            });
      } catch (RunAgain later) {
        throw endWith(later);
      }
    }
  }

  boolean isWatchedForCrash() {
    return crashWatch != null;
  }

  /** This may block. */
  void endCrashWatch() {
    CrashWatch watch = crashWatch;
    if (watch != null) {
      offTheClock(
          () -> {
            watch.end();
            return watch;
          });
    }
  }

  /** It is kept, so that it counts even if a wrapper catches it. */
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
      // Now that the loop knows the sink, the failed message can start at the head of its way.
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
    built += bytes;
    if (built > memory && !abandoned) {
      if (!MemoryBudget.change(memory, built)) {
        job.memory = built;
        throw endWith(new RunAgain(Duration.ZERO));
      }
      memory = built;
    }
  }

  synchronized void releaseMemory() {
    MemoryBudget.change(memory, 0);
    memory = 0;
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
      built = job.parsedSize;
    }
    if (conflicted) {
      // It has been through all its code, and locks can now keep it waiting through many restarts.
      endCrashWatch();
    }
  }
}
