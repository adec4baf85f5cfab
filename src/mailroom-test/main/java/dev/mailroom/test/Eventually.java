package dev.mailroom.test;

import java.time.Duration;
import org.awaitility.Awaitility;
import org.awaitility.core.ConditionFactory;
import org.awaitility.core.ThrowingRunnable;

/** Waits for what other threads and processes do. The limits only end a test that has failed. */
final class Eventually {
  private Eventually() {}

  static void eventually(ThrowingRunnable assertion) {
    within(Duration.ofSeconds(30)).untilAsserted(assertion);
  }

  /** For whole backlogs on a server that may be emulated. */
  static void inTheEnd(ThrowingRunnable assertion) {
    within(Duration.ofMinutes(4)).pollInterval(Duration.ofMillis(200)).untilAsserted(assertion);
  }

  /** Waits until the assertion holds, and goes on holding over many ticks of the loop. */
  static void steadily(ThrowingRunnable assertion) {
    within(Duration.ofSeconds(30)).during(Duration.ofMillis(400)).untilAsserted(assertion);
  }

  private static ConditionFactory within(Duration limit) {
    return Awaitility.await()
        .atMost(limit)
        .pollInSameThread()
        .dontCatchUncaughtExceptions()
        .pollDelay(Duration.ZERO)
        .pollInterval(Duration.ofMillis(15));
  }
}
