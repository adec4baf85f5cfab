package dev.mailroom.outbox.spi;

import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;
import java.util.function.ObjLongConsumer;
import java.util.function.UnaryOperator;

/**
 * A store's committed outbox records, as the relay sees them. A lane is the records of one topic
 * and key, which must be sent in order. An implementation must be thread-safe, and must throw
 * {@link dev.mailroom.Outage} while the store is down.
 *
 * <p>A page must hold only durable records. For each lane in it, it must hold that lane's first
 * records, in order and without gaps. It may be empty only if no record waits. It should end at
 * about {@link #PAGE_RECORDS} records or {@link #PAGE_CHARACTERS} characters of bodies.
 */
public interface OutboxLog {
  int PAGE_RECORDS = 500;
  int PAGE_CHARACTERS = 8_000_000;

  /** The shards that replicas divide a topic into. A lane's shard is the first digit of its id. */
  String SHARDS = "0123456789abcdef";

  TimerLog timers();

  /**
   * Returns a page of a topic's records outside the skipped lanes. It may miss very new ones.
   *
   * @param shards one or more of the {@link #SHARDS}, outside of which it returns nothing
   */
  List<OutboxRecord> pending(String topic, String shards, Set<String> skippedLanes);

  /** Returns a page from all shards. */
  default List<OutboxRecord> pending(String topic, Set<String> skippedLanes) {
    return pending(topic, SHARDS, skippedLanes);
  }

  /** Returns a page of these lanes' records, including any that have just committed. */
  List<OutboxRecord> pendingIn(Set<String> lanes);

  /** Calls the visitor with the lane and sequence of each of a topic's records, in any order. */
  void forEach(String topic, ObjLongConsumer<String> visitor);

  /** Returns the records that are still at these positions, in any order. */
  List<OutboxRecord> at(List<Slot> slots);

  /**
   * Returns the topics that have waiting records, if the store can list them in one cheap request.
   * Otherwise a relay has to poll each topic, even while it is idle.
   */
  default Optional<Set<String>> topics() {
    return Optional.empty();
  }

  /** Stores why a record was not sent, for {@link #problemOf}. It must ignore a removed record. */
  void noteProblem(OutboxRecord record, String problem);

  Optional<String> problemOf(OutboxRecord record);

  /** Removes records that were sent. It must ignore a record that is already removed. */
  void remove(List<OutboxRecord> records);

  /**
   * Takes or renews the lease with this name, and returns whether the owner holds it. The lease
   * only saves replicas from doing the same work, and no result depends on it.
   */
  boolean takeLease(String name, String owner, Duration lease);

  /** Says whether this process relays all of a topic, so that no other needs to hear of commits. */
  default void relaysAlone(String topic, boolean isAlone) {}

  /**
   * Reports the topic of each commit by another process, if the store can, until the returned
   * action is run. Without this, the relay finds those records by polling.
   */
  default Runnable watch(Consumer<String> onCommit) {
    return () -> {};
  }

  /**
   * Returns whether this thread's calls to the log and the notes now run inside the transaction
   * that it publishes in. A store does that if waiting for a second connection could deadlock.
   */
  default boolean isInTransaction() {
    return false;
  }

  /** A record's position in the outbox. */
  record Slot(String lane, long sequence) {}

  /** Returns the position of the record that a stream event is about, given the event's key. */
  default Optional<Slot> slotOf(UnaryOperator<String> keyAttributes) {
    return Optional.empty();
  }

  /** Returns whether, on Lambda, the store's own stream invokes a function for each record. */
  default boolean hasTrigger() {
    return false;
  }
}
