package dev.mailroom.mongodb.internal.store;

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
 * Lets callers that arrive together share one request. A batch runs on a thread of its own, so that
 * interrupting one caller cannot fail the others. When a full batch is waiting, those of its calls
 * that claim nothing of the running one may start beside it.
 */
public final class Batcher<I, O> {
  /** One caller's input, what it needs for itself, and where it waits for its answer. */
  public record Call<I, O>(I input, Set<?> claims, CompletableFuture<O> answer) {
    public static <I, O> List<I> inputs(List<Call<I, O>> calls) {
      return calls.stream().map(Call::input).toList();
    }
  }

  private static final int MOST_WORKERS = 2;

  /** What calls claim if their batches must run one at a time. */
  private static final Set<?> EVERYTHING = Set.of(new Object());

  private final int size;
  private final Duration linger;
  private final Executor executor;
  private final Consumer<List<Call<I, O>>> handler;
  private final Deque<Call<I, O>> waiting = new ArrayDeque<>();
  private final Set<Object> claimed = new HashSet<>();
  private int workers;
  private int running;
  private boolean hurried;

  /** The handler answers every call, or throws what the unanswered ones should throw. */
  public Batcher(int size, Duration linger, Executor threads, Consumer<List<Call<I, O>>> handler) {
    this.size = size;
    this.linger = linger;
    this.executor = new TaskPool(threads);
    this.handler = handler;
  }

  public O call(I input) {
    return call(input, EVERYTHING);
  }

  public O call(I input, Set<?> claims) {
    Call<I, O> call = new Call<>(input, claims, new CompletableFuture<>());
    enqueue(call);
    try {
      // Another thread wakes the callers, so that the next batch need not wait for that.
      return call.answer.whenCompleteAsync((answer, failure) -> {}, executor).get();
    } catch (ExecutionException e) {
      throw Futures.unwrap(e);
    } catch (InterruptedException e) {
      call.answer.cancel(false);
      Thread.currentThread().interrupt();
      throw new CancellationException("interrupted while waiting for MongoDB");
    }
  }

  /** Lets the callers that are waiting now go without waiting for more. */
  public synchronized void hurry() {
    hurried = !waiting.isEmpty();
    notifyAll();
  }

  private synchronized void enqueue(Call<I, O> call) {
    waiting.add(call);
    boolean filled = waiting.size() % size == 0;
    if (workers == 0 || (filled && workers < MOST_WORKERS)) {
      executor.execute(this::work);
      workers++;
    }
    if (filled) {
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

  /**
   * Gives nothing if this worker is to stop. Then none waits, or another will come back for them.
   */
  private synchronized List<Call<I, O>> next() {
    linger();
    List<Call<I, O>> batch = free();
    if (batch.isEmpty() || (running > 0 && (waiting.size() < size || batch.size() * 2 < size))) {
      workers--;
      return List.of();
    }
    // Those that it leaves out were part of a full batch, and have waited for company enough.
    hurried = running > 0 && batch.size() < size;
    running++;
    Set<Call<I, O>> taken = Collections.newSetFromMap(new IdentityHashMap<>());
    taken.addAll(batch);
    waiting.removeIf(taken::contains);
    batch.forEach(call -> claimed.addAll(call.claims));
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

  /**
   * The calls that can run now. None passes an earlier one with the same claim, which could starve.
   */
  private List<Call<I, O>> free() {
    waiting.removeIf(call -> call.answer.isCancelled());
    Set<Object> blocked = new HashSet<>(claimed);
    List<Call<I, O>> free = new ArrayList<>();
    for (Call<I, O> call : waiting) {
      if (call.claims.stream().anyMatch(blocked::contains)) {
        blocked.addAll(call.claims);
      } else {
        free.add(call);
      }
      if (free.size() == size) {
        break;
      }
    }
    return free;
  }

  private synchronized void end(List<Call<I, O>> batch) {
    running--;
    batch.forEach(call -> call.claims.forEach(claimed::remove));
  }
}
