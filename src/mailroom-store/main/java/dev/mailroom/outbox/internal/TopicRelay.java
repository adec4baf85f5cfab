package dev.mailroom.outbox.internal;

import dev.mailroom.Outage;
import dev.mailroom.internal.Backoff;
import dev.mailroom.internal.LogContext;
import dev.mailroom.internal.Text;
import dev.mailroom.internal.TroubleLog;
import dev.mailroom.outbox.spi.OutboxLog;
import dev.mailroom.outbox.spi.OutboxRecord;
import java.time.Duration;
import java.time.InstantSource;
import java.util.List;
import java.util.concurrent.atomic.AtomicBoolean;

/** Sends the records in those shards of one topic that this process holds the leases of. */
final class TopicRelay implements Runnable {
  private static final long RENEWAL_MILLIS = 2000;

  /** A relay that has failed for this long lets the others try, and stands by for a while. */
  private static final long FAILING_MILLIS = 10_000;

  private static final long STANDBY_MILLIS = 60_000;

  /** While shards are changing hands, the leases are renewed this often. */
  private static final long HANDOVER_MILLIS = 200;

  /** Polls are frequent after work, because an index may lag, and then slow to one a second. */
  private static final Backoff POLL_BACKOFF = new Backoff(50, 1000);

  private final Relays relays;
  private final String topic;
  private final InstantSource clock;
  private final ShardLeases leases;
  private final Forwarder forwarder;
  private final TroubleLog storeTrouble;
  private final AtomicBoolean woken = new AtomicBoolean();
  private volatile boolean stopping;
  private volatile Duration lag = Duration.ZERO;

  private long renewAt = Long.MIN_VALUE;
  private long standsByUntil = Long.MIN_VALUE;
  private long pollAt = Long.MIN_VALUE;
  private int emptyPolls;

  TopicRelay(Relays relays, String topic, InstantSource clock) {
    this.relays = relays;
    this.topic = topic;
    this.clock = clock;
    this.leases = relays.leasesOf(topic);
    TroubleLog sendTrouble = new TroubleLog(LogContext.LOG, clock, "relay");
    this.forwarder = new Forwarder(relays, clock, sendTrouble, true);
    this.storeTrouble = new TroubleLog(LogContext.LOG, clock, "relay to " + topic);
  }

  void wake() {
    if (!woken.getAndSet(true)) {
      forwarder.wake();
    }
  }

  /** Returns the age of the oldest record that this relay was working on at its last renewal. */
  Duration lag() {
    return lag;
  }

  /** Tells the relay to finish the requests in flight, release its leases and end. */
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
          storeTrouble.failed(Text.withoutPayload(e) + "; trying again");
          if (stopping) {
            return;
          }
          Thread.sleep(POLL_BACKOFF.longestMillis());
        }
      }
      leases.leave();
    } catch (InterruptedException | Outage leaseRunsOut) {
      // What was not removed is sent again by the next relay.
    } finally {
      relays.log.relaysAlone(topic, false);
    }
  }

  private void step() throws InterruptedException {
    if (!stopping && clock.millis() >= renewAt) {
      renew();
    }
    String shards = stopping ? "" : leases.shards();
    boolean working = !shards.isEmpty();
    forwarder.keepOnly(shards);
    forwarder.send();
    if (forwarder.isMidPage()) {
      // Nothing is sent while this thread waits for the store, so it goes there once for each page.
      forwarder.awaitAnswers(renewAt - clock.millis());
      return;
    }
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
      long until = Math.min(renewAt, working ? pollAt : Long.MAX_VALUE);
      forwarder.awaitAnswers(stopping ? POLL_BACKOFF.longestMillis() : Math.max(now, until) - now);
    }
  }

  private void renew() {
    String before = leases.shards();
    if (forwarder.hasFailedFor(FAILING_MILLIS)) {
      standsByUntil = clock.millis() + STANDBY_MILLIS;
    }
    // A process that only reads the topic may lack the permission to send to it.
    boolean onlyReads = relays.topics.names.writerOf(topic).isEmpty();
    leases.renew(onlyReads || clock.millis() < standsByUntil, forwarder::isBusyWith);
    renewAt = clock.millis() + (leases.isSettled() ? RENEWAL_MILLIS : HANDOVER_MILLIS);
    if (!leases.shards().equals(before)) {
      woken.set(true);
    }
    relays.log.relaysAlone(topic, leases.shards().length() == OutboxLog.SHARDS.length());
    lag = forwarder.lag();
  }

  private void poll() {
    List<OutboxRecord> page =
        forwarder.hasRoom()
            ? relays.log.pending(topic, leases.shards(), forwarder.busyLanes())
            : List.of();
    forwarder.add(page);
    forwarder.send();
    pollAt = clock.millis() + (page.isEmpty() ? POLL_BACKOFF.millisAfter(++emptyPolls) : 0);
  }
}
