package dev.mailroom.consume.internal;

import dev.mailroom.consume.LoopOptions;
import dev.mailroom.internal.TroubleLog;
import dev.mailroom.spi.Source;

/**
 * Slows intake while nearly every run throws {@code RetryAfter}, as when an API throttles.
 * Receiving more would only call that API more, and use up the messages' receives. Not thread-safe.
 */
final class WaitThrottle {
  /** Each finished message earns this much credit, so intake slows when over 19 in 20 wait. */
  private static final int WAITS_FOR_AN_END = 19;

  private static final int MIN_CREDIT = 10;
  private static final long FIRST_PAUSE_MILLIS = 1000;
  private static final long LONGEST_PAUSE_MILLIS = 5000;
  private static final long LONG_WAIT_MILLIS = 5000;

  private final TroubleLog slowed;
  private final TroubleLog waiting;
  private final long maxCredit;

  /** How many more messages may ask to wait before intake slows. */
  private long credit;

  private long pause = FIRST_PAUSE_MILLIS;
  private long nextAt;

  WaitThrottle(Source source, LoopOptions options) {
    this.slowed = Telemetry.troubleLog(options, source);
    this.waiting = Telemetry.troubleLog(options, source);
    this.credit = Math.max(MIN_CREDIT, options.concurrency());
    this.maxCredit = Math.max(10L * MIN_CREDIT, 2 * credit);
  }

  void postponed(Job job, long now) {
    if (job.postponements++ == 0) {
      job.postponedSince = now;
      if (credit > 0 && --credit == 0) {
        nextAt = now + pause;
        slowed.failed("nearly every message asks to wait, so intake slows until one ends");
      }
    } else if (now - job.postponedSince >= LONG_WAIT_MILLIS) {
      waiting.failed(
          "%s keeps waiting: it has asked to %d times in %d s"
              .formatted(job.message, job.postponements, (now - job.postponedSince) / 1000));
    }
  }

  /** Records a run that ended without asking to wait. */
  void ended() {
    if (credit == 0) {
      slowed.ended("intake is back at full speed");
    }
    credit = Math.min(maxCredit, credit + WAITS_FOR_AN_END);
    pause = FIRST_PAUSE_MILLIS;
  }

  boolean isSlow() {
    return credit == 0;
  }

  /** While intake is slow, one message is received now and then, as later ones may not wait. */
  boolean letsOneIn(long now) {
    return now >= nextAt;
  }

  void letOneIn(long now) {
    pause = Math.min(LONGEST_PAUSE_MILLIS, 2 * pause);
    nextAt = now + pause;
  }
}
