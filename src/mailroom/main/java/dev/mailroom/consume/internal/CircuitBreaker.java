package dev.mailroom.consume.internal;

import dev.mailroom.Outage;
import dev.mailroom.internal.Backoff;
import dev.mailroom.internal.Text;
import dev.mailroom.internal.TroubleLog;
import org.jspecify.annotations.Nullable;

/**
 * Holds work back during a pause or an outage. During an outage it lets one message at a time
 * through as a probe, to learn whether the outage is over. Not thread-safe.
 */
final class CircuitBreaker {
  private static final Backoff BACKOFF = new Backoff(250, 5000);

  /** After this many failed probes a new message is tried, as the held ones may be at fault. */
  private static final int PROBES_BEFORE_ANOTHER = 3;

  /** The gap between new messages doubles up to this, which is about one message a minute. */
  private static final int MAX_PROBES_BETWEEN = 12;

  private final TroubleLog trouble;
  private int othersTried;
  private int anotherAt = PROBES_BEFORE_ANOTHER;
  private long pausedUntil = Long.MIN_VALUE;
  private int failedProbes;
  private long probeAt;
  private @Nullable Run probe;
  private long recoveries;
  private boolean wantsAnother;
  private String cause = "";

  CircuitBreaker(TroubleLog trouble) {
    this.trouble = trouble;
  }

  void pauseUntil(long time) {
    pausedUntil = time;
  }

  /** Whether work flows freely, with no pause and no outage. */
  boolean isClosed(long now) {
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

  /** Returns when to retry a job that {@link #failsAlone}. The breaker stays closed for others. */
  long failedAlone(Job job, Outage outage, long now) {
    trouble.failed(
        job.message
            + " meets an outage that others do not, and is retried: "
            + Text.firstLine(outage));
    return now + BACKOFF.millisAfter(++job.outages);
  }

  /** Whether to receive a new message to probe with. It is true once for each failed probe. */
  boolean asksForAnother(long now) {
    boolean asks = wantsAnother && now >= pausedUntil;
    wantsAnother = false;
    return asks;
  }

  boolean isInOutage() {
    return failedProbes > 0;
  }

  /** Describes the latest outage. */
  String cause() {
    return cause;
  }

  void failed(Run run, Outage outage, long now) {
    if (run.job.outages++ == 0) {
      run.job.recoveriesBefore = recoveries;
      if (run.equals(probe) && failedProbes >= anotherAt) {
        anotherAt = failedProbes + Math.min(MAX_PROBES_BETWEEN, 2 << Math.min(othersTried++, 4));
      }
    }
    if (failedProbes == 0 || run.equals(probe)) {
      probe = null;
      probeAt = now + BACKOFF.millisAfter(++failedProbes);
      wantsAnother = failedProbes >= anotherAt;
    }
    cause = Text.firstLine(outage);
    trouble.failed(cause + "; intake is paused, and no message is failed");
  }

  /** Only a probe closes the breaker, as a run that began before the outage proves nothing. */
  void passed(Run run) {
    if (run.equals(probe)) {
      reset();
      recoveries++;
      trouble.ended("the outage is over");
    }
  }

  /** The run ended without showing whether the outage is over. */
  void withdrawn(Run run) {
    if (run.equals(probe)) {
      probe = null;
    }
  }

  /** Closes the breaker, also when no message is left to probe with. */
  void reset() {
    failedProbes = 0;
    probe = null;
    wantsAnother = false;
    othersTried = 0;
    anotherAt = PROBES_BEFORE_ANOTHER;
  }
}
