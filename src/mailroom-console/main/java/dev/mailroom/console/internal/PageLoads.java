package dev.mailroom.console.internal;

import dev.mailroom.Outage;
import dev.mailroom.console.internal.http.HttpError;
import dev.mailroom.console.internal.http.Request;
import dev.mailroom.console.internal.pages.Errors;
import dev.mailroom.console.internal.pages.Liveness;
import dev.mailroom.console.internal.pages.View;
import dev.mailroom.console.internal.pages.Waits;
import dev.mailroom.internal.Daemons;
import dev.mailroom.internal.SteadyClock;
import dev.mailroom.operations.internal.Progress;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Executor;
import java.util.function.Function;

/**
 * Loads pages in the background, so that a long search or a silent server holds up no request. A
 * page that is not ready in time shows its progress instead, and asks again. Its load stops when
 * nobody asks any more.
 */
final class PageLoads implements AutoCloseable {
  private static final long ABANDONED_MILLIS = 15_000;

  private final Executor executor = Daemons.named("console-page");
  private final Map<Address, Load> loads = new ConcurrentHashMap<>();
  private final long maxWaitMillis;
  private volatile boolean closed;

  private record Address(String path, Map<String, String> parameters) {}

  private final class Load {
    volatile long askedAt = SteadyClock.INSTANCE.millis();
    final Progress progress = new Progress(unused -> stopIfAbandoned());
    final CompletableFuture<View> view;

    Load(Function<Progress, View> page) {
      view =
          CompletableFuture.supplyAsync(
              () -> page.apply(progress).withGaps(progress.gaps()), executor);
    }

    boolean isAbandoned() {
      return closed || SteadyClock.INSTANCE.millis() - askedAt > ABANDONED_MILLIS;
    }

    private void stopIfAbandoned() {
      if (isAbandoned()) {
        // Stopping it in the usual way would leave a partial result that looks complete.
        throw new HttpError(503, "The page was left while it loaded. Open it again.");
      }
    }
  }

  /** Takes how long a request waits for its page before it gets the progress instead. */
  PageLoads(long maxWaitMillis) {
    this.maxWaitMillis = maxWaitMillis;
  }

  View load(Request request, Function<Progress, View> page) {
    loads.values().removeIf(Load::isAbandoned);
    Address address = new Address(request.path(), request.parameters());
    Load load = loads.computeIfAbsent(address, unused -> new Load(page));
    load.askedAt = SteadyClock.INSTANCE.millis();
    if (!Waits.isDoneWithin(load.view, maxWaitMillis)) {
      Map<String, Long> model = Map.of("examined", load.progress.examined());
      return new View("loading", "Still looking", model).withStatus(202).with(Liveness.ALWAYS);
    }
    loads.remove(address, load);
    return load.view.exceptionally(error -> pageOf(Errors.causeOf(error))).join();
  }

  /** The page of an outage asks again, so that a page that was left open comes back. */
  private static View pageOf(Throwable error) {
    return Errors.page(error)
        .with(error instanceof Outage ? Liveness.WHILE_VISIBLE : Liveness.NEVER);
  }

  /** Drops the pages that have begun to load, which an action is about to make out of date. */
  void forget() {
    loads.clear();
  }

  @Override
  public void close() {
    closed = true;
  }
}
