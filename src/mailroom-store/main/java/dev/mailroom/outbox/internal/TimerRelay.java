package dev.mailroom.outbox.internal;

import dev.mailroom.internal.Digest;
import dev.mailroom.internal.LogContext;
import dev.mailroom.internal.SteadyClock;
import dev.mailroom.internal.Text;
import dev.mailroom.internal.TroubleLog;
import java.time.Duration;
import java.util.Optional;
import java.util.TreeMap;
import java.util.UUID;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import java.util.function.BooleanSupplier;

/** Moves timers into the outbox as they fall due. Each topic's own relay then sends them. */
final class TimerRelay {
  /** The lease only spares replicas from conflicting, so it is short for a quick takeover. */
  private static final Duration LEASE = Duration.ofSeconds(1);

  private static final long POLL_MILLIS = 500;
  private static final int MAX_PASSES = 3;

  private final Relays relays;
  private final TroubleLog trouble = new TroubleLog(LogContext.LOG, SteadyClock.INSTANCE, "timers");
  private final String owner = UUID.randomUUID().toString();

  TimerRelay(Relays relays) {
    this.relays = relays;
  }

  /** Fires timers until it is stopped. */
  void run(BooleanSupplier stopped) {
    while (!stopped.getAsBoolean()) {
      try {
        if (new TimerPass(relays, trouble, () -> !stopped.getAsBoolean() && takeLease())
            .run()
            .isEmpty()) {
          trouble.ended("no timer is overdue");
        }
      } catch (RuntimeException | Error e) {
        if (!stopped.getAsBoolean()) {
          trouble.failed(Text.withoutPayload(e) + "; trying again");
        }
      }
      LockSupport.parkNanos(TimeUnit.MILLISECONDS.toNanos(POLL_MILLIS));
    }
  }

  /** Services that share a store have other topics, and so each has a lease of its own. */
  private boolean takeLease() {
    String name =
        "(timers) "
            + Digest.of(
                "" + relays.topics.topicNames(),
                "" + new TreeMap<>(relays.topics.names.addresses()));
    return relays.log.takeLease(name, owner, LEASE);
  }

  /**
   * Fires the timers that are due now, for at most this long.
   *
   * @return how long the first timer that is left is overdue, if one is left
   */
  Optional<Duration> fireAll(Duration time) {
    long deadline = SteadyClock.INSTANCE.millis() + time.toMillis();
    BooleanSupplier hasTime = () -> SteadyClock.INSTANCE.millis() < deadline;
    Optional<Duration> overdue = new TimerPass(relays, trouble, hasTime).run();
    for (int pass = 1; pass < MAX_PASSES && overdue.isPresent() && hasTime.getAsBoolean(); pass++) {
      LockSupport.parkNanos(TimeUnit.MILLISECONDS.toNanos(POLL_MILLIS / 5));
      overdue = new TimerPass(relays, trouble, hasTime).run();
    }
    return overdue;
  }

  boolean hasDue() {
    return new TimerPass(relays, trouble, () -> false).run().isPresent();
  }
}
