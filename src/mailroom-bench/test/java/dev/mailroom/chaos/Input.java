package dev.mailroom.chaos;

import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Random;

/**
 * One event that a trial sends, maybe more than once. Its number is its id and its version.
 *
 * @param weight what it adds to its key's sum, so that a loss and a repeat cannot cancel out
 * @param field the one of its key's fields that it sets to its number
 */
record Input(int n, int key, long weight, String field, boolean publishes, Kind kind) {
  private static final int PER_KEY = 20;
  private static final int SHUFFLED_AMONG = 100;

  enum Kind {
    GOOD,
    /** Fails on its first try in each process. */
    FLAKY,
    BAD
  }

  static List<Input> generate(int count, Random random) {
    List<Input> inputs = new ArrayList<>();
    for (int n = 0; n < count; n++) {
      Kind kind = n % 97 == 13 ? Kind.BAD : n % 53 == 5 ? Kind.FLAKY : Kind.GOOD;
      inputs.add(
          new Input(
              n,
              n / PER_KEY,
              random.nextLong(1L << 40),
              random.nextBoolean() ? "a" : "b",
              n % 5 == 0,
              kind));
    }
    return inputs;
  }

  /** What is sent: a tenth of them twice, and unless the source keeps order, out of order. */
  static List<Input> sends(List<Input> inputs, boolean ordered, Random random) {
    List<Input> sends = new ArrayList<>();
    for (Input input : inputs) {
      sends.add(input);
      if (random.nextInt(10) == 0) {
        sends.add(inputs.get(Math.max(0, input.n - random.nextInt(3 * SHUFFLED_AMONG))));
      }
    }
    for (int from = 0; !ordered && from < sends.size(); from += SHUFFLED_AMONG) {
      Collections.shuffle(
          sends.subList(from, Math.min(sends.size(), from + SHUFFLED_AMONG)), random);
    }
    return sends;
  }

  String toJson() {
    return "{\"n\":%d,\"key\":%d,\"weight\":%d,\"field\":\"%s\",\"publishes\":%b,\"kind\":\"%s\"}"
        .formatted(n, key, weight, field, publishes, kind);
  }
}
