package dev.mailroom.replay.internal;

import static java.util.stream.Collectors.joining;

import dev.mailroom.config.internal.SharedTargets.Writer;
import dev.mailroom.replay.internal.ReplayOptions.Unwritten;
import dev.mailroom.store.internal.merge.SendOrder;
import dev.mailroom.store.internal.merge.Version;
import java.time.Instant;
import java.util.List;

/**
 * What a replay may conclude about the stored versions of one target.
 *
 * @param others who else may write the target
 * @param startedAt when the replay began to read the history
 */
record TargetRules(ReplayOptions options, List<Writer> others, Instant startedAt) {
  /** Returns whether to take back what an event no longer writes. */
  boolean removesUnwritten() {
    return options.unwritten() == null ? others.isEmpty() : options.unwritten() == Unwritten.REMOVE;
  }

  String otherNames() {
    return others.stream().map(Writer::name).distinct().collect(joining(" or "));
  }

  /** Returns whether another collection or stream gives versions that look like this one's. */
  boolean hasLookalikes() {
    return others.stream()
        .anyMatch(writer -> writer.isCertain() && writer.hasHistory() && !writer.sharesSource());
  }

  boolean sharesSource() {
    return others.stream().anyMatch(Writer::sharesSource);
  }

  /** Returns whether the event with this version should have been among those to replay. */
  boolean expectsEventOf(Version stored) {
    SendOrder sent = stored.sent();
    boolean isFromAnotherProgram = sent.time().isEmpty() && sent.tie().isEmpty();
    Instant time = Positions.timeOf(stored).orElse(options.since());
    return !isFromAnotherProgram
        && !time.isBefore(options.since())
        && time.isBefore(startedAt)
        && (others.isEmpty() || (Positions.isFromHistory(sent) && !hasLookalikes()));
  }
}
