package dev.mailroom.chaos;

import dev.mailroom.chaos.EndState.TimerArrival.Role;
import dev.mailroom.chaos.Input.Step;
import dev.mailroom.chaos.Input.TimerUse;
import dev.mailroom.chaos.Ledger.Counter;
import dev.mailroom.store.PublishOptions;
import dev.mailroom.store.Transaction;
import java.time.Duration;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;

/**
 * What every worker in Java does with a message. No effect of it is idempotent.
 *
 * @param release the number that ends the names of the topics
 */
public record Tally(int release) {
  private static final Set<Integer> TRIED = ConcurrentHashMap.newKeySet();

  private record Result(int n, int counter, long turn, long previous, long bumps, long settings) {}

  private record TimerBody(String timer, Role role, long notBefore) {}

  void apply(Input input, Ledger ledger, Transaction outbox) throws Exception {
    ledger.add("keys", input.key(), Map.of("count", 1L, "sum", input.weight()));
    long settings = input.does(Step.READ_SETTINGS) ? ledger.read("settings", 0).turn() : 0;
    if (input.does(Step.CHANGE_SETTINGS)) {
      ledger.write("settings", 0, ++settings, input.n());
    }
    if (input.does(Step.BUMP)) {
      ledger.add("counters", input.counter(), Map.of("bumps", 1L));
    }
    if (input.does(Step.TAKE_TURN)) {
      Counter seen = ledger.read("counters", input.counter());
      long turn = seen.turn() + 1;
      ledger.write("counters", input.counter(), turn, input.n());
      outbox.publish(
          "out" + release,
          input.counter(),
          new Result(input.n(), input.counter(), turn, seen.last(), seen.bumps(), settings));
    }
    if (input.does(Step.USE_TIMER)) {
      useTimer(input, ledger, outbox);
    }
    if (input.does(Step.KILL)) {
      Runtime.getRuntime().halt(1);
    }
    if (input.does(Step.THROW) || (input.does(Step.THROW_ONCE) && TRIED.add(input.n()))) {
      throw new IllegalStateException("as planned");
    }
  }

  private void useTimer(Input input, Ledger ledger, Transaction outbox) throws Exception {
    int pair = input.n() / 2;
    if (input.timerUse() == TimerUse.ALONE) {
      setTimer(input, Role.ORIGINAL, outbox);
    } else if (ledger.read("pairs", pair).turn() == 0) {
      ledger.write("pairs", pair, 1, input.n());
      setTimer(input, Role.ORIGINAL, outbox);
    } else {
      outbox.publish("timed" + release, input.key(), new TimerBody(input.timer(), Role.RECEIPT, 0));
      if (input.timerUse() == TimerUse.CANCELLED) {
        outbox.cancelTimer("timed" + release, input.timer());
      } else {
        setTimer(input, Role.REPLACEMENT, outbox);
      }
    }
  }

  private void setTimer(Input input, Role role, Transaction outbox) {
    Duration delay =
        role == Role.ORIGINAL && input.does(Step.WAIT_LONG) ? Duration.ofHours(1) : input.delay();
    long notBefore = System.currentTimeMillis() + delay.toMillis();
    PublishOptions later = PublishOptions.after(delay);
    outbox.publish(
        "timed" + release,
        input.key(),
        new TimerBody(input.timer(), role, notBefore),
        input.timerUse() == TimerUse.ALONE ? later : later.timerId(input.timer()));
  }
}
