package dev.mailroom.redis.internal;

import static dev.mailroom.redis.internal.StreamEntries.text;

import dev.mailroom.Outage;
import dev.mailroom.internal.SteadyClock;
import dev.mailroom.internal.Text;
import dev.mailroom.internal.TroubleLog;
import dev.mailroom.spi.Source.Delivery;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import org.slf4j.Logger;

/** Reclaims a group's entries whose lease has ended, and dead-letters those delivered too often. */
final class PendingSweep {
  private static final String START = "-";
  private static final long SWEEP_MILLIS = 500;
  private static final long TIDY_MILLIS = 5000;

  private final StreamSettings config;
  private final StreamEntries entries;
  private final ConsumerGroup group;
  private final Logger log;
  private final TroubleLog trouble;
  private String cursor = START;
  private volatile long dueAt = Long.MIN_VALUE;
  private long tidyAt = Long.MIN_VALUE;

  PendingSweep(ConsumerGroup group, StreamSettings config, StreamEntries entries) {
    this.config = config;
    this.entries = entries;
    this.group = group;
    this.log = config.loop().logger();
    this.trouble = new TroubleLog(log, SteadyClock.INSTANCE, entries.topic());
  }

  void sweepSoon() {
    dueAt = Long.MIN_VALUE;
  }

  /** If a sweep is due, pages through the pending entries until it has reclaimed some. */
  synchronized List<Delivery> reclaim(int max) {
    long now = SteadyClock.INSTANCE.millis();
    if (now < dueAt && cursor.equals(START)) {
      return List.of();
    }
    dueAt = now + SWEEP_MILLIS;
    reportMissed();
    if (now >= tidyAt) {
      tidyAt = now + TIDY_MILLIS;
      group.run(LuaScripts.TIDY, config.trimFor());
    }
    List<Delivery> claimed;
    do {
      claimed = page(max);
    } while (claimed.isEmpty() && !cursor.equals(START));
    return claimed;
  }

  private void reportMissed() {
    Object missed = group.run(LuaScripts.MISSED, List.of());
    if (!missed.equals(0L)) {
      log.error(
          "{}: another program trimmed or deleted {} entries before the group {} had read them",
          entries.topic(),
          missed,
          group.name());
    }
  }

  private List<Delivery> page(int max) {
    long lease = config.visibilityTimeout().toMillis();
    List<?> arguments = List.of(config.name(), lease, cursor, max, Instant.now().toEpochMilli());
    List<?> answer = (List<?>) group.run(LuaScripts.SWEEP, arguments);
    cursor = text(answer.get(0));
    List<?> lost = (List<?>) answer.get(2);
    if (!lost.isEmpty()) {
      log.error(
          "{}: another program trimmed or deleted {} entries before they were acknowledged, from {} on; those that no consumer has in hand are lost",
          entries.topic(),
          lost.size(),
          text(lost.get(0)));
    }
    List<Delivery> claimed = new ArrayList<>();
    for (Object one : (List<?>) answer.get(1)) {
      List<?> entry = (List<?>) one;
      String id = text(entry.get(0));
      long deliveries = (Long) entry.get(1);
      if (config.maxDeliveries() > 0 && deliveries > config.maxDeliveries()) {
        deadLetter(id, (List<?>) entry.get(2));
      } else {
        claimed.add(entries.toDelivery(id, deliveries, (List<?>) entry.get(2)));
      }
    }
    return claimed;
  }

  /** In a cluster the streams can be on different nodes, so a crash midway repeats the copy. */
  private void deadLetter(String id, List<?> fields) {
    String dead = config.deadLetterStream();
    int limit = config.maxDeliveries();
    List<Object> copy = new ArrayList<>(fields);
    copy.addAll(List.of("mailroom.entry", id, "mailroom.group", group.name()));
    copy.addAll(List.of("mailroom.deliveries", limit));
    try {
      group.server().add(dead, ConsumerGroup.bytes(copy.stream()));
    } catch (Outage e) {
      trouble.failed("entries stay pending that had too many deliveries: " + Text.firstLine(e));
      return;
    }
    group.acknowledge(List.of(id));
    log.warn(
        "message {} of {} had {} deliveries; it moved to {}", id, entries.topic(), limit, dead);
  }
}
