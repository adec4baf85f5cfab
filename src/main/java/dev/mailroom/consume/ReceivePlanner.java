package dev.mailroom.consume;

import java.util.function.IntConsumer;

/** Joins the reasons to hold intake back, and says how much to receive. Not safe across threads. */
record ReceivePlanner(
    Intake intake, Gate gate, WaitThrottle throttle, Lineup lineup, Slots slots, Leases leases) {
  /** Books the receives that are due, and passes on the size of each. */
  void plan(long now, IntConsumer receive) {
    if (!gate.isOpen(now)) {
      if (gate.asksForAnother(now)
          && !lineup.hasReadyWithoutOutage()
          && intake.bookOne(leases.size(), now)) {
        receive.accept(1);
      }
    } else if (!throttle.isSlow()) {
      var load = new Intake.Load(slots.free(), lineup.ready(), lineup.following(), leases.size());
      for (int size = intake.book(load, now); size > 0; size = intake.book(load, now)) {
        receive.accept(size);
      }
    } else if (throttle.letsOneIn(now) && intake.bookOne(leases.size(), now)) {
      throttle.letOneIn(now);
      receive.accept(1);
    }
  }
}
