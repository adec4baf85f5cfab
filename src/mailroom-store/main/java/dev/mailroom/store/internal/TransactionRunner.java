package dev.mailroom.store.internal;

import dev.mailroom.Outage;
import dev.mailroom.internal.CurrentAttempt;
import dev.mailroom.outbox.internal.StoreOutbox;
import dev.mailroom.spi.Attempt;
import dev.mailroom.store.Store;
import dev.mailroom.store.Transaction;
import dev.mailroom.store.TransactionalStore;
import dev.mailroom.store.TransactionalStore.Action;
import dev.mailroom.store.TransactionalStore.Query;
import dev.mailroom.store.internal.StripedLock.Turn;
import dev.mailroom.store.spi.Conflict;
import dev.mailroom.store.spi.Mark;
import dev.mailroom.store.spi.OpenTransaction;
import dev.mailroom.store.spi.Publication;
import dev.mailroom.store.spi.Removal;
import dev.mailroom.store.spi.TransactionStarter;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CancellationException;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Runs the user's code in a store's transaction, and runs it again after each conflict. */
public final class TransactionRunner<T extends Transaction> {
  /** How long a transaction without a message is retried, as no loop watches over it. */
  private static final Duration PATIENCE = Duration.ofMinutes(2);

  // These bound the runs after conflicts that may be the fault of the user's code.
  private static final int MAX_WITH_ONE_SYMPTOM = 3;
  private static final int MAX_SUSPECTED = 25;

  private static final ThreadLocal<Transaction> CURRENT = new ThreadLocal<>();

  private final Store store;
  private final TransactionStarter<T> starter;
  private final Attempt attempt;
  private final @Nullable Mark mark;
  private final @Nullable Removal removal;
  private final Supplier<StagedPublications> outbox;
  private final List<String> symptoms = new ArrayList<>();

  /** Prepares a transaction that belongs to no message. */
  public TransactionRunner(TransactionalStore<T> store) {
    this(
        store,
        store,
        CurrentAttempt.get(),
        null,
        null,
        () -> new StagedPublications(StoreOutbox.of(store)));
  }

  TransactionRunner(
      Store store,
      TransactionStarter<T> starter,
      Attempt attempt,
      @Nullable Mark mark,
      @Nullable Removal removal,
      Supplier<StagedPublications> outbox) {
    this.store = store;
    this.starter = starter;
    this.attempt = attempt;
    this.mark = mark;
    this.removal = removal;
    this.outbox = outbox;
  }

  /** Returns the innermost transaction whose code this thread is running. */
  public static Optional<Transaction> current() {
    return Optional.ofNullable(CURRENT.get());
  }

  /** Returns the result of the run that committed. */
  @SuppressWarnings("unchecked") // The only checked exceptions left are those of the user's code.
  public <R extends @Nullable Object, E extends Exception> R transact(Query<? super T, R, E> query)
      throws E {
    List<R> results = new ArrayList<>();
    try {
      run(tx -> results.add(query.run(tx)));
    } catch (Exception e) {
      throw (E) e;
    }
    return results.get(results.size() - 1);
  }

  /** Returns false if the mark exists, so that nothing was stored. */
  boolean run(Action<T, Exception> action) throws Exception {
    long start = System.nanoTime();
    Turn turn = Turn.NONE;
    for (int conflicts = 1; ; conflicts++) {
      Conflict conflict;
      try {
        return runOnce(action);
      } catch (Conflict e) {
        conflict = e;
      } finally {
        turn.close();
      }
      if (isOwnFault(conflict) || Applier.wasCutShort(attempt)) {
        throw conflict.failure();
      }
      if (mark == null && System.nanoTime() - start > PATIENCE.toNanos()) {
        throw new Outage(
            "a transaction has conflicted with others for two minutes", conflict.failure());
      }
      if (mark != null) {
        attempt.waitedForCommit(Duration.ZERO, true);
      }
      int count = conflicts;
      // Where the store cannot say what was contested, all that keep losing take turns.
      Object contested =
          conflict.contested().map(Object.class::cast).orElse(count > 1 ? store : null);
      turn = attempt.offTheClock(() -> ConflictQueue.SHARED.await(mark, contested, count));
    }
  }

  private boolean isOwnFault(Conflict conflict) {
    String symptom = conflict.symptom().orElse(null);
    if (symptom == null) {
      return false;
    }
    symptoms.add(symptom);
    return symptoms.size() == MAX_SUSPECTED
        || Collections.frequency(symptoms, symptom) == MAX_WITH_ONE_SYMPTOM;
  }

  private boolean runOnce(Action<T, Exception> action) throws Exception {
    StagedPublications staged = outbox.get();
    Optional<OpenTransaction<T>> begun = attempt.offTheClock(() -> starter.begin(mark, staged));
    if (begun.isEmpty()) {
      return false;
    }
    try (OpenTransaction<T> transaction = begun.get()) {
      attempt.whenAbandoned(transaction::abort);
      List<Publication> publications;
      T tx = transaction.forUser();
      Transaction outer = CURRENT.get();
      try {
        try {
          CURRENT.set(tx);
          action.run(tx);
        } finally {
          CURRENT.set(outer);
          publications = staged.close();
        }
      } catch (Exception thrown) {
        throw transaction.translate(thrown).map(Exception.class::cast).orElse(thrown);
      }
      if (Applier.wasCutShort(attempt)) {
        throw new CancellationException("the code was interrupted, so its writes may be partial");
      }
      return commit(transaction, publications);
    }
  }

  private boolean commit(OpenTransaction<T> transaction, List<Publication> publications) {
    long start = System.nanoTime();
    boolean committed = attempt.offTheClock(() -> transaction.commit(publications, removal));
    attempt.waitedForCommit(Duration.ofNanos(System.nanoTime() - start), false);
    if (committed) {
      StoreOutbox.of(store).committed(Publication.records(publications), attempt);
    }
    return committed;
  }
}
