package dev.mailroom.outbox.internal;

import dev.mailroom.Outage;
import dev.mailroom.internal.Backoff;
import dev.mailroom.internal.LogContext;
import dev.mailroom.internal.TroubleLog;
import dev.mailroom.outbox.spi.OutboxRecord;
import java.time.Duration;
import java.time.InstantSource;
import java.util.List;
import java.util.UUID;
import java.util.concurrent.atomic.AtomicBoolean;

/** Sends one topic's records whenever this process holds the topic's lease. */
final class TopicRelay implements Runnable {
  static final Duration LEASE = Duration.ofSeconds(8);
  private static final long RENEWAL_MILLIS = 2000;

  /** Polls are frequent after work, because an index may lag, and then slow to one a second. */
  private static final Backoff POLL_BACKOFF = new Backoff(50, 1000);

  private final Relays relays;
  private final String topic;
  private final InstantSource clock;
  private final String owner = UUID.randomUUID().toString();
  private final Forwarder forwarder;
  private final TroubleLog storeTrouble;
  private final AtomicBoolean woken = new AtomicBoolean();
  private volatile boolean stopping;
  private boolean leading;
  private long renewAt = Long.MIN_VALUE;
  private long pollAt = Long.MIN_VALUE;
  private int emptyPolls;

  TopicRelay(Relays relays, String topic, InstantSource clock) {
    this.relays = relays;
    this.topic = topic;
    this.clock = clock;
    TroubleLog sendTrouble = new TroubleLog(LogContext.LOG, clock, "relay");
    this.forwarder = new Forwarder(relays, clock, sendTrouble, true);
    this.storeTrouble = new TroubleLog(LogContext.LOG, clock, "relay to " + topic);
  }

  void wake() {
    if (!woken.getAndSet(true)) {
      forwarder.wake();
    }
  }

  /** Tells the relay to finish the requests in flight, release the lease and end. */
  void stop() {
    stopping = true;
    forwarder.wake();
  }

  @Override
  public void run() {
    try {
      while (!stopping || !forwarder.isIdle()) {
        try {
          step();
          storeTrouble.ended("the store answers again");
        } catch (RuntimeException | Error e) {
          storeTrouble.failed(Relays.describe(e) + "; trying again");
          if (stopping) {
            return;
          }
          Thread.sleep(POLL_BACKOFF.longestMillis());
        }
      }
      if (leading) {
        relays.log.takeLease(topic, owner, Duration.ZERO);
      }
    } catch (InterruptedException | Outage leaseRunsOut) {
      // What was not removed is sent again by the next relay.
    }
  }

  private void step() throws InterruptedException {
    if (!stopping && clock.millis() >= renewAt) {
      leading = relays.log.takeLease(topic, owner, LEASE);
      renewAt = clock.millis() + RENEWAL_MILLIS;
      relays.reportLag(topic, leading ? forwarder.lag() : Duration.ZERO);
    }
    boolean working = leading && !stopping;
    if (!working) {
      forwarder.dropWaiting();
    }
    forwarder.send();
    // Pages skipped a lane while it was buffered, so a finished lane may have new records.
    boolean progressed =
        forwarder.removeAccepted().stream().anyMatch(sent -> !forwarder.holds(sent.lane()));
    if (working && (woken.getAndSet(false) || progressed)) {
      emptyPolls = 0;
      pollAt = Long.MIN_VALUE;
    }
    if (working && clock.millis() >= pollAt) {
      poll();
    }
    if (!stopping || !forwarder.isIdle()) {
      long now = clock.millis();
      forwarder.awaitAnswers(working ? Math.max(now, pollAt) - now : POLL_BACKOFF.longestMillis());
    }
  }

  private void poll() {
    List<OutboxRecord> page =
        forwarder.hasRoom() ? relays.log.pending(topic, forwarder.busyLanes()) : List.of();
    forwarder.add(page);
    forwarder.send();
    pollAt = clock.millis() + (page.isEmpty() ? POLL_BACKOFF.millisAfter(++emptyPolls) : 0);
  }
}
