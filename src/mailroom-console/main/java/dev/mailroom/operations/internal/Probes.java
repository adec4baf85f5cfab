package dev.mailroom.operations.internal;

import dev.mailroom.Outage;
import dev.mailroom.internal.Daemons;
import dev.mailroom.internal.Futures;
import dev.mailroom.internal.Text;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.Executor;
import java.util.function.Supplier;

/** Queries servers in parallel, so that all the queries take no longer than the slowest one. */
public final class Probes {
  private static final Executor EXECUTOR = Daemons.named("probe");

  private final Set<String> errors = new LinkedHashSet<>();

  /** Starts a query. Its supplier waits, and is empty after an outage. Use it on one thread. */
  public <T> Supplier<Optional<T>> start(Supplier<T> query) {
    CompletableFuture<T> answer = CompletableFuture.supplyAsync(query, EXECUTOR);
    return () -> {
      try {
        return Optional.of(answer.join());
      } catch (CompletionException e) {
        if (!(e.getCause() instanceof Outage outage)) {
          throw Futures.unwrap(e);
        }
        errors.add(Text.firstLine(outage));
        return Optional.empty();
      }
    };
  }

  /** Returns a line for each distinct outage among the queries that were awaited. */
  public List<String> errors() {
    return List.copyOf(errors);
  }
}
