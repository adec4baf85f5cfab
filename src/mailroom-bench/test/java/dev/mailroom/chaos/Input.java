package dev.mailroom.chaos;

import java.time.Duration;
import java.util.Set;
import org.bson.Document;

/**
 * One event that a trial sends, maybe more than once. Its number is its id and its version.
 *
 * @param key its document, and its FIFO group
 * @param weight what it adds to its key's sum, so that a loss and a repeat cannot cancel out
 * @param counter the counter that it uses, and the key that it publishes its result under
 * @param steps what the worker does with it
 */
record Input(int n, int key, long weight, int counter, Set<Step> steps, TimerUse timerUse) {
  static final Duration LONGEST_DELAY = Duration.ofSeconds(3);

  /** A worker in Java asks for each step, and routes take the steps as event types. */
  enum Step {
    /** Adds to its key's count and sum. */
    COUNT,
    /** Sets one of its key's fields to its number, under its version. */
    SET_FIELD,
    /** Does both in a route, which finds the document by the field "key". */
    MERGE_BY_KEY,
    /** Does the same, but finds the document by the field "alias". */
    MERGE_BY_ALIAS,
    /** Reads its counter, and writes the next turn and its own number there. */
    TAKE_TURN,
    /** Increments another field of its counter without reading it. */
    BUMP,
    READ_SETTINGS,
    CHANGE_SETTINGS,
    PUBLISH,
    /** Sets its pair's timer, or ends it if the other message of the pair came first. */
    USE_TIMER,
    /** Makes its pair's first timer wait an hour, so that it is surely ended in time. */
    WAIT_LONG,
    // Routes cannot read which message came first, so they are told what to do with a timer.
    SET_TIMER,
    CANCEL_TIMER,
    REPLACE_TIMER,
    /** Throws after all other steps, on its first try in each process. */
    THROW_ONCE,
    THROW,
    /** Writes a document that the store refuses, so that it fails only at the commit. */
    WRITE_REFUSED,
    KILL
  }

  /**
   * What becomes of a message's timer. Two messages share a timer that is cancelled or replaced:
   * whichever commits first sets it, and the other ends it.
   */
  enum TimerUse {
    NONE,
    ALONE,
    CANCELLED,
    REPLACED
  }

  boolean does(Step step) {
    return steps.contains(step);
  }

  /** Whether it must end in failed, with no effect. */
  boolean mustFail() {
    return does(Step.THROW) || does(Step.WRITE_REFUSED) || does(Step.KILL);
  }

  /** The field that it sets. */
  String field() {
    return weight % 2 == 0 ? "a" : "b";
  }

  /** The name of its timer. */
  String timer() {
    return timerUse + "-" + key;
  }

  /** The delay of its timer, which is so short that a cancellation races with the firing. */
  Duration delay() {
    return Duration.ofMillis(weight % LONGEST_DELAY.toMillis());
  }

  String toJson() {
    return new Document("n", n)
        .append("key", key)
        .append("weight", weight)
        .append("counter", counter)
        .append("steps", steps.stream().sorted().map(Step::name).toList())
        .append("timerUse", timerUse.name())
        .toJson();
  }
}
