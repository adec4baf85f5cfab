package dev.mailroom.outbox.internal;

import dev.mailroom.internal.Daemons;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Executor;
import java.util.function.Consumer;

/**
 * Repeats a topic's look-up on another thread. A look-up inside a transaction must not be cached,
 * because the transaction may roll back.
 */
final class CacheFiller {
  private final Set<String> running = ConcurrentHashMap.newKeySet();
  private final Executor executor = Daemons.named("names");

  void fill(String topic, Consumer<String> lookUp) {
    if (running.add(topic)) {
      CompletableFuture<Void> done =
          CompletableFuture.runAsync(() -> lookUp.accept(topic), executor);
      // If that fails, the next transaction looks the name up itself and reports the error.
      var unused = done.whenComplete((nothing, error) -> running.remove(topic));
    }
  }
}
