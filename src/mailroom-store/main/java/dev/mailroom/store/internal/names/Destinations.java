package dev.mailroom.store.internal.names;

import static java.util.stream.Collectors.joining;
import static java.util.stream.Collectors.toSet;

import dev.mailroom.Outage;
import dev.mailroom.internal.Digest;
import dev.mailroom.spi.Address;
import dev.mailroom.spi.Notes;
import java.time.Duration;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;

/**
 * The names that outbox records are stored under, and the destination that each stands for. A
 * renamed topic keeps its old name, and a topic whose name is taken gets another.
 */
public final class Destinations {
  private static final Duration STUCK = Duration.ofSeconds(30);

  /** A stored name, the topic that it was made for, and where its records go. */
  record Destination(String name, String topic, List<Address> addresses) {}

  /** What naming needs to know of a process and its outbox. */
  public interface Records {
    /** The age of some record that waits under this name, if any does. */
    Optional<Duration> waitingUnder(String name);

    /** Where each of this process's topics sends. */
    Map<String, List<Address>> addresses();
  }

  /** Why a name is asked for. */
  public enum Mode {
    STARTING,
    /** It throws as a start would, and notes nothing. */
    CHECKING,
    /** Records that a new name would leave behind are no reason to refuse. */
    REPAIRING
  }

  private final NotedList<Destination> list;
  private final StatedChanges statements;
  private final UnaryOperator<Address> normal;

  public Destinations(Notes notes, StatedChanges statements, UnaryOperator<Address> normal) {
    this.list =
        new NotedList<>(notes, "destinations", NameFormat::readDestination, NameFormat::write);
    this.statements = statements;
    this.normal = normal;
  }

  /**
   * The name for a topic's records. Throws an {@link Outage} if a new one would leave records
   * behind.
   */
  public String bind(String topic, Records records, Mode mode) {
    Map<String, List<Address>> local = normal(records.addresses());
    return list.update(
        mode != Mode.CHECKING, known -> findOrAdd(topic, local, known, records, mode));
  }

  private String findOrAdd(
      String topic,
      Map<String, List<Address>> local,
      List<Destination> known,
      Records records,
      Mode mode) {
    List<Address> own = Objects.requireNonNull(local.get(topic));
    boolean isTaken = known.stream().anyMatch(one -> one.name.equals(topic));
    List<Destination> same =
        known.stream()
            .filter(one -> isFor(one, topic, own))
            .sorted(Comparator.comparing(one -> !areEqual(one.addresses, own)))
            .toList();
    Optional<Destination> found = same.stream().filter(one -> one.topic.equals(topic)).findFirst();
    if (found.isEmpty()) {
      found =
          same.stream()
              .filter(one -> !isFor(one, one.topic, local.getOrDefault(one.topic, List.of())))
              .findFirst()
              // Records in stored format 1 have no entry, and must still leave first.
              .filter(one -> isTaken || records.waitingUnder(topic).isEmpty());
    }
    if (found.isPresent()) {
      Destination old = found.get();
      if (!areEqual(old.addresses, own)) {
        known.set(known.indexOf(old), new Destination(old.name, old.topic, own));
      }
      return old.name;
    }
    for (Destination one : known) {
      if (mode != Mode.REPAIRING
          && one.topic.equals(topic)
          && local.entrySet().stream()
              .noneMatch(other -> isFor(one, other.getKey(), other.getValue()))) {
        checkLeavesNothingBehind(one, own, records);
      }
    }
    String name =
        isTaken
            ? topic + "@" + Digest.of(own.toString(), "" + known.size()).substring(0, 8)
            : topic;
    known.add(new Destination(name, topic, own));
    return name;
  }

  /** Another service's records leave within moments, and those of a topic that has moved do not. */
  private static void checkLeavesNothingBehind(
      Destination other, List<Address> own, Records records) {
    if (records.waitingUnder(other.name).filter(age -> age.compareTo(STUCK) > 0).isPresent()) {
      List<Address> missing =
          other.addresses.stream().filter(old -> !covers(own, List.of(old))).toList();
      throw new Outage(
          ("outbox records of the topic \"%s\" wait for %s, and here it is %s. If the topic has moved, give it movedFrom: %s,"
                  + " or call store.names().movedFrom. If they are another service's, let it send them first, or rename this topic")
              .formatted(
                  other.topic, other.addresses, own, missing.stream().map(Address::name).toList()));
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

    /** The names whose records this topic can send. */
    public List<String> namesOf(String topic, List<Address> addresses) {
      List<Address> own = normal(addresses);
      // A name that was made after this topic's own is not its past: someone still writes to the
      // old queue.
      long earlier =
          all.stream()
              .takeWhile(one -> !(one.topic.equals(topic) && areEqual(one.addresses, own)))
              .count();
      return Stream.concat(
              all.stream().limit(earlier).filter(one -> isFor(one, topic, own)),
              all.stream().filter(one -> areEqual(one.addresses, own)))
          .map(Destination::name)
          .distinct()
          .toList();
    }

    /** Where the records under a name were meant to go, if the store knows. */
    public Optional<String> describe(String name) {
      return all.stream()
          .filter(one -> one.name.equals(name))
          .findFirst()
          .map(one -> one.addresses.stream().map(Address::toString).collect(joining(" and ")));
    }

    /** Whether records under this name still reach all of these. */
    public boolean reaches(String name, List<Address> addresses) {
      return all.stream()
          .anyMatch(one -> one.name.equals(name) && covers(one.addresses, normal(addresses)));
    }
  }

  /**
   * A topic stays itself when it gains a queue. One that has lost a queue must say that it has
   * moved.
   */
  private boolean isFor(Destination known, String topic, List<Address> own) {
    List<Address> staying =
        known.addresses.stream().filter(old -> !statements.hasMovedFrom(topic, old)).toList();
    boolean isSameTopic = known.topic.equals(topic) || staying.size() < known.addresses.size();
    return !own.isEmpty() && (isSameTopic ? covers(own, staying) : areEqual(known.addresses, own));
  }

  private static boolean areEqual(List<Address> some, List<Address> others) {
    return covers(some, others) && covers(others, some);
  }

  private static boolean covers(List<Address> some, List<Address> wanted) {
    return wanted.stream().allMatch(address -> some.stream().anyMatch(address::matches));
  }

  private List<Address> normal(List<Address> addresses) {
    return addresses.stream().map(normal).toList();
  }

  private Map<String, List<Address>> normal(Map<String, List<Address>> topics) {
    Map<String, List<Address>> copy = new HashMap<>(topics);
    copy.replaceAll((topic, addresses) -> normal(addresses));
    return copy;
  }
}
