package dev.mailroom.chaos;

import static java.util.stream.Collectors.groupingBy;

import dev.mailroom.chaos.EndState.TimerArrival;
import dev.mailroom.chaos.EndState.TimerArrival.Role;
import dev.mailroom.chaos.Input.TimerUse;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;

/**
 * Tests that each timer fired once, none early, and a cancelled one never.
 *
 * <p>A cancellation may come too late, and no clock can tell whether it did. So the transaction
 * that cancels or replaces a timer also publishes a receipt under the timer's key. A timer may come
 * before its receipt in that key's order, or not at all, but never after it.
 */
final class TimerChecker {
  private final List<String> violations = new ArrayList<>();

  private TimerChecker() {}

  /** Each violation starts with "timers". */
  static List<String> check(List<Input> inputs, EndState end) {
    TimerChecker checker = new TimerChecker();
    Map<String, List<TimerArrival>> arrivals =
        end.timerArrivals().stream().collect(groupingBy(TimerArrival::timer));
    inputs.stream()
        .filter(input -> input.timerUse() != TimerUse.NONE)
        .collect(groupingBy(Input::timer))
        .forEach(
            (timer, users) -> checker.check(timer, users, arrivals.getOrDefault(timer, List.of())));
    for (TimerArrival one : end.timerArrivals()) {
      if (one.arrivedAt() < one.notBefore()) {
        checker.report(
            "%s arrived %d ms early".formatted(one.timer(), one.notBefore() - one.arrivedAt()));
      }
    }
    if (end.waitingTimers() > 0) {
      checker.report(end.waitingTimers() + " stayed in the store, though due or cancelled");
    }
    return checker.violations;
  }

  private void check(String timer, List<Input> users, List<TimerArrival> arrivals) {
    long committed = users.stream().filter(input -> !input.mustFail()).count();
    boolean ended = committed == 2;
    boolean replaced = ended && users.get(0).timerUse() == TimerUse.REPLACED;
    List<Firing> originals = firings(arrivals, Role.ORIGINAL);
    List<Firing> receipts = firings(arrivals, Role.RECEIPT);
    expectCount(timer, originals, committed == 1 ? 1 : 0, committed == 0 ? 0 : 1);
    expectCount(timer + "'s receipt", receipts, ended ? 1 : 0, ended ? 1 : 0);
    expectCount(
        timer + "'s replacement",
        firings(arrivals, Role.REPLACEMENT),
        replaced ? 1 : 0,
        replaced ? 1 : 0);
    boolean isLaterInSequence =
        originals.stream()
            .anyMatch(
                original ->
                    receipts.stream()
                        .anyMatch(one -> one.sequence > 0 && one.sequence < original.sequence));
    boolean arrivedLater =
        !originals.isEmpty()
            && firstTime(arrivals, Role.RECEIPT) < firstTime(arrivals, Role.ORIGINAL);
    if (isLaterInSequence || arrivedLater) {
      report(timer + " fired after it was " + (replaced ? "replaced" : "cancelled"));
    }
  }

  private static long firstTime(List<TimerArrival> arrivals, Role role) {
    return arrivals.stream()
        .filter(one -> one.role() == role)
        .mapToLong(TimerArrival::arrivedAt)
        .min()
        .orElse(Long.MAX_VALUE);
  }

  /**
   * One entry into the outbox, however often it was delivered. A timer gets its id when it is set,
   * so only the sequence shows that it fired twice.
   */
  private record Firing(String outboxId, long sequence) {}

  private static List<Firing> firings(List<TimerArrival> arrivals, Role role) {
    return arrivals.stream()
        .filter(one -> one.role() == role)
        .map(one -> new Firing(one.outboxId(), one.sequence()))
        .distinct()
        .toList();
  }

  private void expectCount(String what, List<Firing> firings, int least, int most) {
    if (firings.size() < least) {
      report(what + " never arrived");
    } else if (firings.size() > most) {
      report(what + " arrived too often: " + firings);
    }
  }

  private void report(String violation) {
    violations.add("timers: " + violation);
  }
}
