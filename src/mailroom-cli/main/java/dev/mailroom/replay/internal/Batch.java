package dev.mailroom.replay.internal;

import dev.mailroom.internal.Daemons;
import dev.mailroom.internal.Futures;
import dev.mailroom.internal.TaskPool;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.Executor;
import java.util.function.Consumer;
import java.util.function.Supplier;

/**
 * Runs a step on many items at once, so that their requests share round trips and transactions, and
 * hands the results over in order, on the caller's thread. It holds a bounded amount of data.
 */
final class Batch<T> {
  private static final Executor THREADS = new TaskPool(Daemons.named("replay"));
  private static final int MAX_ITEMS = 256;
  private static final long MAX_BYTES = 8 * 1024 * 1024;

  private final int size;
  private final Consumer<T> results;
  private final List<Supplier<T>> steps = new ArrayList<>();
  private long bytes;

  Batch(int concurrency, Consumer<T> results) {
    this.size = Math.min(concurrency, MAX_ITEMS);
    this.results = results;
  }

  void add(long heapBytes, Supplier<T> step) {
    steps.add(step);
    bytes += heapBytes;
    if (steps.size() >= size || bytes >= MAX_BYTES) {
      flush();
    }
  }

  void flush() {
    List<CompletableFuture<T>> running =
        steps.stream().map(step -> CompletableFuture.supplyAsync(step, THREADS)).toList();
    steps.clear();
    bytes = 0;
    try {
      CompletableFuture.allOf(running.toArray(CompletableFuture[]::new)).join();
    } catch (CompletionException e) {
      throw Futures.unwrap(e);
    }
    running.forEach(result -> results.accept(result.join()));
  }
}
