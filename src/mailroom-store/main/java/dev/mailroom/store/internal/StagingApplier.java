package dev.mailroom.store.internal;

import dev.mailroom.Message;
import dev.mailroom.Outage;
import dev.mailroom.internal.RunAgain;
import dev.mailroom.outbox.internal.StoreOutbox;
import dev.mailroom.spi.Attempt;
import dev.mailroom.store.InboxIterator;
import dev.mailroom.store.Remove;
import dev.mailroom.store.internal.commit.DocumentAccess;
import dev.mailroom.store.internal.commit.HotDocuments;
import dev.mailroom.store.spi.Commit;
import dev.mailroom.store.spi.InboxStore;
import dev.mailroom.store.spi.InboxStore.Outcome;
import dev.mailroom.store.spi.Mark;
import dev.mailroom.store.spi.Publication;
import dev.mailroom.store.spi.Target;
import java.time.Duration;
import java.util.List;

/** Runs an {@link InboxIterator}, and then has the store commit the changes that it staged. */
public final class StagingApplier implements Applier {
  private final InboxStore store;
  private final InboxIterator iterator;
  private final BsonMappers mappers;

  private final HotDocuments hotDocuments;

  public StagingApplier(InboxStore store, InboxIterator iterator) {
    // The inboxes of a store that queues commits share its queue, and so its hot documents.
    this.hotDocuments = store.unwrap(HotDocuments.class).orElseGet(HotDocuments::new);
    this.store = store;
    this.iterator = iterator;
    this.mappers = new BsonMappers(store);
  }

  @Override
  public boolean wants(Message message) {
    return iterator.wants(message);
  }

  @Override
  public List<Target> targets() {
    return iterator.targets();
  }

  @Override
  public boolean isSelfContained() {
    return iterator.isSelfContained();
  }

  @Override
  public boolean apply(Message message, Mark mark, InboxOptions options) throws Exception {
    try (DocumentAccess access = new DocumentAccess(store, hotDocuments)) {
      for (int conflicts = 1; ; conflicts++) {
        Outcome outcome;
        if (iterator.isPure() && message.receiveCount() <= 1) {
          outcome = runThenCheckMark(message, mark, options, access);
        } else {
          outcome = isMarked(message, mark) ? Outcome.REPEAT : run(message, mark, options, access);
        }
        if (outcome != Outcome.CONFLICT) {
          return outcome.isApplied();
        }
        if (!message.attempt().commitsAhead().isEmpty()) {
          // An earlier message of its group may not have committed, and then this one must wait.
          throw new RunAgain(Duration.ZERO);
        }
        int count = conflicts;
        message
            .attempt()
            .offTheClock(
                () -> {
                  ConflictQueue.SHARED.backOff(mark, count);
                  return true;
                });
      }
    }
  }

  /**
   * Saves a read by checking the mark only if the iterator fails. A repeat must not count as a
   * failure, and it could fail under a route that has changed since the message was applied.
   */
  private Outcome runThenCheckMark(
      Message message, Mark mark, InboxOptions options, DocumentAccess access) throws Exception {
    try {
      return run(message, mark, options, access);
    } catch (Outage | InterruptedException notTheMessage) {
      throw notTheMessage;
    } catch (Exception failure) {
      if (!Applier.wasCutShort(message.attempt()) && isMarked(message, mark)) {
        return Outcome.REPEAT;
      }
      throw failure;
    }
  }

  private boolean isMarked(Message message, Mark mark) {
    return message.attempt().offTheClock(() -> store.isMarked(mark));
  }

  private Outcome run(Message message, Mark mark, InboxOptions options, DocumentAccess access)
      throws Exception {
    Attempt attempt = message.attempt();
    options.check().accept(message);
    StagedChanges changes =
        new StagedChanges(store, access, options, message, () -> mappers.of(message));
    try {
      iterator.handle(message, changes);
    } catch (Exception failure) {
      // The iterator may have failed only because it saw a state that never existed.
      Commit dropped = changes.close(mark, null);
      if (Applier.wasCutShort(attempt)
          || attempt.offTheClock(() -> access.wereConsistent(dropped.reads()))) {
        throw failure;
      }
      access.conflicted(dropped);
      return Outcome.CONFLICT;
    }
    Commit commit = changes.close(mark, options.removal(message, Remove.ALL));
    if (attempt.isAbandoned() || Thread.interrupted()) {
      throw new InterruptedException("the iterator was interrupted, so its changes may be partial");
    }
    long start = System.nanoTime();
    Outcome outcome =
        attempt.offTheClock(() -> access.commit(commit, () -> attempt.commitQueued(mark::key)));
    attempt.waitedForCommit(
        Duration.ofNanos(System.nanoTime() - start), outcome == Outcome.CONFLICT);
    if (outcome == Outcome.LATE) {
      attempt.lostToNewer();
    }
    if (outcome.isApplied()) {
      StoreOutbox.of(store).committed(Publication.records(commit.publications()), attempt);
    }
    return outcome;
  }
}
