package dev.mailroom.internal;

import java.time.InstantSource;
import org.slf4j.Logger;

/** Logs a recurring problem when it starts, every 30 s while it lasts, and when it ends. */
public final class TroubleLog {
  private static final long INTERVAL_MILLIS = 30_000;

  private final Logger log;
  private final InstantSource clock;
  private final String source;
  private long quietUntil = Long.MIN_VALUE;
  private int unlogged;
  private boolean reported;

  public TroubleLog(Logger log, InstantSource clock, String source) {
    this.log = log;
    this.clock = clock;
    this.source = source;
  }

  public synchronized void failed(String trouble) {
    long now = clock.millis();
    if (now < quietUntil) {
      unlogged++;
      return;
    }
    String more = unlogged == 0 ? "" : " (and " + unlogged + " times since the last such line)";
    log.warn("{}: {}{}", source, trouble, more);
    quietUntil = now + INTERVAL_MILLIS;
    unlogged = 0;
    reported = true;
  }

  public synchronized void ended(String news) {
    if (reported) {
      reported = false;
      log.info("{}: {}", source, news);
    }
  }
}
