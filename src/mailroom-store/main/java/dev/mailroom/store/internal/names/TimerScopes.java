package dev.mailroom.store.internal.names;

import dev.mailroom.Outage;
import dev.mailroom.spi.Address;
import dev.mailroom.spi.Notes;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.function.Predicate;
import java.util.function.UnaryOperator;

/**
 * The scopes of timer ids. A topic gets a scope when it first sets or cancels a timer, and keeps it
 * through renames and stated moves. Nothing here reads a timer, so their number does not matter.
 *
 * <p>A known topic name with a new destination is either a move or a second service. The readers
 * that a process runs tell which, because their marks keep one name through every change.
 */
public final class TimerScopes {

  /** A scope, its topic's latest name and destinations, and the readers of those who use it. */
  record Scope(String name, String topic, List<Address> addresses, Set<MarkScope> readers) {}

  private final NotedList<Scope> list;
  private final StatedChanges statements;
  private final UnaryOperator<Address> normalize;
  private volatile Set<MarkScope> readers = Set.of();

  TimerScopes(Notes notes, StatedChanges statements, UnaryOperator<Address> normalize) {
    this.list = new NotedList<>(notes, "timers", NameFormat::readScope, NameFormat::write);
    this.statements = statements;
    this.normalize = normalize;
  }

  synchronized void addReaders(List<Reader> claimed) {
    Set<MarkScope> all = new HashSet<>(readers);
    claimed.forEach(reader -> all.add(reader.marks()));
    readers = Set.copyOf(all);
  }

  /** Returns the readers that this process has claimed so far. */
  public Set<MarkScope> readers() {
    return readers;
  }

  /**
   * Returns a topic's scopes, and creates one if it has none. It has several only if it has taken
   * over another's with movedFrom. Throws {@link Outage} if it could miss timers of its own.
   *
   * @param topics the destinations of each of this process's topics
   */
  public List<String> use(String topic, Map<String, List<Address>> topics) {
    return list.update(true, known -> new Matching(known, topics).use(topic));
  }

  /** Records renames and moves at a start, and throws {@link Outage} for one that is not stated. */
  public void start(Map<String, List<Address>> topics, boolean writes) {
    list.update(
        writes,
        known -> {
          Matching matching = new Matching(known, topics);
          return topics.keySet().stream().map(topic -> matching.claim(topic, false)).toList();
        });
  }

  /** Returns, for each scope that has one here, the topic that its timers are published to. */
  public Map<String, String> topicsByScope(Map<String, List<Address>> topics) {
    List<Scope> known = list.read();
    Matching matching = new Matching(known, topics);
    Map<String, String> found = new HashMap<>();
    for (String topic : topics.keySet()) {
      matching.scopesOf(topic).forEach(scope -> found.put(scope.name, topic));
      matching.renamedTo(topic).forEach(scope -> found.putIfAbsent(scope.name, topic));
    }
    return found;
  }

  /** Matches this process's topics with the stored scopes, whose list it edits. */
  private final class Matching {
    private final List<Scope> known;
    private final Map<String, List<Address>> topics;
    private final Set<MarkScope> ownReaders = readers;

    Matching(List<Scope> known, Map<String, List<Address>> given) {
      this.known = known;
      this.topics = new HashMap<>(given);
      topics.replaceAll((topic, addresses) -> addresses.stream().map(normalize).toList());
    }

    List<String> use(String topic) {
      List<String> names = claim(topic, true);
      if (!names.isEmpty()) {
        return names;
      }
      boolean isTaken = known.stream().anyMatch(scope -> scope.name.equals(topic));
      String name = isTaken ? topic + Destinations.suffix(addressesOf(topic), known.size()) : topic;
      known.add(new Scope(name, topic, addressesOf(topic), ownReaders));
      return List.of(name);
    }

    /**
     * Gives a topic the scopes that it had under earlier names and destinations. Where the readers
     * do not show whose a scope is, only a topic that uses timers must treat it as its own.
     */
    List<String> claim(String topic, boolean usesTimers) {
      Predicate<Scope> mayBeOwn =
          scope ->
              sharesAReader(scope)
                  || (usesTimers && (scope.readers.isEmpty() || ownReaders.isEmpty()));
      List<Scope> found = scopesOf(topic);
      if (found.isEmpty()) {
        found = renamedTo(topic).stream().filter(mayBeOwn).toList();
        if (found.size() > 1) {
          throw severalAreGone(topic, found);
        }
      }
      for (Scope scope : known) {
        if (scope.topic.equals(topic)
            && topics.keySet().stream().noneMatch(any -> isFor(scope, any))
            && (found.isEmpty() ? mayBeOwn.test(scope) : sharesAReader(scope))) {
          throw hasChanged(scope);
        }
      }
      for (Scope scope : found) {
        Set<MarkScope> users = new HashSet<>(scope.readers);
        users.addAll(ownReaders);
        List<Address> own = addressesOf(topic);
        List<Address> kept = Destinations.areEqual(scope.addresses, own) ? scope.addresses : own;
        known.set(known.indexOf(scope), new Scope(scope.name, topic, kept, users));
      }
      return found.stream().map(Scope::name).toList();
    }

    /** Returns the scopes that are a topic's by its name, or by its movedFrom. */
    List<Scope> scopesOf(String topic) {
      List<Scope> matching =
          known.stream()
              .filter(scope -> isFor(scope, topic))
              .filter(
                  scope ->
                      scope.topic.equals(topic)
                          || (hasLostItsTopic(scope) && hasMoved(scope, topic)))
              .toList();
      List<Scope> own = new ArrayList<>();
      boolean hasArrived = false;
      for (Scope scope : matching) {
        boolean isHere = Destinations.covers(addressesOf(topic), scope.addresses);
        // A scope for the old destination that is newer than the move is another service's.
        if (sharesAReader(scope) || (scope.topic.equals(topic) && (isHere || !hasArrived))) {
          own.add(scope);
          hasArrived |= isHere;
        }
      }
      return own.isEmpty() ? matching : own;
    }

    /** Returns the scopes that have this topic's destination, under a name that is gone. */
    List<Scope> renamedTo(String topic) {
      return known.stream()
          .filter(this::hasLostItsTopic)
          .filter(scope -> Destinations.areEqual(scope.addresses, addressesOf(topic)))
          .toList();
    }

    private boolean hasLostItsTopic(Scope scope) {
      return !isFor(scope, scope.topic);
    }

    private boolean isFor(Scope scope, String topic) {
      return statements.isSameTopic(scope.topic, scope.addresses, topic, addressesOf(topic));
    }

    private boolean hasMoved(Scope scope, String topic) {
      return scope.addresses.stream().anyMatch(old -> statements.hasMovedFrom(topic, old));
    }

    private boolean sharesAReader(Scope scope) {
      return !Collections.disjoint(scope.readers, ownReaders);
    }

    private List<Address> addressesOf(String topic) {
      return Objects.requireNonNullElse(topics.get(topic), List.of());
    }

    private Outage hasChanged(Scope scope) {
      List<Address> own = addressesOf(scope.topic);
      return new Outage(
          ("the topic \"%s\" has had timers for %s, and here it is %s, so a cancel would miss them. If the topic has moved,"
                  + " give it movedFrom: %s, or call store.names().movedFrom. If they are another service's, rename this topic")
              .formatted(
                  scope.topic, scope.addresses, own, Destinations.missing(scope.addresses, own)));
    }

    private Outage severalAreGone(String topic, List<Scope> gone) {
      return new Outage(
          ("the topic \"%s\" is new, and the topics %s have had timers for its destination, so it is not clear which timers are"
                  + " its own. Give those topics their old names again, and rename one at a time")
              .formatted(topic, gone.stream().map(Scope::topic).toList()));
    }
  }
}
