package dev.mailroom.consume.internal;

import dev.mailroom.Outage;
import dev.mailroom.internal.Backoff;
import dev.mailroom.internal.Text;
import dev.mailroom.internal.TroubleLog;
import org.jspecify.annotations.Nullable;

/**
 * Holds work back during a pause or an outage. In an outage one message at a time goes through, to
 * learn whether it is over. Not safe across threads.
 */
final class CircuitBreaker {
  private static final Backoff BACKOFF = new Backoff(250, 5000);

  /** After this many, it may be the held messages that fail, and not the service. */
  private static final int PROBES_BEFORE_ANOTHER = 3;

  /** The pauses between such messages double, so a long outage takes about one a minute. */
  private static final int MOST_PROBES_BETWEEN = 12;

  private final TroubleLog trouble;
  private int othersTried;
  private int anotherAt = PROBES_BEFORE_ANOTHER;
  private long pausedUntil = Long.MIN_VALUE;
  private int failedProbes;
  private long probeAt;
  private @Nullable Run probe;
  private long recoveries;
  private boolean wantsAnother;

  CircuitBreaker(TroubleLog trouble) {
    this.trouble = trouble;
  }

  void pauseUntil(long time) {
    pausedUntil = time;
  }

  boolean isOpen(long now) {
    return now >= pausedUntil && failedProbes == 0;
  }

  boolean letsOneStart(long now) {
    return now >= pausedUntil && (failedProbes == 0 || (probe == null && now >= probeAt));
  }

  void started(Run run) {
    if (failedProbes > 0) {
      probe = run;
    }
  }

  /** Whether the job meets an outage again though other messages have got through since. */
  boolean failsAlone(Job job) {
    return failedProbes == 0 && job.outages > 0 && job.recoveriesBefore < recoveries;
  }

  /** Gives the time of the next try of a job that {@link #failsAlone}. The others go on. */
  long failedAlone(Job job, Outage outage, long now) {
    trouble.failed(
        job.message
            + " meets an outage that others do not, and is retried: "
            + Text.firstLine(outage));
    return now + BACKOFF.millisAfter(++job.outages);
  }

  /** Says, once after each failed probe, that a message from the source should be tried too. */
  boolean asksForAnother(long now) {
    boolean asks = wantsAnother && now >= pausedUntil;
    wantsAnother = false;
    return asks;
  }

  boolean isInOutage() {
    return failedProbes > 0;
  }

  void failed(Run run, Outage outage, long now) {
    if (run.job.outages++ == 0) {
      run.job.recoveriesBefore = recoveries;
      if (run.equals(probe) && failedProbes >= anotherAt) {
        anotherAt = failedProbes + Math.min(MOST_PROBES_BETWEEN, 2 << Math.min(othersTried++, 4));
      }
    }
    if (failedProbes == 0 || run.equals(probe)) {
      probe = null;
      probeAt = now + BACKOFF.millisAfter(++failedProbes);
      wantsAnother = failedProbes >= anotherAt;
    }
    trouble.failed(Text.firstLine(outage) + "; intake is paused, and no message is failed");
  }

  /** A run from before the outage that ends well says nothing about the present. */
  void passed(Run run) {
    if (run.equals(probe)) {
      reopen();
      recoveries++;
      trouble.ended("the outage is over");
    }
  }

  /** The run ended before it could tell anything. */
  void withdrawn(Run run) {
    if (run.equals(probe)) {
      probe = null;
    }
  }

  /** For when no message is left to probe with. */
  void reopen() {
    failedProbes = 0;
    probe = null;
    wantsAnother = false;
    othersTried = 0;
    anotherAt = PROBES_BEFORE_ANOTHER;
  }
}
