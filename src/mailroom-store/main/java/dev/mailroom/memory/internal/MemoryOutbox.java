package dev.mailroom.memory.internal;

import static java.util.stream.Collectors.toSet;

import dev.mailroom.memory.MemoryStore;
import dev.mailroom.outbox.spi.OutboxLog;
import dev.mailroom.outbox.spi.OutboxLog.Slot;
import dev.mailroom.outbox.spi.OutboxRecord;
import dev.mailroom.outbox.spi.TimerLog;
import java.time.Duration;
import java.time.Instant;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.ObjLongConsumer;
import java.util.function.Predicate;

/** The outbox records of a {@link MemoryStore}, in commit order. */
public final class MemoryOutbox implements OutboxLog {
  private record Lease(String owner, Instant until) {}

  private final Map<String, OutboxRecord> records = new LinkedHashMap<>();
  private final Map<String, Lease> leases = new HashMap<>();
  private final Map<String, String> problems = new HashMap<>();
  private final TimerLog timers;
  private long lastSequence;

  public MemoryOutbox(TimerLog timers) {
    this.timers = timers;
  }

  @Override
  public TimerLog timers() {
    return timers;
  }

  public synchronized void add(OutboxRecord record) {
    OutboxRecord numbered = record.after(lastSequence);
    lastSequence = numbered.sequence();
    records.put(record.id(), numbered);
  }

  @Override
  public List<OutboxRecord> pending(String topic, String shards, Set<String> skippedLanes) {
    return page(
        record ->
            record.topic().equals(topic)
                && shards.indexOf(record.lane().charAt(0)) >= 0
                && !skippedLanes.contains(record.lane()));
  }

  @Override
  public List<OutboxRecord> pendingIn(Set<String> lanes) {
    return page(record -> lanes.contains(record.lane()));
  }

  @Override
  public synchronized List<OutboxRecord> at(List<Slot> slots) {
    Set<Long> sequences = slots.stream().map(Slot::sequence).collect(toSet());
    return records.values().stream()
        .filter(record -> sequences.contains(record.sequence()))
        .toList();
  }

  private synchronized List<OutboxRecord> page(Predicate<OutboxRecord> wanted) {
    return records.values().stream().filter(wanted).limit(PAGE_RECORDS).toList();
  }

  @Override
  public synchronized void remove(List<OutboxRecord> accepted) {
    accepted.forEach(record -> records.remove(record.id()));
    accepted.forEach(record -> problems.remove(record.id()));
  }

  @Override
  public synchronized void forEach(String topic, ObjLongConsumer<String> visitor) {
    records.values().stream()
        .filter(record -> record.topic().equals(topic))
        .forEach(record -> visitor.accept(record.lane(), record.sequence()));
  }

  @Override
  public synchronized Optional<Set<String>> topics() {
    return Optional.of(records.values().stream().map(OutboxRecord::topic).collect(toSet()));
  }

  @Override
  public synchronized void noteProblem(OutboxRecord record, String problem) {
    problems.put(record.id(), problem);
  }

  @Override
  public synchronized Optional<String> problemOf(OutboxRecord record) {
    return Optional.ofNullable(problems.get(record.id()));
  }

  @Override
  public synchronized boolean takeLease(String name, String owner, Duration lease) {
    Instant now = Instant.now();
    Lease held = leases.get(name);
    if (held != null && !held.owner.equals(owner) && held.until.isAfter(now)) {
      return false;
    }
    leases.put(name, new Lease(owner, now.plus(lease)));
    return true;
  }
}
