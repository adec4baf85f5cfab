package dev.mailroom.chaos;

import dev.mailroom.chaos.Plan.Store;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Random;
import java.util.stream.Stream;

/** What a trial can do to the replicas and the servers. */
enum Fault {
  SIGKILL,
  SIGTERM,
  SIGSTOP,
  /** Restarts one replica with new names for all topics. The other follows at its next start. */
  RENAME,
  RESTART_MONGODB,
  STEP_DOWN,
  RESTART_POSTGRESQL,
  RESTART_REDIS,
  DROPPED_REPLIES,
  DELAYED_REPLIES,
  THROTTLING,
  PARTIAL_FAILURES,
  OUTAGE;

  static final Duration LEASE = Duration.ofSeconds(4);
  static final Duration PAST_A_LEASE = LEASE.plusSeconds(1);

  /** A relay's leases on its shards last 8 s, and no setting shortens them. */
  static final Duration PAST_A_RELAYS_LEASE = Duration.ofSeconds(11);

  /** Picks faults in rounds, with each kind at most once in a round. */
  static List<Fault> schedule(Plan plan, int count, Random random) {
    List<Fault> kinds = Stream.of(values()).filter(fault -> fault.touches(plan)).toList();
    List<Fault> schedule = new ArrayList<>();
    for (int rounds = 0; schedule.size() < count; rounds++) {
      List<Fault> round = new ArrayList<>(kinds);
      // A start takes most of a trial's processor time, and a rename sends SIGTERM too.
      if (rounds > 0) {
        round.removeAll(List.of(RESTART_MONGODB, SIGTERM));
      }
      if (rounds % 3 > 0) {
        round.remove(RENAME);
      }
      Collections.shuffle(round, random);
      schedule.addAll(round);
    }
    return schedule.subList(0, count);
  }

  private boolean touches(Plan plan) {
    boolean onSqs = plan.source().isOnSqs();
    return switch (this) {
      case RESTART_MONGODB -> plan.store() == Store.MONGODB || plan.source().isInMongoDb();
      case STEP_DOWN -> plan.members() > 1;
      case RESTART_POSTGRESQL -> plan.store() == Store.POSTGRESQL;
      case RESTART_REDIS -> !onSqs;
      case THROTTLING -> onSqs || plan.store() == Store.DYNAMODB;
      case PARTIAL_FAILURES -> onSqs;
      default -> true;
    };
  }
}
