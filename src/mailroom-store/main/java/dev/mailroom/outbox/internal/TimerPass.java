package dev.mailroom.outbox.internal;

import static java.util.stream.Collectors.toSet;

import dev.mailroom.Outage;
import dev.mailroom.Reject;
import dev.mailroom.internal.Text;
import dev.mailroom.internal.TroubleLog;
import dev.mailroom.outbox.spi.Timer;
import dev.mailroom.outbox.spi.TimerLog;
import dev.mailroom.spi.Attempt;
import dev.mailroom.store.spi.Publication;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;

/** One pass over the timers that are due. A timer that cannot fire holds up only its own lane. */
final class TimerPass {
  /**
   * After this long a record of another service's topic is fired too. If that service is gone, the
   * record then shows as one that no relay sends, and an operator can move it.
   */
  private static final Duration WAIT_FOR_OWNER = Duration.ofMinutes(1);

  private final Relays relays;
  private final TimerLog timers;
  private final TroubleLog trouble;
  private final BooleanSupplier mayFire;
  private final Instant now;
  private final Map<String, Boolean> isSentHere = new HashMap<>();
  private @Nullable Map<String, String> topicsByScope;
  private final Set<String> blockedLanes = new HashSet<>();
  private final List<Instant> unfiredDueTimes = new ArrayList<>();

  /** The pass asks {@code mayFire} before each request, and ends if that says no. */
  TimerPass(Relays relays, TroubleLog trouble, BooleanSupplier mayFire) {
    this.relays = relays;
    this.timers = relays.log.timers();
    this.trouble = trouble;
    this.mayFire = mayFire;
    this.now = relays.clock.instant();
  }

  /** Returns how long the first timer that it had to leave is overdue, if it left one. */
  Optional<Duration> run() {
    List<Timer> page = timers.due(now, null);
    while (!page.isEmpty()
        && fire(page.stream().flatMap(one -> toFireHere(one).stream()).toList())) {
      page = timers.due(now, page.get(page.size() - 1));
    }
    return unfiredDueTimes.stream()
        .min(Comparator.naturalOrder())
        .map(dueAt -> Duration.between(dueAt, relays.clock.instant()));
  }

  /**
   * Returns the timer with its topic's present destination, unless it is left to another process.
   * Only a process with the topic knows whether the commit itself delivers, and to where.
   */
  private Optional<Timer> toFireHere(Timer timer) {
    Optional<String> collection = timer.collection();
    if (collection.isEmpty()
        && isSentHere.computeIfAbsent(timer.toRecord().topic(), relays.topics::bindIfSentHere)) {
      return Optional.of(timer);
    }
    if (topicsByScope == null) {
      topicsByScope = relays.topics.timerNames.topicsByScope();
    }
    String topic = topicsByScope.get(timer.scope());
    if (topic != null) {
      try {
        return Optional.of(relays.topics.redirect(timer, topic));
      } catch (Reject notAnObject) {
        // It becomes a record that no relay sends, and an operator can move or skip that.
        return Optional.of(timer);
      }
    }
    boolean isLongOverdue = timer.dueAt().plus(WAIT_FOR_OWNER).isBefore(now);
    if (isLongOverdue && collection.isPresent()) {
      trouble.failed(
          ("a timer for the collection \"%s\" is overdue, and waits for a process that has a topic for it."
                  + " If a topic has moved from there, give it movedFrom")
              .formatted(collection.get()));
    }
    return isLongOverdue && collection.isEmpty() ? Optional.of(timer) : Optional.empty();
  }

  /** Fires timers together, and halves them to find one that fails. Returns whether to go on. */
  private boolean fire(List<Timer> given) {
    List<Timer> due = given.stream().filter(timer -> !blockedLanes.contains(timer.lane())).toList();
    if (due.isEmpty()) {
      return true;
    }
    if (!mayFire.getAsBoolean()) {
      unfiredDueTimes.add(due.get(0).dueAt());
      return false;
    }
    Set<String> fired = tryToFire(due).stream().map(Timer::revision).collect(toSet());
    List<Timer> rest = due.stream().filter(timer -> !fired.contains(timer.revision())).toList();
    if (due.size() > 1) {
      return fire(rest.subList(0, rest.size() / 2))
          && fire(rest.subList(rest.size() / 2, rest.size()));
    }
    for (Timer timer : rest) {
      blockedLanes.add(timer.lane());
      unfiredDueTimes.add(timer.dueAt());
    }
    return true;
  }

  private List<Timer> tryToFire(List<Timer> due) {
    try {
      return fireOrMoveToFailed(due);
    } catch (Outage | Reject e) {
      // If the whole store is down, this throws and ends the pass.
      timers.dueTimes(1);
      trouble.failed("a timer cannot fire, and is retried: " + Text.firstLine(e));
      return List.of();
    }
  }

  private List<Timer> fireOrMoveToFailed(List<Timer> due) {
    try {
      List<Timer> fired = timers.fire(due);
      relays.committed(Publication.records(Timer.publications(fired)), Attempt.UNSUPERVISED);
      return fired;
    } catch (Reject refused) {
      if (due.size() > 1) {
        return List.of();
      }
      Timer timer = due.get(0);
      relays.addFailed(timer.toRecord(), timer.document().orElse(null), Text.firstLine(refused));
      return timers.fire(List.of(timer.emptied()));
    }
  }
}
