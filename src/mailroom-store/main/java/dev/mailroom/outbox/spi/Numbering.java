package dev.mailroom.outbox.spi;

import static java.util.stream.Collectors.toSet;

import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** Numbers the records of one transaction, which must also write the counters that this moves. */
public final class Numbering {
  /** Far longer than any two clocks differ, which is all that an expired counter relies on. */
  public static final Duration COUNTER_LIFETIME = Duration.ofDays(7);

  private final Map<String, Long> counters;

  /** Starts from the last sequence of each lane that has a counter. */
  public Numbering(Map<String, Long> stored) {
    this.counters = new HashMap<>(stored);
  }

  /** The lanes of these records that need a counter. */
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

  /** The last sequence of a lane, or 0. */
  public long last(String lane) {
    return counters.getOrDefault(lane, 0L);
  }
}
