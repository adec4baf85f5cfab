package dev.mailroom.cli.internal;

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

/** Questions to servers, asked side by side so that all of them take no longer than the slowest. */
final class Probes {
  private final Executor executor = Daemons.named("probe");
  private final Set<String> errors = new LinkedHashSet<>();

  /** The result waits for the answer, and is empty after an outage. Call it on one thread. */
  <T> Supplier<Optional<T>> start(Supplier<T> question) {
    CompletableFuture<T> answer = CompletableFuture.supplyAsync(question, executor);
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

  /** One line for each distinct outage among the answers that were waited for. */
  List<String> errors() {
    return List.copyOf(errors);
  }
}
