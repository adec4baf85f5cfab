package dev.mailroom.chaos;

import static java.util.stream.Collectors.groupingBy;

import dev.mailroom.chaos.EndState.Arrival;
import dev.mailroom.chaos.Input.Step;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import org.bson.Document;

/**
 * Tests the guarantees from the inputs and the end state alone. It uses none of Mailroom's code.
 */
final class Checker {
  private final List<String> violations = new ArrayList<>();
  private final List<Input> inputs;

  private Checker(List<Input> inputs) {
    this.inputs = inputs;
  }

  /** Each violation starts with a word for its guarantee, and a colon. */
  static List<String> check(List<Input> inputs, EndState end, boolean fifo) {
    Checker checker = new Checker(inputs);
    List<Input> good = inputs.stream().filter(input -> !input.mustFail()).toList();
    Map<Integer, Map<String, Long>> keys = end.byId("keys");
    good.stream()
        .collect(groupingBy(Input::key))
        .forEach((key, its) -> checker.checkKey(key, its, keys.getOrDefault(key, Map.of())));
    Map<Integer, Map<String, Long>> counters = end.byId("counters");
    Map<Integer, List<Arrival>> arrivals =
        end.arrivals().stream().distinct().collect(groupingBy(Arrival::counter));
    good.stream()
        .collect(groupingBy(Input::counter))
        .forEach(
            (counter, its) -> {
              List<Arrival> firsts = arrivals.getOrDefault(counter, List.of());
              checker.checkResults(counter, its, firsts, fifo);
              checker.checkCounter(counter, its, firsts, counters.getOrDefault(counter, Map.of()));
            });
    checker.checkCount(
        "the settings' turn",
        end.byId("settings").getOrDefault(0, Map.of()).getOrDefault("turn", 0L),
        doing(good, Step.CHANGE_SETTINGS).size());
    checker.checkFailed(end.failed());
    checker.violations.addAll(TimerChecker.check(inputs, end));
    return checker.violations;
  }

  /** A worker in Java adds to a count and a sum, and a route leaves a field for each weight. */
  private void checkKey(int key, List<Input> good, Map<String, Long> document) {
    List<Long> weights =
        document.keySet().stream()
            .filter(name -> name.startsWith("weight"))
            .map(document::get)
            .toList();
    long count = document.getOrDefault("count", 0L) + weights.size();
    long sum = weights.stream().reduce(document.getOrDefault("sum", 0L), Long::sum);
    List<Input> counted = doing(good, Step.COUNT, Step.MERGE_BY_KEY, Step.MERGE_BY_ALIAS);
    checkCount("key " + key + "'s count", count, counted.size());
    expect(
        count != counted.size() || sum == counted.stream().mapToLong(Input::weight).sum(),
        "repeated: key %d has one message twice and another not at all",
        key);
    doing(good, Step.SET_FIELD, Step.MERGE_BY_KEY, Step.MERGE_BY_ALIAS).stream()
        .collect(Collectors.toMap(Input::field, input -> (long) input.n(), Math::max))
        .forEach(
            (field, newest) ->
                expect(
                    newest.equals(document.get(field)),
                    "version: key %d has %s from %s, not from %d",
                    key,
                    field,
                    document.get(field),
                    newest));
  }

  private void checkResults(int counter, List<Input> good, List<Arrival> firsts, boolean fifo) {
    List<Integer> numbers = firsts.stream().map(Arrival::n).sorted().toList();
    List<Integer> wanted = doing(good, Step.PUBLISH).stream().map(Input::n).toList();
    expect(
        numbers.equals(wanted),
        "outbox: counter %d was to publish %s once each, and published %s",
        counter,
        wanted,
        numbers);
    List<Integer> turns = firsts.stream().map(Arrival::turn).toList();
    expect(isSorted(turns), "outbox: counter %d's commits arrived in the order %s", counter, turns);
    if (fifo) {
      inCommitOrder(firsts).stream()
          .map(Arrival::n)
          .distinct()
          .collect(groupingBy(n -> inputs.get(n).key()))
          .forEach((group, ran) -> expect(isSorted(ran), "order: group %d ran as %s", group, ran));
    }
  }

  /** Each turn must have seen the turn before it, and no less of anything than that one saw. */
  private void checkCounter(
      int counter, List<Input> good, List<Arrival> firsts, Map<String, Long> document) {
    long bumps = document.getOrDefault("bumps", 0L);
    checkCount("counter " + counter + "'s bumps", bumps, doing(good, Step.BUMP).size());
    checkCount(
        "counter " + counter + "'s turn",
        document.getOrDefault("turn", 0L),
        doing(good, Step.TAKE_TURN).size());
    Arrival before = new Arrival("", 0, counter, 0, 0, 0, 0);
    for (Arrival one : inCommitOrder(firsts)) {
      Input input = inputs.get(one.n());
      expect(
          !input.does(Step.TAKE_TURN)
              || (one.turn() == before.turn() + 1
                  && one.previous() == before.n()
                  && one.bumps() >= before.bumps()
                  && one.bumps() <= bumps
                  && one.settings()
                      >= before.settings() + (input.does(Step.CHANGE_SETTINGS) ? 1 : 0)),
          "reads: %s cannot follow %s",
          one,
          before);
      before = one;
    }
  }

  private void checkFailed(List<Document> failed) {
    Set<Document> stored = new HashSet<>(failed);
    for (Input input : inputs) {
      boolean isThere = stored.remove(Document.parse(input.toJson()));
      boolean bad = input.mustFail();
      expect(isThere || !bad, "lost: the bad message %d is not whole in failed", input.n());
      expect(!isThere || bad, "failed: the good message %d is there", input.n());
    }
    expect(stored.isEmpty(), "failed: it holds what was never sent: %s", stored);
  }

  private void checkCount(String what, long found, long wanted) {
    String word = found < wanted ? "lost" : "repeated";
    expect(found == wanted, "%s: %s is %d, for %d messages", word, what, found, wanted);
  }

  /** A route's results have no turns, and stay in the order of their arrival. */
  private static List<Arrival> inCommitOrder(List<Arrival> firsts) {
    return firsts.stream().sorted(Comparator.comparingInt(Arrival::turn)).toList();
  }

  private static List<Input> doing(List<Input> inputs, Step... anyOf) {
    return inputs.stream().filter(input -> List.of(anyOf).stream().anyMatch(input::does)).toList();
  }

  private static boolean isSorted(List<Integer> numbers) {
    return numbers.equals(numbers.stream().sorted().toList());
  }

  @SuppressWarnings("AnnotateFormatMethod") // The annotation is not on the class path.
  private void expect(boolean holds, String violation, Object... details) {
    if (!holds) {
      violations.add(String.format(violation, details));
    }
  }
}
