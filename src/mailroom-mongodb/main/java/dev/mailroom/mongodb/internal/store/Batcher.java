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
 * Combines concurrent calls into one request. A batch runs on its own thread, so interrupting one
 * caller cannot fail the others. When a full batch is waiting, its calls may start beside the
 * running batch if they share no claim with it.
 */
public final class Batcher<I, O> {
  /** One caller's input, the keys that it needs exclusively, and the future for its answer. */
  public record Call<I, O>(I input, Set<?> claims, CompletableFuture<O> answer) {
    public static <I, O> List<I> inputs(List<Call<I, O>> calls) {
      return calls.stream().map(Call::input).toList();
    }
  }

  private static final int MAX_WORKERS = 2;

  /** The claim of calls whose batches must run one at a time. */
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

  /** The handler must answer every call. If it throws, the unanswered calls throw the same. */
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

  /** Sends the calls that are waiting now, without lingering for a full batch. */
  public synchronized void hurry() {
    hurried = !waiting.isEmpty();
    notifyAll();
  }

  private synchronized void enqueue(Call<I, O> call) {
    waiting.add(call);
    boolean filled = waiting.size() % size == 0;
    if (workers == 0 || (filled && workers < MAX_WORKERS)) {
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

  /** Returns an empty list to stop this worker, if no call waits or another worker will take it. */
  private synchronized List<Call<I, O>> next() {
    linger();
    List<Call<I, O>> batch = runnable();
    if (batch.isEmpty() || (running > 0 && (waiting.size() < size || batch.size() * 2 < size))) {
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
    List<Call<I, O>> runnable = new ArrayList<>();
    for (Call<I, O> call : waiting) {
      if (call.claims.stream().anyMatch(blocked::contains)) {
        blocked.addAll(call.claims);
      } else {
        runnable.add(call);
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
