package dev.mailroom.postgres.internal;

import dev.mailroom.outbox.spi.OutboxLog;
import dev.mailroom.outbox.spi.Timer;
import dev.mailroom.outbox.spi.TimerLog;
import dev.mailroom.store.internal.bson.Payloads;
import java.time.Instant;
import java.time.ZoneOffset;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** The table of timers. Every transaction locks its timers before its lanes, so none deadlock. */
record PostgresTimers(Database database, PostgresOutbox records) implements TimerLog {
  private static final String DUE =
      """
      WITH first AS (
          SELECT * FROM mailroom_timers WHERE due_at <= ? AND (due_at, ordinal) > (?, ?)
          ORDER BY due_at, ordinal LIMIT %s),
        sized AS (SELECT *, sum(octet_length(content)) OVER (ORDER BY due_at, ordinal) AS total FROM first)
      SELECT key, revision, due_at, ordinal, content FROM sized
      WHERE total - octet_length(content) < %s ORDER BY due_at, ordinal"""
          .formatted(PAGE_TIMERS, OutboxLog.PAGE_CHARACTERS);

  private static final String LOCK =
      "SELECT key FROM mailroom_timers WHERE key = ANY (?::text[]) AND revision = ANY (?::text[]) FOR UPDATE SKIP LOCKED";

  /** Returns the statement that sets or removes the timer of a key. */
  static PostgresOutbox.Write write(String key, Optional<Timer> timer) {
    if (timer.isEmpty()) {
      return new PostgresOutbox.Write("DELETE FROM mailroom_timers WHERE key = ?", List.of(key));
    }
    Timer set = timer.get();
    return new PostgresOutbox.Write(
        "INSERT INTO mailroom_timers VALUES (?, ?, ?, ?, ?) ON CONFLICT (key) DO UPDATE"
            + " SET revision = excluded.revision, due_at = excluded.due_at, ordinal = excluded.ordinal, content = excluded.content",
        List.of(
            key,
            set.revision(),
            set.dueAt().atOffset(ZoneOffset.UTC),
            set.order(),
            Payloads.bytes(set.content())));
  }

  @Override
  public List<Instant> dueTimes(int limit) {
    return database.query(
        "SELECT due_at FROM mailroom_timers ORDER BY due_at LIMIT ?",
        row -> Database.instant(row, 1),
        limit);
  }

  @Override
  public List<Timer> due(Instant now, @Nullable Timer after) {
    return database.query(
        DUE,
        row ->
            new Timer(
                row.getString(1),
                row.getString(2),
                Database.instant(row, 3),
                row.getLong(4),
                Payloads.fromBytes(row.getBytes(5))),
        now.truncatedTo(ChronoUnit.MILLIS).atOffset(ZoneOffset.UTC),
        (after == null ? Instant.EPOCH : after.dueAt()).atOffset(ZoneOffset.UTC),
        after == null ? 0L : after.order());
  }

  @Override
  public List<Timer> fire(List<Timer> timers) {
    return database.call(
        connection -> {
          connection.setAutoCommit(false);
          List<Timer> fired = database.inTransaction(connection, () -> take(timers));
          records.commit(connection, Timer.publications(fired));
          return fired;
        });
  }

  /**
   * Deletes the timers of each lane up to the first that is gone, or that another transaction
   * holds.
   */
  private List<Timer> take(List<Timer> timers) {
    List<String> keys = timers.stream().map(Timer::key).toList();
    List<String> revisions = timers.stream().map(Timer::revision).toList();
    Set<String> locked = Set.copyOf(database.query(LOCK, row -> row.getString(1), keys, revisions));
    Set<String> brokenLanes = new HashSet<>();
    List<Timer> taken = new ArrayList<>();
    for (Timer timer : timers) {
      if (locked.contains(timer.key()) && !brokenLanes.contains(timer.lane())) {
        taken.add(timer);
      } else {
        brokenLanes.add(timer.lane());
      }
    }
    database.update(
        "DELETE FROM mailroom_timers WHERE key = ANY (?::text[])",
        taken.stream().map(Timer::key).toList());
    return taken;
  }
}
