package dev.mailroom.chaos;

import java.util.Map;
import java.util.Random;
import java.util.TreeMap;

/** The trouble that the proxies make just now. */
final class Weather {
  enum Trouble {
    NONE,
    /** The server acts, and its reply never arrives. */
    DROPPED_REPLIES,
    DELAYED_REPLIES,
    /** AWS alone. */
    THROTTLING,
    /**
     * SQS alone: it acts on a batch and calls a part failed, or says yes to a delete and keeps it.
     */
    PARTIAL_FAILURES,
    /** No request gets through. */
    OUTAGE
  }

  private final Random random;
  private final Map<Trouble, Integer> hits = new TreeMap<>();
  private Trouble now = Trouble.NONE;

  Weather(long seed) {
    random = new Random(seed);
  }

  synchronized void set(Trouble trouble) {
    now = trouble;
  }

  /** Whether a request meets this trouble. All meet an outage, and a third any other. */
  synchronized boolean strikes(Trouble trouble) {
    boolean strikes = now == trouble && (trouble == Trouble.OUTAGE || random.nextInt(3) == 0);
    if (strikes) {
      hits.merge(trouble, 1, Integer::sum);
    }
    return strikes;
  }

  /** How many requests met each trouble. */
  synchronized Map<Trouble, Integer> hits() {
    return new TreeMap<>(hits);
  }
}
