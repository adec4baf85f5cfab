package dev.mailroom.outbox.spi;

import static java.util.stream.Collectors.toSet;

import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;

/**
 * Assigns sequences to the records of one transaction. Read the counters of {@link #countedLanes},
 * call {@link #number} for each record in order, and write each lane's {@link #last} back in the
 * same transaction. Two transactions that share a counter must conflict.
 */
public final class Numbering {
  /** How long a counter must be kept. It only has to exceed the skew between any two clocks. */
  public static final Duration COUNTER_LIFETIME = Duration.ofDays(7);

  private final Map<String, Long> counters;

  /** Starts from the last sequence of each lane that has a counter. */
  public Numbering(Map<String, Long> stored) {
    this.counters = new HashMap<>(stored);
  }

  /** Returns the lanes that need a counter, which are those of the records with a key. */
  public static Set<String> countedLanes(List<OutboxRecord> records) {
    return records.stream()
        .filter(record -> record.key() != null)
        .map(OutboxRecord::lane)
        .collect(toSet());
  }

  public OutboxRecord number(OutboxRecord record) {
    String lane = record.lane();
    OutboxRecord numbered = record.after(last(lane));
    counters.put(lane, numbered.sequence());
    return numbered;
  }

  /** Returns the last sequence of a lane, or 0. */
  public long last(String lane) {
    return counters.getOrDefault(lane, 0L);
  }
}
