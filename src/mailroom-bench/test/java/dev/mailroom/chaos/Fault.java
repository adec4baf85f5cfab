package dev.mailroom.chaos;

import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Random;

/** What a trial can do to the replicas and the servers. */
enum Fault {
  SIGKILL,
  SIGTERM,
  SIGSTOP,
  RESTART_MONGODB,
  STEP_DOWN,
  RESTART_REDIS,
  DROPPED_REPLIES,
  DELAYED_REPLIES,
  THROTTLING,
  PARTIAL_FAILURES,
  OUTAGE;

  static final Duration LEASE = Duration.ofSeconds(4);
  static final Duration PAST_A_LEASE = LEASE.plusSeconds(1);

  /** So many of these, each kind once before any comes again. The slowest comes only once. */
  static List<Fault> schedule(List<Fault> kinds, int count, Random random) {
    List<Fault> schedule = new ArrayList<>();
    while (schedule.size() < count) {
      List<Fault> round = new ArrayList<>(kinds);
      if (!schedule.isEmpty()) {
        round.remove(RESTART_MONGODB);
      }
      Collections.shuffle(round, random);
      schedule.addAll(round);
    }
    return schedule.subList(0, count);
  }
}
