package dev.mailroom.store;

import dev.mailroom.Reject;
import java.util.ArrayList;
import java.util.List;
import org.bson.BsonValue;
import org.jspecify.annotations.Nullable;

/**
 * What must be known of one field to fit a late write in where it belongs.
 *
 * @param set the version that last set it, or null if that was before every version
 * @param afterRead whether that write had read the document, and so missed increments yet to come
 * @param increments those since, in version order
 */
record History(@Nullable Version set, boolean afterRead, List<Added> increments) {
  static final History NONE = new History(null, false, List.of());

  /** Beyond this the oldest increments are summed, so that a counter's document stays small. */
  private static final int MOST_INCREMENTS = 32;

  /** The sum of the increments from one version to another. */
  record Added(Version first, Version last, BsonValue amount) {}

  /** The history after a set or a delete: only the increments that follow it remain. */
  History setAt(Version version) {
    List<Added> later = new ArrayList<>();
    for (Added added : increments) {
      if (version.isBefore(added.first)) {
        later.add(added);
      } else if (version.isBefore(added.last)) {
        throw new Reject(
            "it is more than %d increments late for a field that it sets or deletes, so their order is unknown"
                .formatted(MOST_INCREMENTS - 1));
      }
    }
    return new History(version, false, later);
  }

  History plus(Version version, BsonValue amount) {
    List<Added> all = new ArrayList<>(increments);
    int place = all.size();
    while (place > 0 && version.isBefore(all.get(place - 1).first)) {
      place--;
    }
    all.add(place, new Added(version, version, amount));
    if (all.size() > MOST_INCREMENTS) {
      Added oldest = all.remove(0);
      Added next = all.get(0);
      all.set(
          0,
          new Added(
              oldest.first, next.last.orLater(oldest.last), Sums.add(oldest.amount, next.amount)));
    }
    return new History(set, afterRead, all);
  }

  /** The value with the remaining increments on top. */
  @Nullable BsonValue addTo(@Nullable BsonValue value) {
    BsonValue sum = value;
    for (Added added : increments) {
      sum = Sums.add(sum, added.amount);
    }
    return sum;
  }

  /** The given version, or the latest one here if that is later. */
  Version latestOr(Version version) {
    Version latest = version.orLater(set);
    for (Added added : increments) {
      latest = latest.orLater(added.last);
    }
    return latest;
  }
}
