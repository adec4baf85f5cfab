package dev.mailroom.consume.internal;

import java.util.function.IntConsumer;

/** Joins the reasons to hold intake back, and says how much to receive. Not safe across threads. */
record ReceivePlanner(
    ReceiveLimiter intake,
    CircuitBreaker breaker,
    WaitThrottle throttle,
    PendingJobs pending,
    ConcurrencySlots slots,
    Leases leases) {
  /** Books the receives that are due, and passes on the size of each. */
  void plan(long now, IntConsumer receive) {
    if (!breaker.isOpen(now)) {
      if (breaker.asksForAnother(now)
          && !pending.hasReadyWithoutOutage()
          && intake.bookOne(leases.size(), now)) {
        receive.accept(1);
      }
    } else if (!throttle.isSlow()) {
      var load =
          new ReceiveLimiter.Load(
              slots.free(), pending.ready(), pending.following(), leases.size());
      for (int size = intake.book(load, now); size > 0; size = intake.book(load, now)) {
        receive.accept(size);
      }
    } else if (throttle.letsOneIn(now) && intake.bookOne(leases.size(), now)) {
      throttle.letOneIn(now);
      receive.accept(1);
    }
  }
}
