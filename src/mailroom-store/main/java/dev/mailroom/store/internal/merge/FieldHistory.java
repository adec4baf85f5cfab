package dev.mailroom.store.internal.merge;

import dev.mailroom.Reject;
import dev.mailroom.store.spi.NumberAddition;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import org.bson.BsonValue;
import org.jspecify.annotations.Nullable;

/**
 * The history of one field that is needed to apply a late write as if it had come in order.
 *
 * @param set the write that last set the field, or null if that was before every version
 * @param afterRead whether that write had read the document, so increments that arrive later are
 *     added to its value
 * @param increments the increments since that write, in version order
 */
record FieldHistory(@Nullable LastWrite set, boolean afterRead, List<Added> increments) {
  static final FieldHistory NONE = new FieldHistory(null, false, List.of());

  /** Beyond this the oldest increments are summed, so that a counter's document stays small. */
  static final int MAX_INCREMENTS = 32;

  static final Version EARLIEST = Version.sent(new SendOrder(0, "", null));

  /**
   * The increments from one version to another.
   *
   * @param amount their sum, or null if it was not kept
   */
  record Added(Version first, Version last, @Nullable BsonValue amount) {}

  static FieldHistory of(LastWrite set) {
    return new FieldHistory(set, false, List.of());
  }

  FieldHistory withSet(@Nullable LastWrite changed) {
    return new FieldHistory(changed, afterRead, increments);
  }

  /** Returns the history after a set or delete has won. Only the later increments remain. */
  FieldHistory setBy(LastWrite write) {
    LastWrite lastWrite = write;
    List<Added> later = new ArrayList<>();
    for (Added added : increments) {
      if (!write.version().isBefore(added.last)) {
        lastWrite = lastWrite.afterBeatingIncrement(added.last);
      } else if (added.amount != null && write.version().isBefore(added.first)) {
        later.add(added);
      } else {
        throw new Reject(
            "it is too many increments late for a field that it sets or deletes, so their order is no longer known");
      }
    }
    return new FieldHistory(lastWrite, false, later);
  }

  FieldHistory plus(Version version, BsonValue amount, NumberAddition sums) {
    List<Added> all = new ArrayList<>(increments);
    int index = all.size();
    while (index > 0 && version.precedes(all.get(index - 1).first)) {
      index--;
    }
    all.add(index, new Added(version, version, amount));
    return new FieldHistory(set, afterRead, all).keeping(MAX_INCREMENTS, sums);
  }

  /** Sums the oldest increments, so that at most this many entries remain. */
  FieldHistory keeping(int entries, NumberAddition sums) {
    int excess = increments.size() - entries;
    if (excess <= 0) {
      return this;
    }
    Added sum = increments.get(0);
    for (Added next : increments.subList(1, excess + 1)) {
      BsonValue amount =
          sum.amount == null || next.amount == null ? null : sums.add(sum.amount, next.amount);
      sum = new Added(sum.first, next.last.orLater(sum.last), amount);
    }
    List<Added> kept = new ArrayList<>(increments.subList(excess, increments.size()));
    kept.set(0, sum);
    return new FieldHistory(set, afterRead, kept);
  }

  /** Drops the amounts and keeps only the latest version, so that counters can share an entry. */
  FieldHistory forgettingUpTo(Version last) {
    return new FieldHistory(set, afterRead, List.of(new Added(EARLIEST, last, null)));
  }

  /** Returns the value with the remaining increments added. */
  @Nullable BsonValue addTo(@Nullable BsonValue value, NumberAddition sums) {
    BsonValue sum = value;
    for (Added added : increments) {
      sum = sums.add(sum, Objects.requireNonNull(added.amount));
    }
    return sum;
  }

  /** Returns the latest of the given version and all versions in this history. */
  Version latestOr(Version version) {
    Version latest = set == null ? version : version.orLater(set.version()).orLater(set.rival());
    for (Added added : increments) {
      latest = latest.orLater(added.last);
    }
    return latest;
  }

  Version lastIncrement() {
    return increments.stream().map(Added::last).reduce(Version::orLater).orElseThrow();
  }
}
