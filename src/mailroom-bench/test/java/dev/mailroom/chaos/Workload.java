package dev.mailroom.chaos;

import dev.mailroom.chaos.Input.Step;
import dev.mailroom.chaos.Input.TimerUse;
import dev.mailroom.chaos.Plan.Code;
import dev.mailroom.chaos.Plan.Extra;
import dev.mailroom.chaos.Plan.Source;
import java.util.ArrayList;
import java.util.Collections;
import java.util.EnumSet;
import java.util.List;
import java.util.Random;
import java.util.Set;
import java.util.stream.IntStream;

/** Makes a trial's messages. A message's number decides its steps. */
record Workload(Plan plan, int count) {
  static final int PER_KEY = 20;
  private static final int SHUFFLED_AMONG = 100;

  /** Stretches of this many messages take turns at sharing a hot counter and sharing nothing. */
  private static final int STRETCH = 200;

  List<Input> inputs(Random random) {
    return IntStream.range(0, count).mapToObj(n -> input(n, random.nextLong(1L << 40))).toList();
  }

  /** What is sent: a tenth of them twice, and unless the source keeps order, out of order. */
  List<Input> sends(List<Input> inputs, Random random) {
    List<Input> sends = new ArrayList<>();
    for (Input input : inputs) {
      sends.add(input);
      // Half of the repeats come so soon that they can share a receive with their original.
      int distance = random.nextInt(random.nextBoolean() ? 5 : 3 * SHUFFLED_AMONG);
      Input earlier = inputs.get(Math.max(0, input.n() - distance));
      if (random.nextInt(10) == 0 && !earlier.does(Step.KILL)) {
        sends.add(earlier);
      }
    }
    for (int from = 0; !isOrdered() && from < sends.size(); from += SHUFFLED_AMONG) {
      Collections.shuffle(
          sends.subList(from, Math.min(sends.size(), from + SHUFFLED_AMONG)), random);
    }
    return sends;
  }

  private Input input(int n, long weight) {
    TimerUse use = timerUse(n);
    boolean isRouted = plan.code() == Code.ROUTES;
    Set<Step> steps = isRouted ? routeSteps(n, use) : javaSteps(n, use);
    steps.addAll(failure(n));
    int key = n / PER_KEY;
    boolean usesHotCounter = !isRouted && isHot(n) && n % 5 != 0;
    return new Input(n, key, weight, usesHotCounter ? -1 - n / STRETCH : key, steps, use);
  }

  private Set<Step> javaSteps(int n, TimerUse use) {
    Set<Step> steps = EnumSet.of(Step.COUNT);
    if (n % 5 == 0 || (isHot(n) && n % 5 == 1)) {
      steps.addAll(Set.of(Step.TAKE_TURN, Step.PUBLISH));
    }
    if (isHot(n) && n % 5 == 2) {
      steps.add(Step.BUMP);
    } else if (isHot(n) && plan.hasTargets()) {
      steps.add(Step.READ_SETTINGS);
      if (n % 50 == 11) {
        steps.add(Step.CHANGE_SETTINGS);
      }
    }
    if (plan.hasTargets()) {
      steps.add(Step.SET_FIELD);
    }
    if (use != TimerUse.NONE) {
      steps.add(Step.USE_TIMER);
      if (use != TimerUse.ALONE && isPairGood(n) && n / PER_KEY % 2 == 1) {
        steps.add(Step.WAIT_LONG);
      }
    }
    if (n % 53 == 5 || n % 50 == 31) {
      steps.add(Step.THROW_ONCE);
    }
    return steps;
  }

  /** A route's write is idempotent, so every message publishes, which shows a repeat. */
  private Set<Step> routeSteps(int n, TimerUse use) {
    Set<Step> steps = EnumSet.of(Step.PUBLISH);
    if (plan.hasTargets()) {
      steps.add(n % 3 == 0 ? Step.MERGE_BY_ALIAS : Step.MERGE_BY_KEY);
    }
    if (use == TimerUse.ALONE || (use != TimerUse.NONE && n % 2 == 0)) {
      steps.add(Step.SET_TIMER);
    } else if (use != TimerUse.NONE) {
      steps.add(use == TimerUse.CANCELLED ? Step.CANCEL_TIMER : Step.REPLACE_TIMER);
    }
    return steps;
  }

  /** The numbers 41 and 66 take turns on a hot counter, where others may read what they wrote. */
  private Set<Step> failure(int n) {
    if (plan.has(Extra.LETHAL) && n == count / 4 / PER_KEY * PER_KEY + 9) {
      return Set.of(Step.KILL);
    } else if (n % 97 == 13 || n % STRETCH == 41) {
      return Set.of(Step.THROW);
    }
    return n % STRETCH == 66 && plan.hasTargets() ? Set.of(Step.WRITE_REFUSED) : Set.of();
  }

  private TimerUse timerUse(int n) {
    // A sabotaged store could leave a timer that waits an hour.
    if (plan.has(Extra.SABOTAGE)) {
      return TimerUse.NONE;
    }
    boolean canPair = plan.code() != Code.ROUTES || (isOrdered() && isPairGood(n));
    return switch (n % PER_KEY) {
      case 3 -> TimerUse.ALONE;
      case 6, 7 -> canPair ? TimerUse.CANCELLED : TimerUse.NONE;
      case 16, 17 -> canPair ? TimerUse.REPLACED : TimerUse.NONE;
      default -> TimerUse.NONE;
    };
  }

  private boolean isPairGood(int n) {
    return (n | 1) < count && failure(n).isEmpty() && failure(n ^ 1).isEmpty();
  }

  private static boolean isHot(int n) {
    return n / STRETCH % 2 == 0;
  }

  private boolean isOrdered() {
    return plan.source() == Source.FIFO;
  }
}
