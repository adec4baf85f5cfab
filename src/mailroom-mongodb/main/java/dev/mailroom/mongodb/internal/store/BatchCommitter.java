package dev.mailroom.mongodb.internal.store;

import com.mongodb.MongoException;
import dev.mailroom.Outage;
import dev.mailroom.internal.Backoff;
import dev.mailroom.mongodb.internal.MongoErrors;
import dev.mailroom.outbox.internal.StoreOutbox;
import dev.mailroom.store.internal.commit.GroupCommit;
import dev.mailroom.store.spi.Commit;
import dev.mailroom.store.spi.InboxStore.Outcome;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.IntStream;

/**
 * Runs the transaction of a batch, and retries it after a conflict. A commit with an unknown result
 * counts as an outage. When its messages run again, their marks show whether it succeeded.
 */
public final class BatchCommitter implements GroupCommit.Committer {
  /** After this many transactions in a row that found only new keys, the next skips those reads. */
  private static final int STREAK = 4;

  private static final Backoff BACKOFF = new Backoff(4, 100);

  private final StoreOutbox outbox;
  private final MongoSchema schema;
  private final TimeoutClassifier timeouts;
  private final AtomicInteger newInARow = new AtomicInteger();

  private final CommitLine line;

  public BatchCommitter(MongoSchema schema, StoreOutbox outbox) {
    this.schema = schema;
    this.outbox = outbox;
    this.timeouts = new TimeoutClassifier(schema);
    this.line = new CommitLine(schema.leases);
  }

  @Override
  public Optional<List<Outcome>> transact(List<Commit> commits, int tries) {
    try (CommitLine.Turn turn = line.turnFor(commits)) {
      return timeouts.run("the commit", () -> transactUnlessLocked(commits, tries, turn));
    }
  }

  @Override
  public boolean isUnexplained(Outage outage) {
    return MongoErrors.isUnexplained(outage);
  }

  private Optional<List<Outcome>> transactUnlessLocked(
      List<Commit> commits, int tries, CommitLine.Turn turn) {
    boolean hadDuplicate = false;
    for (int conflicts = 0; ; ) {
      // A retry reads everything, so that a repeat is never mistaken for a refused message.
      boolean mustRead = hadDuplicate || conflicts > 0 || tries == 1 || commits.size() == 1;
      IdReader reader = new IdReader(!mustRead && newInARow.get() == STREAK);
      try {
        turn.await();
        List<Outcome> outcomes =
            schema.connection.transact(
                session -> new BatchTransaction(schema, outbox, session, reader).run(commits));
        newInARow.updateAndGet(count -> reader.foundAny() ? 0 : Math.min(STREAK, count + 1));
        if (IntStream.range(0, commits.size())
            .anyMatch(
                i -> outcomes.get(i) == Outcome.CONFLICT && !commits.get(i).reads().isEmpty())) {
          turn.keepForReruns();
        }
        return Optional.of(outcomes);
      } catch (MongoException e) {
        // A duplicate key may be a race with an insert that the next snapshot will show.
        if (MongoErrors.code(e) == MongoErrors.DUPLICATE_KEY && !hadDuplicate) {
          hadDuplicate = true;
        } else if (!MongoErrors.isConflict(e)) {
          throw MongoErrors.translate(e);
        } else {
          line.noteContention();
          if (++conflicts == tries) {
            return Optional.empty();
          }
          BACKOFF.sleepAfter(conflicts);
        }
      }
    }
  }
}
