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
 * The names that outbox records are stored under, and the destination of each. A renamed topic
 * keeps its old stored name, and a topic whose name is taken gets a suffix.
 */
public final class Destinations {
  private static final Duration STUCK = Duration.ofSeconds(30);

  /** A stored name, the topic that it was made for, and where its records go. */
  record Destination(String name, String topic, List<Address> addresses) {}

  /** What this class needs to know about the process and its outbox. */
  public interface Records {
    /** Returns the age of a record that waits under this name, if any does. */
    Optional<Duration> waitingUnder(String name);

    /** Returns the destinations of each of this process's topics. */
    Map<String, List<Address>> addresses();
  }

  /** The reason for which a name is requested. */
  public enum Mode {
    STARTING,
    /** Throws as a start would, but stores nothing. */
    CHECKING,
    /** Assigns a new name even if that strands waiting records. */
    REPAIRING
  }

  private final NotedList<Destination> list;
  private final StatedChanges statements;
  private final UnaryOperator<Address> normalize;

  public Destinations(Notes notes, StatedChanges statements, UnaryOperator<Address> normalize) {
    this.list =
        new NotedList<>(notes, "destinations", NameFormat::readDestination, NameFormat::write);
    this.statements = statements;
    this.normalize = normalize;
  }

  /** Returns a topic's stored name. Throws {@link Outage} if a new name would strand records. */
  public String bind(String topic, Records records, Mode mode) {
    Map<String, List<Address>> local = new HashMap<>(records.addresses());
    local.replaceAll((name, addresses) -> normalize(addresses));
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
              // Records in stored format 1 have no entry, and must still be sent first.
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
    String name = isTaken ? topic + suffix(own, known.size()) : topic;
    known.add(new Destination(name, topic, own));
    return name;
  }

  /** Returns what makes a taken name unique, for the entry at this index of a list. */
  static String suffix(List<Address> addresses, int index) {
    return "@" + Digest.of(addresses.toString(), "" + index).substring(0, 8);
  }

  /** Returns the names that a topic must give in movedFrom. */
  static List<String> missing(List<Address> former, List<Address> own) {
    return former.stream().filter(old -> !covers(own, List.of(old))).map(Address::name).toList();
  }

  /** Throws if records are stuck under the old name. Another service would have sent its own. */
  private static void checkLeavesNothingBehind(
      Destination other, List<Address> own, Records records) {
    if (records.waitingUnder(other.name).filter(age -> age.compareTo(STUCK) > 0).isPresent()) {
      throw new Outage(
          ("outbox records of the topic \"%s\" wait for %s, and here it is %s. If the topic has moved, give it movedFrom: %s,"
                  + " or call store.names().movedFrom. If they are another service's, let it send them first, or rename this topic")
              .formatted(other.topic, other.addresses, own, missing(other.addresses, own)));
    }
  }

  public Snapshot read() {
    return new Snapshot();
  }

  /** The stored names at one moment. Creating a snapshot reads the store. */
  public final class Snapshot {
    private final List<Destination> all = list.read();

    public Set<String> names() {
      return all.stream().map(Destination::name).collect(toSet());
    }

    /** Returns the stored names whose records this topic can send. */
    public List<String> namesOf(String topic, List<Address> addresses) {
      List<Address> own = normalize(addresses);
      // A name made after this topic's own is not a former one: someone still uses the old queue.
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

    /** Returns the destination of the records under a name, if the store knows it. */
    public Optional<String> describe(String name) {
      return all.stream()
          .filter(one -> one.name.equals(name))
          .findFirst()
          .map(one -> one.addresses.stream().map(Address::toString).collect(joining(" and ")));
    }

    /** Returns whether records under this name still reach all of these addresses. */
    public boolean reaches(String name, List<Address> addresses) {
      return all.stream()
          .anyMatch(one -> one.name.equals(name) && covers(one.addresses, normalize(addresses)));
    }
  }

  private boolean isFor(Destination known, String topic, List<Address> own) {
    return statements.isSameTopic(known.topic, known.addresses, topic, own);
  }

  static boolean areEqual(List<Address> some, List<Address> others) {
    return covers(some, others) && covers(others, some);
  }

  static boolean covers(List<Address> some, List<Address> wanted) {
    return wanted.stream().allMatch(address -> some.stream().anyMatch(address::matches));
  }

  private List<Address> normalize(List<Address> addresses) {
    return addresses.stream().map(normalize).toList();
  }
}
