package dev.mailroom.outbox.internal;

import dev.mailroom.internal.Lists;
import dev.mailroom.outbox.spi.OutboxLog;
import dev.mailroom.outbox.spi.OutboxRecord;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The records that wait in the outbox for one topic.
 *
 * @param topic the topic's name, or the stored one where no topic claims the records
 * @param unclaimedFor the records' destination, if no topic of this process sends there
 * @param oldest the first records of the lanes that have waited longest, oldest first
 */
public record Backlog(
    String topic, @Nullable String unclaimedFor, long records, List<Head> oldest) {
  /** A record can be large, and its size is not known before it is read. */
  private static final int RECORDS_PER_READ = 32;

  /**
   * The first record of a lane, which blocks the rest.
   *
   * @param behind how many records wait behind it
   * @param problem why a relay could not send it, if one has tried
   */
  public record Head(OutboxRecord record, long behind, Optional<String> problem) {}

  private record Lane(long first, long records) {
    Lane plus(Lane other) {
      return new Lane(Math.min(first, other.first), records + other.records);
    }
  }

  /** Counts every topic's records, and reads the first record of up to {@code heads} lanes. */
  public static List<Backlog> of(Relays relays, int heads) {
    Map<String, String> claimed = relays.topics.names.claimed();
    Map<String, Backlog> byTopic = new TreeMap<>();
    claimed.forEach(
        (name, topic) ->
            byTopic.merge(topic, of(relays.log, name, topic, null, heads), Backlog::plus));
    List<Backlog> all = new ArrayList<>(byTopic.values());
    for (String name : relays.topics.names.unclaimed()) {
      all.add(of(relays.log, name, name, relays.topics.names.destinationOf(name), heads));
    }
    return all;
  }

  /** Returns why a record is waiting, as far as this process can tell. */
  public Optional<String> problemOf(Head head) {
    return isClaimed() ? head.problem : Optional.of("no topic here sends to " + unclaimedFor);
  }

  public boolean isClaimed() {
    return unclaimedFor == null;
  }

  private Backlog plus(Backlog other) {
    List<Head> heads = new ArrayList<>(oldest);
    heads.addAll(other.oldest);
    heads.sort(Comparator.comparingLong(head -> head.record.sequence()));
    return new Backlog(topic, unclaimedFor, records + other.records, heads);
  }

  /** Returns the record with this id, if it is waiting. */
  public static Optional<OutboxRecord> withId(Relays relays, String id) {
    List<OutboxRecord> found = new ArrayList<>();
    visit(
        relays,
        page -> {
          page.stream().filter(record -> record.id().equals(id)).forEach(found::add);
          return found.isEmpty();
        });
    return found.stream().findFirst();
  }

  /** Passes every waiting record to the visitor, a few at a time, until it returns false. */
  public static void visit(Relays relays, Predicate<List<OutboxRecord>> visitor) {
    for (String topic : storedNames(relays)) {
      List<OutboxLog.Slot> slots = new ArrayList<>();
      relays.log.forEach(topic, (lane, sequence) -> slots.add(new OutboxLog.Slot(lane, sequence)));
      // What is stuck is old, so it is found early.
      slots.sort(Comparator.comparingLong(OutboxLog.Slot::sequence));
      for (List<OutboxLog.Slot> some : Lists.partition(slots, RECORDS_PER_READ)) {
        if (!visitor.test(relays.log.at(some))) {
          return;
        }
      }
    }
  }

  private static Set<String> storedNames(Relays relays) {
    Set<String> names = new TreeSet<>(relays.topics.storedNames());
    names.addAll(relays.topics.names.unclaimed());
    return names;
  }

  private static Backlog of(
      OutboxLog log, String storedName, String topic, @Nullable String unclaimedFor, int heads) {
    Map<String, Lane> lanes = lanes(log, storedName);
    List<Head> oldest = new ArrayList<>();
    for (Map.Entry<String, Lane> lane : oldestFirst(lanes).limit(heads).toList()) {
      long behind = lane.getValue().records - 1;
      first(log, lane.getKey())
          .ifPresent(record -> oldest.add(new Head(record, behind, log.problemOf(record))));
    }
    long records = lanes.values().stream().mapToLong(Lane::records).sum();
    return new Backlog(topic, unclaimedFor, records, oldest);
  }

  private static Map<String, Lane> lanes(OutboxLog log, String topic) {
    Map<String, Lane> lanes = new HashMap<>();
    log.forEach(topic, (lane, sequence) -> lanes.merge(lane, new Lane(sequence, 1), Lane::plus));
    return lanes;
  }

  private static Stream<Map.Entry<String, Lane>> oldestFirst(Map<String, Lane> lanes) {
    return lanes.entrySet().stream().sorted(Comparator.comparingLong(one -> one.getValue().first));
  }

  private static Optional<OutboxRecord> first(OutboxLog log, String lane) {
    return log.pendingIn(Set.of(lane)).stream().findFirst();
  }
}
