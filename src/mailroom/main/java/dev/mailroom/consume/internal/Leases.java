package dev.mailroom.consume.internal;

import dev.mailroom.consume.LoopOptions;
import dev.mailroom.consume.internal.Lease.PendingAction;
import dev.mailroom.internal.Backoff;
import dev.mailroom.internal.Text;
import dev.mailroom.internal.TroubleLog;
import dev.mailroom.spi.Source;
import dev.mailroom.spi.Source.Delivery;
import dev.mailroom.spi.Source.Hold;
import dev.mailroom.spi.Source.Result;
import java.time.Duration;
import java.time.InstantSource;
import java.util.ArrayList;
import java.util.Collections;
import java.util.EnumMap;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.Executor;
import org.jspecify.annotations.Nullable;

/**
 * Sends extensions, acknowledgements and releases to the source. They go in batches, and each entry
 * that fails is retried on its own schedule.
 */
final class Leases {
  private static final int MAX_REQUESTS = 32;
  private static final long LINGER_MILLIS = 200;

  /** An acknowledgement is retried this long after its lease ends, as it may still be accepted. */
  private static final long PATIENCE_MILLIS = 120_000;

  private final Source source;
  private final Executor executor;
  private final InstantSource clock;
  private final boolean heartbeat;
  private final int batchSize;
  private final long leaseMillis;
  private final long longestLeaseMillis;
  private final Backoff backoff;
  private final Map<PendingAction, TroubleLog> trouble = new EnumMap<>(PendingAction.class);
  private final TroubleLog losses;
  private final Map<String, Lease> all = new LinkedHashMap<>();
  private final Set<Lease> toAcknowledge = new LinkedHashSet<>();
  private int requests;

  Leases(Source source, LoopOptions options, Executor executor) {
    this.source = source;
    this.executor = executor;
    this.clock = options.clock();
    this.heartbeat = options.heartbeat();
    this.batchSize = source.limits().maxSettle();
    this.leaseMillis = Durations.millis(source.limits().lease());
    this.longestLeaseMillis = Durations.millis(source.limits().longestLease());
    this.backoff = new Backoff(100, Math.min(2000, Math.max(100, leaseMillis / 8)));
    this.losses = Telemetry.troubleLog(options, source);
    for (PendingAction action : PendingAction.values()) {
      trouble.put(action, Telemetry.troubleLog(options, source));
    }
  }

  /** Starts a lease. For a message that is already held, it updates the handle and returns null. */
  synchronized @Nullable Lease take(Delivery delivery, long now) {
    Lease held = all.get(delivery.sourceId());
    boolean fresh = held == null || held.action == PendingAction.RELEASE;
    Lease lease = held;
    if (lease == null || fresh) {
      lease = new Lease(delivery.sourceId(), delivery.handle());
      lease.message = delivery.message();
      lease.heartbeat = heartbeat;
      all.put(lease.sourceId, lease);
    }
    lease.handle = delivery.handle();
    lease.receivedAt = now;
    lease.endsAt = now + leaseMillis;
    lease.notBefore = now;
    return fresh ? lease : null;
  }

  /** Whether the message may be with another consumer by now. */
  synchronized boolean hasEnded(Lease lease, long now) {
    return leaseMillis > 0 && now >= lease.endsAt;
  }

  /** While Mailroom makes a message wait, its lease is extended even with the heartbeat off. */
  synchronized void setWaiting(Lease lease, boolean waiting) {
    lease.heartbeat = heartbeat || waiting;
  }

  synchronized void acknowledge(Lease lease, boolean atOnce, long now) {
    lease.message = null;
    lease.action = PendingAction.ACKNOWLEDGE;
    lease.decidedAt = now;
    lease.notBefore = now;
    lease.sendBy = atOnce ? now : Math.min(now + LINGER_MILLIS, lease.endsAt - leaseMillis / 4);
    toAcknowledge.add(lease);
    if (atOnce || toAcknowledge.size() >= batchSize) {
      sendAcknowledgements(false, now);
    }
  }

  synchronized void release(Lease lease, long visibleAt, long now) {
    lease.action = PendingAction.RELEASE;
    lease.notBefore = now;
    lease.visibleAt = visibleAt;
  }

  /** Lets a lease run out. */
  synchronized void forget(Lease lease) {
    all.remove(lease.sourceId, lease);
  }

  synchronized int size() {
    return all.size();
  }

  /** Sends what is due. In a hurry, acknowledgements do not wait to fill a request. */
  synchronized void tick(boolean hurry, long now) {
    all.values().removeIf(lease -> lease.action == PendingAction.RELEASE && hasEnded(lease, now));
    List<Lease> releases = new ArrayList<>();
    List<Lease> extensions = new ArrayList<>();
    boolean extensionIsDue = false;
    for (Lease lease : all.values()) {
      if (lease.action == PendingAction.RELEASE && lease.canSend(now)) {
        releases.add(lease);
      } else if (canExtend(lease, now) && lease.endsAt - now <= leaseMillis * 2 / 3) {
        // Leases that will soon be due are extended too, to fill the request.
        extensions.add(lease);
        extensionIsDue |= lease.endsAt - now <= leaseMillis / 2;
      }
    }
    if (extensionIsDue) {
      send(PendingAction.KEEP, extensions, now);
    }
    send(PendingAction.RELEASE, releases, now);
    sendAcknowledgements(hurry, now);
  }

  private boolean canExtend(Lease lease, long now) {
    return lease.action == PendingAction.KEEP
        && lease.heartbeat
        && lease.canSend(now)
        && now < lease.endsAt
        && lease.endsAt < lease.receivedAt + longestLeaseMillis;
  }

  private void sendAcknowledgements(boolean hurry, long now) {
    if (requests == MAX_REQUESTS) {
      return;
    }
    List<Lease> leases = new ArrayList<>();
    int lastDue = -1;
    for (Lease lease : toAcknowledge) {
      if (lease.canSend(now)) {
        lastDue = hurry || lease.sendBy <= now ? leases.size() : lastDue;
        leases.add(lease);
      }
    }
    int inFullRequests = leases.size() - leases.size() % batchSize;
    int count = lastDue >= inFullRequests ? leases.size() : inFullRequests;
    send(PendingAction.ACKNOWLEDGE, leases.subList(0, count), now);
  }

  private record Entry(Lease lease, Hold hold) {}

  private void send(PendingAction action, List<Lease> leases, long now) {
    for (int from = 0; from < leases.size() && requests < MAX_REQUESTS; from += batchSize) {
      List<Entry> entries = new ArrayList<>();
      for (Lease lease : leases.subList(from, Math.min(leases.size(), from + batchSize))) {
        long until = action == PendingAction.RELEASE ? lease.visibleAt : now + leaseMillis;
        long millis = Math.max(0, Math.min(until, lease.receivedAt + longestLeaseMillis) - now);
        entries.add(
            new Entry(lease, new Hold(lease.handle, Duration.ofMillis(millis), lease.message)));
      }
      executor.execute(() -> apply(action, entries, request(action, entries), now));
      requests++;
      for (Entry entry : entries) {
        entry.lease.inRequest = true;
        toAcknowledge.remove(entry.lease);
      }
    }
  }

  private List<Result> request(PendingAction action, List<Entry> entries) {
    List<Hold> holds = entries.stream().map(Entry::hold).toList();
    TroubleLog log = Objects.requireNonNull(trouble.get(action));
    String doing =
        switch (action) {
          case KEEP -> "extending leases";
          case ACKNOWLEDGE -> "acknowledging";
          case RELEASE -> "releasing";
        };
    try {
      List<Result> results =
          switch (action) {
            case KEEP -> source.extend(holds);
            case ACKNOWLEDGE -> source.acknowledge(holds.stream().map(Hold::handle).toList());
            case RELEASE -> source.release(holds);
          };
      if (results.contains(Result.TRY_AGAIN)) {
        log.failed(doing + " failed for some messages, and is retried for those");
      } else {
        log.ended(doing + " works again");
      }
      return results;
    } catch (RuntimeException | Error e) {
      log.failed(doing + " failed, and is retried: " + Text.firstLine(e));
      return Collections.nCopies(entries.size(), Result.TRY_AGAIN);
    }
  }

  private synchronized void apply(
      PendingAction action, List<Entry> entries, List<Result> results, long sent) {
    requests--;
    long now = clock.millis();
    // Entries that failed together get one retry time, so that they share a request again.
    long retryAt = now + backoff.millisAfter(entries.get(0).lease.failures + 1);
    for (int i = 0; i < entries.size(); i++) {
      Lease lease = entries.get(i).lease;
      Hold hold = entries.get(i).hold;
      lease.inRequest = false;
      // An answer for an older handle proves nothing: SQS may report success and do nothing.
      if (hold.handle().equals(lease.handle)) {
        apply(action, lease, results.get(i), sent + hold.duration().toMillis(), retryAt);
      }
      if (lease.action == PendingAction.ACKNOWLEDGE && lease.equals(all.get(lease.sourceId))) {
        toAcknowledge.add(lease);
      }
    }
  }

  private void apply(
      PendingAction action, Lease lease, Result result, long heldUntil, long retryAt) {
    boolean hopeless =
        action == PendingAction.ACKNOWLEDGE
            && retryAt > Math.max(lease.endsAt, lease.decidedAt) + PATIENCE_MILLIS;
    if (result == Result.TRY_AGAIN && !hopeless) {
      lease.failures++;
      lease.notBefore = retryAt;
      return;
    }
    lease.failures = 0;
    if (result != Result.DONE && action != PendingAction.RELEASE) {
      String id = Text.oneLine(lease.sourceId);
      losses.failed("lost the lease on message " + id + "; it may be delivered again");
    }
    if (action == PendingAction.KEEP) {
      lease.endsAt = result == Result.DONE ? heldUntil : clock.millis();
    } else {
      forget(lease);
    }
  }
}
