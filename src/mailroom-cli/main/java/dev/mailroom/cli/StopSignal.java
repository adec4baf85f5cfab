package dev.mailroom.cli;

import dev.mailroom.internal.Exits;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;

/** Turns SIGTERM and Ctrl-C into a request to stop, and delays the exit until workers stop. */
final class StopSignal implements AutoCloseable {
  final CountDownLatch received = new CountDownLatch(1);
  private final CompletableFuture<Void> stopped = new CompletableFuture<>();

  StopSignal() {
    Runtime.getRuntime().addShutdownHook(new Thread(this::onShutdown, "mailroom-stop"));
  }

  private void onShutdown() {
    if (!stopped.isDone()) {
      boolean bySignal = Exits.callers().isEmpty();
      received.countDown();
      stopped.join();
      if (bySignal) {
        // An orderly stop is a success; the JVM's own status would be 143.
        Runtime.getRuntime().halt(0);
      }
    }
  }

  @Override
  public void close() {
    stopped.complete(null);
  }
}
