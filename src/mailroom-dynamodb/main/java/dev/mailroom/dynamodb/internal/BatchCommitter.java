package dev.mailroom.dynamodb.internal;

import dev.mailroom.Outage;
import dev.mailroom.internal.Backoff;
import dev.mailroom.store.internal.commit.GroupCommit;
import dev.mailroom.store.spi.Commit;
import dev.mailroom.store.spi.InboxStore.Outcome;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.IntStream;
import software.amazon.awssdk.core.exception.SdkException;
import software.amazon.awssdk.services.dynamodb.model.TransactionCanceledException;

/** Runs the transaction of a batch, and plans it again after a race, a repeat or throttling. */
public record BatchCommitter(CommitPlanner planner) implements GroupCommit.Committer {
  private static final Backoff BACKOFF = new Backoff(20, 500);

  /** Throttling counts as an outage after this many tries. */
  private static final int MAX_THROTTLED = 6;

  @Override
  public Optional<List<Outcome>> transact(List<Commit> commits, int tries) {
    try {
      return transactUnlessLocked(commits, tries);
    } catch (SdkException e) {
      throw DynamoErrors.translate(planner.table().name, e);
    }
  }

  @Override
  public boolean isUnexplained(Outage outage) {
    return outage.getCause() instanceof SdkException error && DynamoErrors.isInvalid(error);
  }

  private Optional<List<Outcome>> transactUnlessLocked(List<Commit> commits, int tries) {
    Set<String> storedMarks = Commit.awaitedBy(commits);
    storedMarks.removeIf(key -> !planner.isMarked(key));
    for (int races = 0, throttled = 0; ; ) {
      CommitPlanner.Plan plan = planner.plan(commits, storedMarks);
      try {
        if (!plan.actions().isEmpty()) {
          planner.table().transact(plan.actions());
        }
        return Optional.of(plan.outcomes());
      } catch (TransactionCanceledException e) {
        List<String> reasons = DynamoErrors.reasons(e);
        if (storedMarks.addAll(repeatsIn(plan, reasons))) {
          continue;
        }
        if (DynamoErrors.isRace(reasons)) {
          races++;
        } else if (!DynamoErrors.isThrottling(reasons) || ++throttled == MAX_THROTTLED) {
          throw e;
        }
        commits.stream()
            .filter(commit -> plan.marks().contains(commit.mark().key()))
            .forEach(commit -> planner.checkIdsAreFree(commit.publications()));
        if (races == tries) {
          return Optional.empty();
        }
        BACKOFF.sleepAfter(races + throttled);
      }
    }
  }

  /** Returns the keys of the marks that were stored already. */
  private static List<String> repeatsIn(CommitPlanner.Plan plan, List<String> reasons) {
    return IntStream.range(0, Math.min(plan.marks().size(), reasons.size()))
        .filter(i -> reasons.get(i).equals(DynamoErrors.CONDITION_FAILED))
        .mapToObj(plan.marks()::get)
        .toList();
  }
}
