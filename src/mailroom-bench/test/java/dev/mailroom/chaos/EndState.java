package dev.mailroom.chaos;

import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.function.UnaryOperator;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.bson.Document;

/**
 * What the servers hold after a trial.
 *
 * @param documents the numeric fields of each document, by its target
 * @param failed the body of each failed message
 * @param arrivals what reached the destination, in order
 * @param timerArrivals what reached the timers' destination, in any order
 * @param waitingTimers how many timers the store still holds
 */
record EndState(
    Map<String, List<Map<String, Long>>> documents,
    List<Document> failed,
    List<Arrival> arrivals,
    List<TimerArrival> timerArrivals,
    long waitingTimers) {
  static final EndState EMPTY = new EndState(Map.of(), List.of(), List.of(), List.of(), 0);

  static EndState read(Shelf shelf, Pipe pipe) {
    return new EndState(
        Stream.of("keys", "counters", "settings")
            .collect(Collectors.toMap(target -> target, shelf::documents)),
        shelf.failed(),
        pipe.arrivals(),
        pipe.timerArrivals(),
        shelf.counts().timers());
  }

  /**
   * Returns a target's documents by their ids. On DynamoDB each docIdField has a document of its
   * own, so those of one key are merged, and the newer value of a field is the higher one.
   */
  Map<Integer, Map<String, Long>> byId(String target) {
    Map<Integer, Map<String, Long>> merged = new HashMap<>();
    for (Map<String, Long> document : documents.getOrDefault(target, List.of())) {
      int id = document.getOrDefault("key", document.get("_id")).intValue();
      Map<String, Long> fields = merged.computeIfAbsent(id, unused -> new HashMap<>());
      document.forEach((name, value) -> fields.merge(name, value, Math::max));
    }
    return merged;
  }

  /**
   * A published result, with what its message read. A route reads nothing, and leaves those at 0.
   *
   * @param turn its place among its counter's commits, from 1
   * @param previous the message that had the turn before
   * @param bumps the increments that the counter had had
   * @param settings the changes that the settings had had, including its own
   */
  record Arrival(
      String outboxId, int n, int counter, int turn, int previous, int bumps, int settings) {
    static Arrival of(String outboxId, String body) {
      Document result = Document.parse(body);
      return new Arrival(
          outboxId,
          result.getInteger("n"),
          result.getInteger("counter"),
          result.getInteger("turn", 0),
          result.getInteger("previous", 0),
          result.getInteger("bumps", 0),
          result.getInteger("settings", 0));
    }
  }

  /**
   * A timer's message, or the receipt of the transaction that cancelled or replaced the timer.
   *
   * @param sequence its place in its key's order, or 0 for a route's receipt, which has none
   * @param notBefore the earliest time at which it can have been due, in epoch milliseconds, or 0
   *     if a route set it
   * @param arrivedAt when the destination accepted it, by the same machine's clock
   */
  record TimerArrival(
      String outboxId, long sequence, String timer, Role role, long notBefore, long arrivedAt) {
    enum Role {
      ORIGINAL,
      REPLACEMENT,
      RECEIPT
    }

    static TimerArrival of(UnaryOperator<String> attributes, String body, long arrivedAt) {
      Document fields = Document.parse(body);
      return new TimerArrival(
          attributes.apply("mailroom.id"),
          Long.parseLong(Objects.requireNonNullElse(attributes.apply("mailroom.sequence"), "0")),
          fields.getString("timer"),
          Role.valueOf(fields.getString("role")),
          Shelf.numbersOf(fields).getOrDefault("notBefore", 0L),
          arrivedAt);
    }
  }

  int timersFired() {
    return timersWith(TimerArrival.Role.ORIGINAL).size()
        + timersWith(TimerArrival.Role.REPLACEMENT).size();
  }

  /** Counts the timers that were cancelled or replaced in time. */
  long timersStopped() {
    Set<String> fired = timersWith(TimerArrival.Role.ORIGINAL);
    return timersWith(TimerArrival.Role.RECEIPT).stream()
        .filter(timer -> !fired.contains(timer))
        .count();
  }

  private Set<String> timersWith(TimerArrival.Role role) {
    return timerArrivals.stream()
        .filter(one -> one.role == role)
        .map(TimerArrival::timer)
        .collect(Collectors.toSet());
  }
}
