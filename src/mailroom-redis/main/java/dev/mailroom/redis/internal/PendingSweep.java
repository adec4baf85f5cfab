package dev.mailroom.redis.internal;

import static dev.mailroom.redis.internal.StreamEntries.text;
import static java.nio.charset.StandardCharsets.UTF_8;

import dev.mailroom.Outage;
import dev.mailroom.internal.SteadyClock;
import dev.mailroom.internal.Text;
import dev.mailroom.internal.TroubleLog;
import dev.mailroom.redis.StreamConfig;
import dev.mailroom.spi.Source.Delivery;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;

/** Reclaims a group's entries whose lease has ended, and dead-letters those that had too many. */
final class PendingSweep {
  private static final String START = "-";
  private static final long REST_MILLIS = 500;
  private static final long TIDY_MILLIS = 5000;

  private final RedisServer server;
  private final StreamConfig config;
  private final StreamEntries entries;
  private final String group;
  private final TroubleLog trouble;
  private String cursor = START;
  private volatile long dueAt = Long.MIN_VALUE;
  private long tidyAt = Long.MIN_VALUE;

  PendingSweep(RedisServer server, StreamConfig config, StreamEntries entries, String group) {
    this.server = server;
    this.config = config;
    this.entries = entries;
    this.group = group;
    this.trouble = new TroubleLog(config.loop().logger(), SteadyClock.INSTANCE, entries.topic());
  }

  void hurry() {
    dueAt = Long.MIN_VALUE;
  }

  /** Goes on through the pending entries, past pages that give nothing, if a sweep is due. */
  synchronized List<Delivery> reclaim(int max) {
    long now = SteadyClock.INSTANCE.millis();
    if (now < dueAt && cursor.equals(START)) {
      return List.of();
    }
    dueAt = now + REST_MILLIS;
    reportMissed();
    if (now >= tidyAt) {
      tidyAt = now + TIDY_MILLIS;
      run(LuaScripts.TIDY, config.trimFor().stream());
    }
    List<Delivery> claimed;
    do {
      claimed = page(max);
    } while (claimed.isEmpty() && !cursor.equals(START));
    return claimed;
  }

  private void reportMissed() {
    Object missed = run(LuaScripts.MISSED, Stream.empty());
    if (!missed.equals(0L)) {
      config
          .loop()
          .logger()
          .error(
              "{}: another program trimmed or deleted {} entries before the group {} had read them",
              entries.topic(),
              missed,
              group);
    }
  }

  private List<Delivery> page(int max) {
    List<?> answer =
        (List<?>)
            run(
                LuaScripts.SWEEP,
                Stream.of(
                    config.name(),
                    config.visibilityTimeout().toMillis(),
                    cursor,
                    max,
                    Instant.now().toEpochMilli()));
    cursor = text(answer.get(0));
    List<?> lost = (List<?>) answer.get(2);
    if (!lost.isEmpty()) {
      config
          .loop()
          .logger()
          .error(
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

  /** In a cluster the two streams lie on different nodes, so a kill in between repeats the copy. */
  private void deadLetter(String id, List<?> fields) {
    String dead = config.deadLetterStream();
    Stream<String> origin =
        Stream.of(
            "mailroom.entry",
            id,
            "mailroom.group",
            group,
            "mailroom.deliveries",
            "" + config.maxDeliveries());
    try {
      server.add(
          dead,
          Stream.concat(fields.stream().map(byte[].class::cast), bytes(origin).stream()).toList());
    } catch (Outage e) {
      trouble.failed("entries stay pending that had too many deliveries: " + Text.firstLine(e));
      return;
    }
    server.call(
        config.stream(),
        jedis ->
            jedis.xack(config.stream().getBytes(UTF_8), group.getBytes(UTF_8), id.getBytes(UTF_8)));
    config
        .loop()
        .logger()
        .warn(
            "message {} of {} had {} deliveries; it moved to {}",
            id,
            entries.topic(),
            config.maxDeliveries(),
            dead);
  }

  private Object run(String script, Stream<?> arguments) {
    List<byte[]> all = bytes(Stream.concat(Stream.of(group), arguments));
    return server.call(
        config.stream(),
        jedis -> jedis.eval(script.getBytes(UTF_8), bytes(Stream.of(config.stream())), all));
  }

  private static List<byte[]> bytes(Stream<?> values) {
    return values.map(value -> value.toString().getBytes(UTF_8)).toList();
  }
}
