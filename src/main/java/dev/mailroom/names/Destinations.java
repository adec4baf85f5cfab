package dev.mailroom.names;

import static java.util.stream.Collectors.toSet;

import dev.mailroom.Address;
import dev.mailroom.Notes;
import dev.mailroom.Outage;
import dev.mailroom.support.Digest;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.UnaryOperator;

/**
 * The names that outbox records are stored under. Each stands for one destination for good, so a
 * renamed topic keeps its old name, and a topic whose name is taken gets another.
 */
public final class Destinations {
  private static final Duration STUCK = Duration.ofSeconds(30);

  /** A stored name, the topic that it was made for, and where that sent. */
  record Destination(String name, String topic, List<Address> addresses) {}

  private final NotedList<Destination> list;
  private final Statements statements;
  private final UnaryOperator<Address> normal;

  Destinations(Notes notes, Statements statements, UnaryOperator<Address> normal) {
    this.list = new NotedList<>(notes, "destinations", Destination.class);
    this.statements = statements;
    this.normal = normal;
  }

  /** What naming needs to know of the outbox. */
  public interface Records {
    /** The age of some record that waits under this name, if any does. */
    Optional<Duration> waitingUnder(String name);

    /** Whether this process has a topic of this name. */
    boolean hasTopic(String name);
  }

  /** Why a name is asked for. */
  public enum Mode {
    STARTING,
    /** It throws as a start would, and notes nothing. */
    CHECKING,
    /** The records that a start would leave behind are about to be moved. */
    MOVING
  }

  /**
   * The name for a topic's records. Throws an {@link Outage} if a new one would leave records
   * behind.
   */
  public String bind(String topic, List<Address> addresses, Records records, Mode mode) {
    List<Address> own = addresses.stream().map(normal).toList();
    return list.update(
        mode != Mode.CHECKING,
        known -> {
          boolean isTaken = known.stream().anyMatch(one -> one.name.equals(topic));
          List<Destination> same = known.stream().filter(one -> isSame(one, topic, own)).toList();
          Optional<Destination> found =
              same.stream()
                  .filter(one -> one.topic.equals(topic))
                  .findFirst()
                  .or(
                      () ->
                          same.stream()
                              .filter(one -> !records.hasTopic(one.topic))
                              .findFirst()
                              // Records in stored format 1 have no entry, and must still leave
                              // first.
                              .filter(one -> isTaken || records.waitingUnder(topic).isEmpty()));
          if (found.isPresent()) {
            return found.get().name;
          }
          known.stream()
              .filter(one -> mode != Mode.MOVING && one.topic.equals(topic))
              .forEach(one -> checkLeavesNothingBehind(one, own, records));
          String name = isTaken ? topic + "@" + Digest.of(own.toString()).substring(0, 8) : topic;
          known.add(new Destination(name, topic, own));
          return name;
        });
  }

  /** Another service's records leave within moments, and those of a topic that has moved do not. */
  private static void checkLeavesNothingBehind(
      Destination other, List<Address> own, Records records) {
    if (records.waitingUnder(other.name).filter(age -> age.compareTo(STUCK) > 0).isPresent()) {
      throw new Outage(
          ("outbox records of the topic \"%s\" wait for %s, and here it is %s. If the topic has moved, give it movedFrom: %s,"
                  + " or call store.names().movedFrom. If they are another service's, let it send them first, or rename this topic")
              .formatted(
                  other.topic, other.addresses.get(0), own.get(0), other.addresses.get(0).name()));
    }
  }

  /** Reads which names there are now. */
  public Known read() {
    return new Known(list.read());
  }

  /** The stored names at one moment. */
  public final class Known {
    private final List<Destination> all;

    private Known(List<Destination> all) {
      this.all = all;
    }

    public Set<String> names() {
      return all.stream().map(Destination::name).collect(toSet());
    }

    /** The names that stand for this topic's destination. */
    public List<String> namesOf(String topic, List<Address> addresses) {
      List<Address> own = addresses.stream().map(normal).toList();
      return all.stream().filter(one -> isSame(one, topic, own)).map(Destination::name).toList();
    }
  }

  /** A topic that sends to several queues stays itself when one is added or taken away. */
  private boolean isSame(Destination known, String topic, List<Address> own) {
    long shared =
        known.addresses.stream().filter(old -> own.stream().anyMatch(old::matches)).count();
    return (shared > 0
            && (known.topic.equals(topic)
                || (shared == own.size() && shared == known.addresses.size())))
        || known.addresses.stream().allMatch(old -> statements.hasMovedFrom(topic, old));
  }
}
