package dev.mailroom.store.internal.commit;

import dev.mailroom.internal.Futures;
import dev.mailroom.internal.TaskPool;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Deque;
import java.util.HashSet;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Executor;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;

/**
 * Combines concurrent calls into one request. A batch runs on its own thread, so interrupting one
 * caller cannot fail the others. Two batches that run at the same time share no claim.
 */
public final class Batcher<I, O> {
  /** One caller's input, the keys that it needs exclusively, and the future for its answer. */
  public record Call<I, O>(I input, Set<?> claims, CompletableFuture<O> answer) {
    public static <I, O> List<I> inputs(List<Call<I, O>> calls) {
      return calls.stream().map(Call::input).toList();
    }
  }

  /** Which calls share a batch. */
  public enum Sharing {
    /** All that wait. A second batch starts beside the running one only if it is full. */
    ALL(2),
    /** Only those that have a claim in common. Any other call starts at once. */
    RELATED(Integer.MAX_VALUE);

    private final int maxWorkers;

    Sharing(int maxWorkers) {
      this.maxWorkers = maxWorkers;
    }
  }

  /** The claim of calls whose batches must run one at a time. */
  private static final Set<?> EVERYTHING = Set.of(new Object());

  private final Sharing sharing;
  private final int size;
  private final Duration linger;
  private final Executor executor;
  private final Consumer<List<Call<I, O>>> handler;
  private final Deque<Call<I, O>> waiting = new ArrayDeque<>();
  private final Set<Object> claimed = new HashSet<>();
  private int workers;
  private int running;
  private boolean hurried;

  /** Makes a batcher whose calls all share batches, and do not linger. */
  public Batcher(int size, Executor threads, Consumer<List<Call<I, O>>> handler) {
    this(Sharing.ALL, size, Duration.ZERO, threads, handler);
  }

  /** The handler must answer every call. If it throws, the unanswered calls throw the same. */
  public Batcher(
      Sharing sharing,
      int size,
      Duration linger,
      Executor threads,
      Consumer<List<Call<I, O>>> handler) {
    this.sharing = sharing;
    this.size = size;
    this.linger = linger;
    this.executor = new TaskPool(threads);
    this.handler = handler;
  }

  public O call(I input) {
    return call(input, EVERYTHING, () -> {});
  }

  /**
   * Queues a call, and waits for its answer.
   *
   * @param whenQueued runs as soon as no later call can overtake this one. The call asks for a
   *     batch only afterwards, so calls that are made meanwhile can share it.
   */
  public O call(I input, Set<?> claims, Runnable whenQueued) {
    Call<I, O> call = new Call<>(input, claims, new CompletableFuture<>());
    boolean filledBatch = enqueue(call);
    try {
      whenQueued.run();
    } finally {
      startWorker(filledBatch);
    }
    try {
      // Another thread wakes the callers, so that the next batch need not wait for that.
      return call.answer.whenCompleteAsync((answer, failure) -> {}, executor).get();
    } catch (ExecutionException e) {
      throw Futures.unwrap(e);
    } catch (InterruptedException e) {
      call.answer.cancel(false);
      Thread.currentThread().interrupt();
      throw new CancellationException("interrupted while waiting for the store");
    }
  }

  /** Sends the calls that are waiting now, without lingering for a full batch. */
  public synchronized void hurry() {
    hurried = !waiting.isEmpty();
    notifyAll();
  }

  /** Returns whether the call has filled a batch. */
  private synchronized boolean enqueue(Call<I, O> call) {
    waiting.add(call);
    return waiting.size() % size == 0;
  }

  private synchronized void startWorker(boolean filledBatch) {
    boolean mayRunBeside = filledBatch || sharing == Sharing.RELATED;
    if (!waiting.isEmpty() && (workers == 0 || (mayRunBeside && workers < sharing.maxWorkers))) {
      executor.execute(this::work);
      workers++;
    }
    if (filledBatch) {
      notifyAll();
    }
  }

  private void work() {
    for (List<Call<I, O>> batch = next(); !batch.isEmpty(); batch = next()) {
      try {
        handler.accept(batch);
      } catch (RuntimeException | Error e) {
        batch.forEach(call -> call.answer.completeExceptionally(e));
      }
      end(batch);
    }
  }

  /** Returns an empty list to stop this worker, if no call waits or another worker will take it. */
  private synchronized List<Call<I, O>> next() {
    linger();
    List<Call<I, O>> batch = runnable();
    boolean isSmall = waiting.size() < size || batch.size() * 2 < size;
    if (batch.isEmpty() || (sharing == Sharing.ALL && running > 0 && isSmall)) {
      workers--;
      return List.of();
    }
    // The calls left behind were part of a full batch, so they must not linger again.
    hurried = running > 0 && batch.size() < size;
    running++;
    Set<Call<I, O>> taken = Collections.newSetFromMap(new IdentityHashMap<>());
    taken.addAll(batch);
    waiting.removeIf(taken::contains);
    batch.forEach(call -> claimed.addAll(call.claims));
    if (sharing == Sharing.RELATED) {
      // The batch that has just ended may have held up calls that are not related to these.
      startWorker(false);
    }
    return batch;
  }

  private void linger() {
    long deadline = System.nanoTime() + linger.toNanos();
    try {
      while (running == 0
          && !waiting.isEmpty()
          && waiting.size() < size
          && !hurried
          && deadline - System.nanoTime() > 0) {
        TimeUnit.NANOSECONDS.timedWait(this, deadline - System.nanoTime());
      }
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    }
  }

  /** Returns the calls that can run now. None overtakes one with its claim, which could starve. */
  private List<Call<I, O>> runnable() {
    waiting.removeIf(call -> call.answer.isCancelled());
    Set<Object> blocked = new HashSet<>(claimed);
    Set<Object> related = new HashSet<>();
    List<Call<I, O>> runnable = new ArrayList<>();
    for (Call<I, O> call : waiting) {
      boolean belongs = related.isEmpty() || !Collections.disjoint(related, call.claims);
      if (!belongs || !Collections.disjoint(blocked, call.claims)) {
        blocked.addAll(call.claims);
      } else {
        runnable.add(call);
        if (sharing == Sharing.RELATED) {
          related.addAll(call.claims);
        }
      }
      if (runnable.size() == size) {
        break;
      }
    }
    return runnable;
  }

  private synchronized void end(List<Call<I, O>> batch) {
    running--;
    batch.forEach(call -> call.claims.forEach(claimed::remove));
  }
}
