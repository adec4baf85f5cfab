package dev.mailroom.postgres.internal;

import dev.mailroom.Outage;
import dev.mailroom.internal.LogContext;
import dev.mailroom.internal.SteadyClock;
import java.util.List;
import java.util.concurrent.atomic.AtomicLong;

/** Deletes expired marks, counters and notes, in small batches that block nobody. */
public final class Expiry {
  private static final long INTERVAL_MILLIS = 60_000;
  private static final int BATCH = 1000;
  private static final String DELETE =
      "DELETE FROM %1$s WHERE key = ANY (ARRAY(SELECT key FROM %1$s WHERE expires_at < now() ORDER BY expires_at LIMIT "
          + BATCH
          + " FOR UPDATE SKIP LOCKED))";

  private final Database database;
  private final AtomicLong dueAt = new AtomicLong(Long.MIN_VALUE);

  public Expiry(Database database) {
    this.database = database;
  }

  /** The store calls this whenever it is used, so expiry needs no timer and works on Lambda too. */
  public void startIfDue() {
    long due = dueAt.get();
    if (SteadyClock.INSTANCE.millis() >= due && dueAt.compareAndSet(due, Long.MAX_VALUE)) {
      database.executor.execute(this::deleteExpired);
    }
  }

  private void deleteExpired() {
    try {
      for (String table : List.of("mailroom_marks", "mailroom_lanes", "mailroom_notes")) {
        int deleted;
        do {
          deleted = database.update(DELETE.formatted(table));
        } while (deleted == BATCH);
      }
    } catch (Outage e) {
      if (PostgresErrors.isDenied(e)) {
        LogContext.LOG.warn(
            "store: cannot delete expired marks, and tries again in a minute: {}", e.getMessage());
      }
    } finally {
      dueAt.set(SteadyClock.INSTANCE.millis() + INTERVAL_MILLIS);
    }
  }
}
