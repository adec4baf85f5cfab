package dev.mailroom.store.internal.commit;

import dev.mailroom.Outage;
import dev.mailroom.outbox.spi.Numbering;
import dev.mailroom.store.internal.commit.Batcher.Call;
import dev.mailroom.store.spi.Commit;
import dev.mailroom.store.spi.DocKey;
import dev.mailroom.store.spi.InboxStore.Outcome;
import dev.mailroom.store.spi.Publication;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import java.util.function.Function;

/**
 * Commits a batch of messages in one transaction. If the batch is refused or keeps conflicting, it
 * is halved until the message that causes this is alone.
 */
public record GroupCommit(Committer committer) implements Consumer<List<Call<Commit, Outcome>>> {
  private static final int TRIES = 5;

  /** Limits the halving after conflicts, which gains little when most of a batch conflicts. */
  private static final long SEARCH_NANOS = TimeUnit.SECONDS.toNanos(2);

  /** The store's part of the work. */
  public interface Committer {
    /** Applies the commits in order, in one transaction. Returns empty if every try conflicted. */
    Optional<List<Outcome>> transact(List<Commit> commits, int tries);

    /** Returns whether one message may have caused this outage. */
    boolean isUnexplained(Outage outage);
  }

  /**
   * Returns the claims of a commit, which name what it usually conflicts over.
   *
   * @param place returns the claim for a document
   */
  public static Set<Object> claimsOf(Commit commit, Function<DocKey, ?> place) {
    Set<Object> claims = new HashSet<>(commit.after());
    claims.add(commit.mark().key());
    commit.keys().forEach(key -> claims.add(place.apply(key)));
    claims.addAll(Publication.timers(commit.publications()).keySet());
    claims.addAll(Numbering.countedLanes(Publication.records(commit.publications())));
    return claims;
  }

  @Override
  public void accept(List<Call<Commit, Outcome>> calls) {
    commit(calls, TRIES, System.nanoTime() + SEARCH_NANOS);
  }

  private void commit(List<Call<Commit, Outcome>> calls, int tries, long searchUntil) {
    Optional<List<Outcome>> outcomes = Optional.empty();
    boolean refused = false;
    try {
      outcomes = committer.transact(Call.inputs(calls), tries);
    } catch (RuntimeException refusal) {
      if (refusal instanceof Outage outage && !committer.isUnexplained(outage)) {
        throw outage;
      }
      if (calls.size() == 1) {
        calls.get(0).answer().completeExceptionally(refusal);
        return;
      }
      refused = true;
    }
    if (outcomes.isPresent()) {
      for (int i = 0; i < calls.size(); i++) {
        calls.get(i).answer().complete(outcomes.get().get(i));
      }
    } else if (calls.size() == 1 || (!refused && System.nanoTime() - searchUntil > 0)) {
      calls.forEach(call -> call.answer().complete(Outcome.CONFLICT));
    } else {
      commit(calls.subList(0, calls.size() / 2), 1, searchUntil);
      commit(calls.subList(calls.size() / 2, calls.size()), 1, searchUntil);
    }
  }
}
