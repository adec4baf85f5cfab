package dev.mailroom.consume.internal;

import dev.mailroom.Outage;
import dev.mailroom.Reject;
import dev.mailroom.consume.LoopOptions;
import dev.mailroom.consume.State;
import dev.mailroom.internal.LogContext;
import dev.mailroom.internal.MemoryBudget;
import dev.mailroom.internal.TaskPool;
import dev.mailroom.internal.Text;
import dev.mailroom.internal.TroubleLog;
import dev.mailroom.spi.DeadLetterSink;
import dev.mailroom.spi.RateLimiter;
import dev.mailroom.spi.Source;
import dev.mailroom.spi.Source.Delivery;
import dev.mailroom.spi.WorkerPool;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Set;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Moves each message from its receive, through a run of the iterator, to its acknowledgement or
 * release. All state changes under this object's lock, and whatever blocks runs in the pool. Tasks
 * are added to it by a task that is ending, or by a tick, which wakes a thread for them.
 */
public final class Dispatcher {
  /** How far a stop has gone. */
  public enum Phase {
    RECEIVING,
    /** Receives nothing more, and releases the messages that would have to wait. */
    FINISHING,
    /** Starts nothing more. */
    RELEASING
  }

  /** A longer {@code RetryAfter} is cheaper to wait out at the source. */
  private static final long LONGEST_POSTPONEMENT_MILLIS = 15 * 60_000;

  /** A message with no room on the heap waits this long, so that smaller ones can run. */
  private static final long MEMORY_WAIT_MILLIS = 20;

  private final Source source;
  private final LoopOptions options;
  private final TaskPool pool;
  private final Telemetry telemetry;
  private final FailurePolicy policy;
  private final Run.Context context;
  private final HungRuns hung;
  private final WaitThrottle throttle;
  private final ReceivePlanner planner;
  private final Leases leases;

  /**
   * Threads that finish together sleep on this lock. At the monitor they would spin, which is
   * slower.
   */
  private final ReentrantLock finishLock = new ReentrantLock();

  private final ReceiveLimiter limiter;
  private final BatchTimeouts batches;
  private final ConcurrencySlots slots;
  private final CircuitBreaker breaker;
  private final RateLimiter rate;
  private final TroubleLog pauseLog;
  private final TroubleLog receiveTrouble;
  private final PendingJobs pending = new PendingJobs();
  private final HeldJobs jobs;

  private Phase phase = Phase.FINISHING;
  private Deadline deadline = Deadline.NONE;

  /** How many interrupted runs still have a crash note to remove. A stop waits for them. */
  private int cleanUps;

  private String receiveProblem = "";

  public Dispatcher(
      Source source,
      MessagePath path,
      Telemetry telemetry,
      LoopOptions options,
      WorkerPool workers,
      Consumer<Throwable> errorEvent) {
    this.source = source;
    this.options = options;
    String worker = options.workerOr(source.name());
    this.pool = new TaskPool(task -> workers.threads().execute(LogContext.ofWorker(worker, task)));
    this.telemetry = telemetry;
    this.policy = new FailurePolicy(options, telemetry.meters);
    this.context = new Run.Context(path, policy, telemetry, options, this::startEarly);
    this.hung = new HungRuns(source.name(), options, errorEvent);
    this.throttle = new WaitThrottle(source, options);
    this.leases = new Leases(source, options, pool::add);
    this.limiter = new ReceiveLimiter(workers, source.limits());
    this.batches = new BatchTimeouts(source.name(), options, errorEvent);
    this.jobs = new HeldJobs(leases, pending, limiter, batches);
    this.slots = new ConcurrencySlots(options, workers, batches);
    this.breaker = new CircuitBreaker(Telemetry.troubleLog(options, source));
    this.receiveTrouble = Telemetry.troubleLog(options, source);
    this.rate = options.rateLimiter();
    this.pauseLog = Telemetry.troubleLog(options, source);
    this.planner = new ReceivePlanner(limiter, breaker, throttle, pending, slots, leases, rate);
  }

  public synchronized void enter(Phase next) {
    phase = next;
    advance(now());
    pool.wakeThread();
  }

  /** Runs these messages, and receives no others. */
  synchronized void runOnly(List<Delivery> deliveries, Deadline limit) {
    deadline = limit;
    long now = now();
    hold(deliveries, sizes(deliveries), now);
    advance(now);
  }

  public synchronized void pause(long millis) {
    breaker.pauseUntil(now() + millis);
  }

  /** The state of a loop that has not stopped. */
  public synchronized State state() {
    if (phase != Phase.RECEIVING) {
      return State.STOPPING;
    }
    if (batches.isStalled() || hung.isStalled()) {
      return State.STALLED;
    }
    return breaker.isClosed(now()) && now() >= rate.pausedUntil() ? State.RUNNING : State.PAUSED;
  }

  /** Returns what is down, or null if the loop can receive and run messages. */
  public synchronized @Nullable String outage() {
    if (breaker.isInOutage()) {
      return "paused by an outage: " + breaker.cause();
    }
    return limiter.isFailing() ? "its source cannot be read: " + receiveProblem : null;
  }

  public int held() {
    return leases.size();
  }

  public synchronized boolean hasStopped() {
    return phase != Phase.RECEIVING && !limiter.isPolling() && leases.size() == 0 && cleanUps == 0;
  }

  /** Enforces time-outs, starts due retries and sends due lease requests. */
  public synchronized void tick() {
    long now = now();
    for (Run run : slots.time(now)) {
      String timeout = Durations.format(options.messageTimeout());
      interrupt(run, "it outlasted messageTimeout (" + timeout + ")", true, now);
    }
    slots.vacateLateBatches();
    if (phase == Phase.RECEIVING) {
      hung.tick(now);
    }
    telemetry.tick(now);
    advance(now);
    if (phase != Phase.RECEIVING) {
      slots.runs().forEach(Run::hurry);
    }
    if (!options.heartbeat() && rate.holdsBack(now)) {
      jobs.keepWaitingLeases();
    }
    leases.tick(phase != Phase.RECEIVING, now);
    pool.wakeThread();
  }

  /** Interrupts every run and releases its message, unless that is overdue for {@code failed}. */
  public synchronized void abandonRuns() {
    long now = now();
    for (Run run : List.copyOf(slots.runs())) {
      boolean stuck = deadline.isTooSlow(run);
      interrupt(
          run, stuck ? "it outlasted the invocation" : "it did not finish in time", stuck, now);
    }
    pool.wakeThread();
  }

  /** Releases the messages whose runs called {@code System.exit}. Their crash notes stay. */
  public synchronized void abandonRunsOn(Set<Thread> exiting) {
    for (Run run : List.copyOf(slots.runs())) {
      if (run.isOnOneOf(exiting)) {
        options.logger().error("the iterator called System.exit on {}", run.job.message);
        phase = Phase.RELEASING;
        slots.end(run);
        releaseCutShort(run, now());
      }
    }
  }

  /** Starts the runs and receives that can start, and during a stop releases what cannot. */
  private void advance(long now) {
    if (deadline.isOver(now)) {
      phase = Phase.RELEASING;
    }
    if (phase != Phase.RECEIVING) {
      pending
          .takeDelayedPast(phase == Phase.RELEASING ? Long.MIN_VALUE : deadline.startsUntil())
          .forEach(job -> jobs.release(job, job.dueAt, now));
    }
    if (phase == Phase.RELEASING
        || hung.isStalled()
        || (phase != Phase.RECEIVING && isHeldBack(now))) {
      pending.takeReady().forEach(job -> jobs.release(job, now, now));
    }
    startJobs(now);
    slots.setWaiting(pending.ready() > 0 && slots.free() == 0);
    if (slots.runs().isEmpty() && pending.ready() == 0) {
      breaker.reset();
    }
    if (phase == Phase.RECEIVING && !batches.isStalled() && !hung.isFull()) {
      planner.plan(now, size -> pool.add(() -> receive(size, now)));
    }
  }

  /** Whether a stopping loop would have to wait longer than it may for its next start. */
  private boolean isHeldBack(long now) {
    return !breaker.isClosed(now) || rate.nextStartAt() > Math.max(now, deadline.startsUntil());
  }

  private void receive(int size, long startedAt) {
    List<Delivery> deliveries;
    try {
      context.path().open();
      deliveries = source.receive(size);
    } catch (RuntimeException | Error e) {
      receiveTrouble.failed("receiving failed, and is retried: " + Text.firstLine(e));
      synchronized (this) {
        receiveProblem = Text.firstLine(e);
        limiter.failed(size, now());
      }
      return;
    }
    receiveTrouble.ended("receiving works again");
    accept(deliveries, sizes(deliveries), size, startedAt);
  }

  private static long[] sizes(List<Delivery> deliveries) {
    return deliveries.stream()
        .mapToLong(one -> MemoryBudget.parsedSize(one.message().body()))
        .toArray();
  }

  private synchronized void accept(
      List<Delivery> deliveries, long[] sizes, int size, long startedAt) {
    long now = now();
    boolean ranDry = pending.ready() == 0;
    limiter.received(size, hold(deliveries, sizes, now), ranDry, startedAt, now);
    advance(now);
  }

  /** Queues the deliveries that are not held already, and returns how many those are. */
  private int hold(List<Delivery> deliveries, long[] sizes, long now) {
    BatchTimeouts.Batch batch = new BatchTimeouts.Batch();
    Instant arrival = Instant.now();
    int fresh = 0;
    for (int i = 0; i < sizes.length; i++) {
      // In an outage a new message is the next probe, as the held ones may be at fault.
      Job job = jobs.hold(deliveries.get(i), sizes[i], batch, breaker.isInOutage(), now);
      if (job != null) {
        fresh++;
        telemetry.received(job.message, arrival);
      }
    }
    return fresh;
  }

  private void startJobs(long now) {
    while (slots.free() > 0 && !hung.isFull() && breaker.letsOneStart(now)) {
      Job job = pending.peek(now);
      if (job == null) {
        break;
      }
      if (leases.hasEnded(job.lease, now)) {
        jobs.leave(pending.take());
        continue;
      }
      if (!MemoryBudget.change(0, job.memory)) {
        jobs.delay(pending.take(), now + MEMORY_WAIT_MILLIS);
        continue;
      }
      // The rate is asked last, so that only a real start counts.
      if (!rate.tryStart(now)) {
        MemoryBudget.change(job.memory, 0);
        break;
      }
      start(pending.take(), null, now);
    }
  }

  /** A redelivered message has a crash note and a mark to look up, so it waits for its turn. */
  private synchronized boolean startEarly(Run ahead, EarlyStart early) {
    long now = now();
    Job job =
        ahead.job.isDropped || !slots.runs().contains(ahead) ? null : pending.behind(ahead.job);
    if (job == null
        || job.runsEarly
        || job.message.receiveCount() > 1
        || job.message.isTicket()
        || phase == Phase.RELEASING
        || slots.free() <= 0
        || !breaker.isClosed(now)
        || rate.holdsBack(now)
        || leases.hasEnded(job.lease, now)
        || !MemoryBudget.change(0, job.memory)) {
      return false;
    }
    job.runsEarly = true;
    start(job, early, now);
    pool.wakeThread();
    return true;
  }

  private void start(Job job, @Nullable EarlyStart early, long now) {
    Run run = new Run(job, context, now, deadline.afterBatch(), early);
    leases.setWaiting(job.lease, false);
    slots.start(run);
    batches.open(job.batch);
    breaker.started(run);
    pool.add(() -> runAndFinish(run));
  }

  private void runAndFinish(Run run) {
    RunOutcome outcome = run.execute();
    finishLock.lock();
    try {
      finish(run, outcome);
    } finally {
      finishLock.unlock();
    }
    if (run.early != null) {
      run.early.handOn(outcome instanceof RunOutcome.Acknowledge);
    }
  }

  private synchronized void finish(Run run, RunOutcome outcome) {
    long now = now();
    batches.close(run.job.batch);
    if (slots.end(run)) {
      settle(run, outcome, now);
    } else {
      hung.remove(run);
    }
    advance(now);
  }

  private void settle(Run run, RunOutcome outcome, long now) {
    Job job = run.job;
    if (run.early != null && (job.isDropped || !(outcome instanceof RunOutcome.Acknowledge))) {
      pending.endEarlyRun(job);
      return;
    }
    if (outcome instanceof RunOutcome.Again again) {
      breaker.withdrawn(run);
      jobs.delay(job, now + Durations.millis(again.delay()));
      return;
    }
    if (outcome instanceof RunOutcome.Wait wait) {
      waitOut(run, wait.outage(), now);
      return;
    }
    breaker.passed(run);
    if (outcome instanceof RunOutcome.Postpone postpone) {
      postpone(run, Durations.millis(postpone.delay()), now);
      return;
    }
    if (outcome instanceof RunOutcome.Pause pause) {
      pauseFor(job, pause.duration(), now);
      return;
    }
    limiter.finished(run, now);
    throttle.ended();
    if (outcome instanceof RunOutcome.Acknowledge) {
      jobs.acknowledge(job, now);
    } else if (outcome instanceof RunOutcome.Retry retry) {
      long dueAt = now + Durations.millis(retry.delay());
      boolean outOfTime = deadline.isMissedBy(run, dueAt);
      job.failures++;
      if (!outOfTime
          || !giveUpIfOverdue(
              run, new Reject("its retries do not fit in an invocation", retry.failure()))) {
        jobs.delay(job, dueAt);
      }
    } else {
      jobs.leave(job);
    }
  }

  private void waitOut(Run run, Outage outage, long now) {
    if (breaker.failsAlone(run.job)) {
      jobs.delay(run.job, breaker.failedAlone(run.job, outage, now));
    } else {
      breaker.failed(run, outage, now);
      leases.setWaiting(run.job.lease, true);
      pending.putBack(run.job);
    }
  }

  private void postpone(Run run, long millis, long now) {
    boolean isLong = millis > LONGEST_POSTPONEMENT_MILLIS;
    if (isLong) {
      limiter.finished(run, now);
    } else {
      throttle.postponed(run.job, now);
    }
    if (isLong || source.limits().supersedes() || limiter.isCrowded(leases.size())) {
      jobs.release(run.job, now + millis, now);
    } else {
      jobs.delay(run.job, now + millis);
    }
  }

  private void pauseFor(Job job, Duration duration, long now) {
    long until = now + Durations.millis(duration);
    rate.pauseUntil(until);
    pauseLog.failed(
        job.message + " was throttled, so the worker pauses for " + Durations.format(duration));
    // The message is held however long the pause is, as each release would use up a receive.
    jobs.delay(job, until);
  }

  private void interrupt(Run run, String reason, boolean itsOwnFault, long now) {
    run.abandon();
    slots.end(run);
    breaker.passed(run);
    hung.add(run, now);
    if (run.isWatchedForCrash()) {
      cleanUps++;
      pool.add(() -> removeCrashNote(run));
    }
    if (!itsOwnFault || run.early != null || !giveUpIfOverdue(run, new Reject(reason))) {
      policy.logInterrupt(run.job.message, reason);
      releaseCutShort(run, now);
    }
  }

  /** A job that ran early stays behind the one before it, and shares that one's fate. */
  private void releaseCutShort(Run run, long now) {
    if (run.early == null) {
      jobs.release(run.job, now, now);
    } else {
      pending.endEarlyRun(run.job);
    }
  }

  private void removeCrashNote(Run run) {
    run.endCrashWatch();
    synchronized (this) {
      cleanUps--;
    }
  }

  /**
   * The count of attempts starts again with each delivery, so a message whose runs are always cut
   * short would never reach {@code failed}. It goes there once its deliveries exceed its retries.
   */
  private boolean giveUpIfOverdue(Run run, Reject reason) {
    DeadLetterSink sink = run.sink();
    boolean overdue = sink != null && run.job.message.receiveCount() > policy.delays(sink).size();
    if (overdue) {
      pool.add(() -> settleOverdue(run, run.decide(reason)));
    }
    return overdue;
  }

  private synchronized void settleOverdue(Run run, RunOutcome outcome) {
    long now = now();
    if (outcome instanceof RunOutcome.Acknowledge) {
      jobs.acknowledge(run.job, now);
    } else {
      jobs.release(run.job, now, now);
    }
  }

  private long now() {
    return options.clock().millis();
  }
}
