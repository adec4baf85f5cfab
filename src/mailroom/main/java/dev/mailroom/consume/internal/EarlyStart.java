package dev.mailroom.consume.internal;

import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.stream.Stream;

/**
 * A run that starts while the commits of its group's earlier messages are still queued, so that all
 * can share a transaction. The store applies its commit only after theirs. If it ends in any other
 * way than with an acknowledgement, nothing counts, and the message runs again in its normal turn.
 */
final class EarlyStart {
  /** How long a queued commit waits for that of the next message. */
  private static final long MAX_WAIT_MILLIS = 50;

  /** Starts early runs. */
  interface Starter {
    /** Starts the job behind this run's, and returns whether it could. */
    boolean startBehind(Run run, EarlyStart start);
  }

  /** The keys of the marks that must be stored before this run's commit. */
  final List<String> commitsAhead;

  private final CompletableFuture<Boolean> wasSkipped = new CompletableFuture<>();

  private EarlyStart(List<String> commitsAhead) {
    this.commitsAhead = commitsAhead;
  }

  /** Starts the jobs behind a run whose commit is queued, and waits until theirs are queued too. */
  static void startFollowers(Run run, String markKey, Starter starter) {
    List<String> ahead = Stream.concat(run.commitsAhead().stream(), Stream.of(markKey)).toList();
    EarlyStart next;
    do {
      next = new EarlyStart(ahead);
    } while (starter.startBehind(run, next) && next.awaitSkipped());
  }

  /** Ends the wait of the run ahead. After a message that needed no commit, it starts the next. */
  void handOn(boolean skipped) {
    wasSkipped.complete(skipped);
  }

  private boolean awaitSkipped() {
    try {
      return wasSkipped.get(MAX_WAIT_MILLIS, TimeUnit.MILLISECONDS);
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      return false;
    } catch (ExecutionException | TimeoutException commitGoesWithoutIt) {
      return false;
    }
  }
}
