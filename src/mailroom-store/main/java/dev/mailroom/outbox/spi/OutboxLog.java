package dev.mailroom.outbox.spi;

import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;
import java.util.function.ObjLongConsumer;
import java.util.function.UnaryOperator;

/**
 * A store's committed outbox records, as the relay sees them. It must be safe across threads, and
 * throw {@link dev.mailroom.Outage} while the store is down.
 *
 * <p>A page holds only durable records. Of each lane in it, it holds the first ones in order, with
 * none left out between. It is empty only if nothing waits.
 */
public interface OutboxLog {
  int PAGE_RECORDS = 500;
  int PAGE_CHARACTERS = 8_000_000;

  /** A page of a topic's records outside the skipped lanes. One just committed may be missed. */
  List<OutboxRecord> pending(String topic, Set<String> skippedLanes);

  /** A page of these lanes' records. */
  List<OutboxRecord> pendingIn(Set<String> lanes);

  /** Shows the lane and the sequence of each of a topic's records, in any order. */
  void forEach(String topic, ObjLongConsumer<String> visitor);

  /** The topics that records wait for, where the store can tell. */
  default Set<String> topics() {
    return Set.of();
  }

  /** Keeps why a record was not accepted, for people to read. One that is gone is no error. */
  void noteProblem(OutboxRecord record, String problem);

  Optional<String> problemOf(OutboxRecord record);

  /** Removes records that were accepted. One that is gone already is no error. */
  void remove(List<OutboxRecord> records);

  /**
   * Takes or renews the lease on relaying a topic, and says whether the owner has it. A lease of
   * zero gives it up. It only spares repeats: the order holds with any number of relays at once.
   */
  boolean lead(String topic, String owner, Duration lease);

  /**
   * Calls back with the topic of other processes' commits, where the store can tell, until the
   * result is run.
   */
  default Runnable watch(Consumer<String> onCommit) {
    return () -> {};
  }

  /** Where a record stands. */
  record Slot(String lane, long sequence) {}

  /** The place of the record that an event of the store's stream is about, by the event's key. */
  default Optional<Slot> slotOf(UnaryOperator<String> keyAttributes) {
    return Optional.empty();
  }

  /** Whether the store's own stream starts a function for each record, on Lambda. */
  default boolean hasTrigger() {
    return false;
  }
}
