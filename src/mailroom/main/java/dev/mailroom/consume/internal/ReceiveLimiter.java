package dev.mailroom.consume.internal;

import dev.mailroom.internal.Backoff;
import dev.mailroom.spi.Source;
import dev.mailroom.spi.WorkerPool;
import java.util.ArrayDeque;
import java.util.Deque;

/**
 * Decides when to receive and how many messages: enough to refill slots without a gap, in full
 * requests where possible, and no more than will start within a second. Not thread-safe.
 */
final class ReceiveLimiter {
  private static final int SMALL_REQUEST = 10;
  private static final long LOOK_AHEAD_MILLIS = 1000;
  private static final long REST_MILLIS = 200;
  private static final Backoff BACKOFF = new Backoff(200, 10_000);

  /** Bodies are parsed and copied on their way, so they get a small share of the heap. */
  private static final long MAX_CHARACTERS = Runtime.getRuntime().maxMemory() / 32;

  /**
   * Limits the messages in requests under way. Each could have 1 MiB, which takes 2.4 MB while it
   * is received, and the rest of the process needs 128 MB.
   */
  private static final long MAX_REQUESTED =
      Math.max(SMALL_REQUEST, ((Runtime.getRuntime().maxMemory() >> 20) - 128) * 10 / 24);

  private final WorkerPool pool;
  private final int concurrency;
  private final int maxReceive;
  private final int maxPolls;
  private final long maxAhead;
  private final long maxLeases;
  private final Deque<Long> recentFinishes = new ArrayDeque<>();
  private double meanRunMillis = -1;
  private long heldCharacters;
  private long largestRecentBody;
  private int polls;
  private int allowedPolls = 1;
  private int requested;
  private int failuresInARow;
  private long notBefore = Long.MIN_VALUE;

  ReceiveLimiter(WorkerPool pool, Source.SourceLimits limits) {
    this.pool = pool;
    this.concurrency = pool.concurrency();
    this.maxReceive = limits.maxReceive();
    this.maxPolls = limits.maxPolls();
    this.maxAhead = 2L * concurrency + (long) limits.receivesAhead() * maxReceive;
    this.maxLeases = 6L * concurrency + 2000;
  }

  /** Reserves a receive and returns its size, or returns 0 if none is due. */
  int reserve(int freeSlots, PendingJobs pending, int leases, long now) {
    if (polls >= allowedPolls
        || (polls > 0 && !pool.allowsExtraReceive())
        || now < notBefore
        || isOver(1.0, leases)) {
      return 0;
    }
    // Jobs behind others of their group cannot fill a slot, so they only cut the look-ahead.
    long unfilled = (long) freeSlots - pending.ready() - requested;
    long wanted = unfilled + Math.max(0, startsAhead(now) - pending.following());
    long fullRequest = fittingRequest();
    boolean runningDry = unfilled > 0 || (pending.ready() == 0 && polls == 0);
    if (wanted <= 0
        || requested + Math.min(wanted, fullRequest) > MAX_REQUESTED
        || (wanted < fullRequest && !runningDry)) {
      return 0;
    }
    int size = (int) Math.min(wanted, fullRequest);
    if (polls++ > 0) {
      pool.countExtraReceive(1);
    }
    requested += size;
    return size;
  }

  /** Reserves a receive of one message, unless another is under way or too much is held. */
  boolean reserveOne(int leases, long now) {
    if (polls > 0 || now < notBefore || isOver(1.0, leases)) {
      return false;
    }
    polls++;
    requested++;
    return true;
  }

  /** Returns the largest receive that the heap can take, judging by recent bodies. */
  private long fittingRequest() {
    long fitting = largestRecentBody == 0 ? 0 : MAX_CHARACTERS / 2 / largestRecentBody;
    return Math.min(Math.min(maxReceive, MAX_REQUESTED), Math.max(SMALL_REQUEST, fitting));
  }

  /** Estimates the starts in the next second, from recent finishes and the mean length of a run. */
  private long startsAhead(long now) {
    while (!recentFinishes.isEmpty() && recentFinishes.element() <= now - LOOK_AHEAD_MILLIS) {
      recentFinishes.remove();
    }
    double byLength = concurrency * (LOOK_AHEAD_MILLIS / Math.max(1, meanRunMillis));
    return Math.min(recentFinishes.size(), (long) byLength);
  }

  /** Whether so much is held that long waits should go back to the source. */
  boolean isCrowded(int leases) {
    return isOver(0.5, leases);
  }

  private boolean isOver(double share, int leases) {
    return leases >= share * maxLeases
        || heldCharacters + requested * largestRecentBody >= share * MAX_CHARACTERS;
  }

  /**
   * Records a finished receive. More receives may overlap while they come back at least half full
   * and the slots still run dry. An idle queue gets one at a time.
   */
  void received(int size, int fresh, boolean ranDry, long startedAt, long now) {
    end(size);
    failuresInARow = 0;
    if (fresh == 0) {
      allowedPolls = 1;
      // Short polling would spin on an empty queue.
      notBefore = Math.max(notBefore, startedAt + REST_MILLIS);
      return;
    }
    notBefore = now;
    if (fresh * 2 < size) {
      allowedPolls = Math.max(1, allowedPolls - 1);
    } else if (ranDry) {
      allowedPolls = Math.min(maxPolls, allowedPolls + 1);
    }
  }

  void failed(int size, long now) {
    end(size);
    allowedPolls = 1;
    // Overlapping receives fail together, and that is one failure.
    if (now >= notBefore) {
      notBefore = now + BACKOFF.millisAfter(++failuresInARow);
    }
  }

  private void end(int size) {
    if (--polls > 0) {
      pool.countExtraReceive(-1);
    }
    requested -= size;
  }

  void hold(Job job) {
    heldCharacters += job.size;
    largestRecentBody = Math.max(job.size, largestRecentBody * 15 / 16);
  }

  void remove(Job job) {
    heldCharacters -= job.size;
  }

  void finished(Run run, long now) {
    long millis = now - run.startedAt;
    meanRunMillis = meanRunMillis < 0 ? millis : meanRunMillis * 0.9 + millis * 0.1;
    recentFinishes.add(now);
    if (recentFinishes.size() > maxAhead) {
      recentFinishes.remove();
    }
  }

  boolean isFailing() {
    return failuresInARow > 0;
  }

  boolean isPolling() {
    return polls > 0;
  }
}
