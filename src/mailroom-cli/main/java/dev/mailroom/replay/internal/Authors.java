package dev.mailroom.replay.internal;

import dev.mailroom.replay.internal.Effect.Trait;
import dev.mailroom.replay.internal.HistoryIndex.Role;
import dev.mailroom.spi.History.Estimate;
import dev.mailroom.store.internal.merge.SendOrder;
import dev.mailroom.store.internal.merge.Version;
import java.time.Instant;
import java.util.HashMap;
import java.util.Map;

/** Finds out which events the versions in one stored document came from. */
final class Authors {
  /** Where a stored version came from. */
  enum Author {
    REPLAYED,
    /** An event that the replay leaves alone, or code that had read the document. */
    LEFT,
    /** Either a replayed event or another with nearly the same position. */
    DOUBTFUL,
    UNKNOWN
  }

  private final HistoryIndex index;
  private final TargetRules rules;
  private final Timeline timeline;
  private final Map<Version, Author> found = new HashMap<>();

  Authors(HistoryIndex index, TargetRules rules, Timeline timeline) {
    this.index = index;
    this.rules = rules;
    this.timeline = timeline;
  }

  Author of(Version version) {
    return found.computeIfAbsent(version, this::find);
  }

  private Author find(Version version) {
    SendOrder sent = version.sent();
    Effect owner = timeline.ownerOf(version);
    boolean isLeft = index.has(Role.LEFT, sent);
    if (index.has(Role.REPLAYED, sent)) {
      // The records of one outbox commit can share a version, which then has no tie.
      return owner == null && (isLeft || sent.tie().isEmpty()) ? Author.DOUBTFUL : Author.REPLAYED;
    }
    if (isLeft || (owner != null && !owner.is(Trait.SELECTED))) {
      return Author.LEFT;
    }
    if (owner != null) {
      Estimate estimate = owner.estimate();
      return estimate != null && index.hasUnknownEffectsAfter(estimate, owner.event())
          ? Author.DOUBTFUL
          : Author.REPLAYED;
    }
    if (index.mayHave(Role.REPLAYED, sent)) {
      return Author.DOUBTFUL;
    }
    return index.mayHave(Role.LEFT, sent) ? Author.LEFT : Author.UNKNOWN;
  }

  /** Returns whether one of the versions that were looked up came from a replayed event. */
  boolean hasFoundReplayed() {
    return found.containsValue(Author.REPLAYED);
  }

  /** Returns whether another channel gave the version to a known change, or in a scan. */
  boolean isAnotherChannels(Version last) {
    return rules.sharesSource()
        && Positions.clusterTime(last.sent()).stream()
            .anyMatch(time -> index.hasEventAt(time) || Positions.isFromScan(last));
  }

  /**
   * Returns whether a version from another channel of the same collection may be of this event, or
   * of an older one. Two channels give a change the same cluster time, but a scan gives its own.
   */
  boolean mayBeSameEvent(Version last, Effect winner) {
    long theirs = Positions.clusterTime(last.sent()).orElse(0);
    long own = Positions.clusterTime(winner.version().sent()).orElse(0);
    Instant time = Positions.timeOf(last).orElse(Instant.MIN);
    if (theirs == 0
        || own == 0
        || winner.version().differsInValueFrom(last)
        || !rules.sharesSource()
        || !time.isBefore(rules.startedAt())) {
      return false;
    }
    boolean isFromObjectId =
        Positions.isWholeSecond(time)
            && Positions.timeOf(winner.version()).filter(time::isAfter).isPresent();
    return !isFromObjectId && (theirs <= own || !index.hasEventAt(theirs));
  }
}
