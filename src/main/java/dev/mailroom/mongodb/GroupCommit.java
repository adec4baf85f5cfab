package dev.mailroom.mongodb;

import com.mongodb.ClientSessionOptions;
import com.mongodb.MongoException;
import com.mongodb.ReadConcern;
import com.mongodb.ReadPreference;
import com.mongodb.TransactionOptions;
import com.mongodb.WriteConcern;
import com.mongodb.client.ClientSession;
import com.mongodb.client.MongoClient;
import dev.mailroom.Backoff;
import dev.mailroom.Outage;
import dev.mailroom.mongodb.Batcher.Call;
import dev.mailroom.store.Commit;
import dev.mailroom.store.Store.Outcome;
import java.time.Duration;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;

/**
 * Commits a batch of messages in one transaction, and halves a batch that is refused until the bad
 * message stands alone. A commit whose result is unknown counts as an outage: when the messages run
 * again, their marks tell.
 */
final class GroupCommit {
  private static final int TRIES = 5;
  private static final Backoff BACKOFF = new Backoff(4, 100);

  private final MongoClient client;
  private final Layout layout;
  private final ClientSessionOptions sessionOptions;

  GroupCommit(MongoClient client, Layout layout, Duration timeout) {
    this.client = client;
    this.layout = layout;
    this.sessionOptions =
        ClientSessionOptions.builder()
            .defaultTimeout(timeout.toMillis(), TimeUnit.MILLISECONDS)
            .defaultTransactionOptions(
                TransactionOptions.builder()
                    .readPreference(ReadPreference.primary())
                    .readConcern(ReadConcern.SNAPSHOT)
                    .writeConcern(WriteConcern.MAJORITY)
                    .build())
            .build();
  }

  void commit(List<Call<Commit, Outcome>> calls) {
    try {
      List<Outcome> outcomes = commitOrConflict(calls.stream().map(Call::input).toList());
      for (int i = 0; i < calls.size(); i++) {
        calls.get(i).answer().complete(outcomes.get(i));
      }
    } catch (Outage outage) {
      throw outage;
    } catch (RuntimeException refusal) {
      if (calls.size() == 1) {
        calls.get(0).answer().completeExceptionally(refusal);
      } else {
        commit(calls.subList(0, calls.size() / 2));
        commit(calls.subList(calls.size() / 2, calls.size()));
      }
    }
  }

  /**
   * After a few write conflicts all go back to their callers. They return at different times, so
   * one whose document stays locked does not keep the same company.
   */
  private List<Outcome> commitOrConflict(List<Commit> commits) {
    boolean hadDuplicate = false;
    for (int tries = 1; tries <= TRIES; tries++) {
      try {
        return transact(commits);
      } catch (MongoException e) {
        // A duplicate key may be a race with an insert that the next snapshot will show.
        if (MongoErrors.code(e) == MongoErrors.DUPLICATE_KEY && !hadDuplicate) {
          hadDuplicate = true;
        } else if (MongoErrors.isConflict(e)) {
          LockSupport.parkNanos(TimeUnit.MILLISECONDS.toNanos(BACKOFF.millisAfter(tries)));
        } else {
          throw MongoErrors.translate(e);
        }
      }
    }
    return Collections.nCopies(commits.size(), Outcome.CONFLICT);
  }

  /** Closing the session aborts what was not committed. */
  private List<Outcome> transact(List<Commit> commits) {
    try (ClientSession session = client.startSession(sessionOptions)) {
      session.startTransaction();
      List<Outcome> outcomes = new Transaction(layout, session).run(commits);
      // Also when nothing was written: it proves that the marks that were found are durable.
      session.commitTransaction();
      return outcomes;
    }
  }
}
