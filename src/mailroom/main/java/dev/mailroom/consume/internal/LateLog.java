package dev.mailroom.consume.internal;

import dev.mailroom.Message;
import dev.mailroom.internal.Text;
import java.util.ArrayList;
import java.util.List;
import org.slf4j.Logger;

/** Counts the messages whose write lost to a newer version, and logs their ids at intervals. */
public final class LateLog {
  private static final long INTERVAL_MILLIS = 30_000;
  private static final int MAX_IDS = 20;

  private final Logger log;
  private final String source;
  private final List<String> ids = new ArrayList<>();
  private long total;
  private long unlogged;
  private long quietUntil = Long.MIN_VALUE;

  LateLog(Logger log, String source) {
    this.log = log;
    this.source = source;
  }

  synchronized void add(Message message) {
    total++;
    unlogged++;
    if (ids.size() < MAX_IDS) {
      ids.add(Text.oneLine(message.id()));
    }
  }

  public synchronized long total() {
    return total;
  }

  synchronized void tick(long now) {
    if (unlogged > 0 && now >= quietUntil) {
      quietUntil = now + INTERVAL_MILLIS;
      flush();
    }
  }

  synchronized void flush() {
    if (unlogged > 0) {
      log.info(
          "{}: {} late, so newer versions stayed: {}{}",
          source,
          unlogged == 1 ? "1 message was" : unlogged + " messages were",
          String.join(", ", ids),
          unlogged > ids.size() ? " and more" : "");
      unlogged = 0;
      ids.clear();
    }
  }
}
