package dev.mailroom.postgres.internal;

import dev.mailroom.Outage;
import java.sql.Statement;
import java.util.List;
import java.util.regex.Pattern;

/** Mailroom's tables, and the server settings that its guarantees depend on. */
public final class Schema {
  public static final String SQL =
      """
      -- One row for each message that has been applied.
      CREATE TABLE IF NOT EXISTS mailroom_marks (
        key uuid PRIMARY KEY,
        expires_at timestamptz NOT NULL
      );
      CREATE INDEX IF NOT EXISTS mailroom_marks_expiry ON mailroom_marks (expires_at);

      -- The records that wait to be sent. A lane is one topic and key.
      CREATE TABLE IF NOT EXISTS mailroom_outbox (
        lane text COLLATE "C" NOT NULL,
        sequence bigint NOT NULL,
        topic text COLLATE "C" NOT NULL,
        record bytea NOT NULL,
        problem text,
        PRIMARY KEY (lane, sequence)
      );
      CREATE INDEX IF NOT EXISTS mailroom_outbox_topic ON mailroom_outbox (topic, sequence);

      -- The last sequence of each lane.
      CREATE TABLE IF NOT EXISTS mailroom_lanes (
        key uuid PRIMARY KEY,
        sequence bigint NOT NULL,
        expires_at timestamptz NOT NULL
      );
      CREATE INDEX IF NOT EXISTS mailroom_lanes_expiry ON mailroom_lanes (expires_at);

      -- The messages that wait for their time.
      CREATE TABLE IF NOT EXISTS mailroom_timers (
        key text COLLATE "C" PRIMARY KEY,
        revision text NOT NULL,
        due_at timestamptz NOT NULL,
        ordinal bigint NOT NULL,
        content bytea NOT NULL
      );
      CREATE INDEX IF NOT EXISTS mailroom_timers_order ON mailroom_timers (due_at, ordinal);

      -- The messages that a worker has given up on.
      CREATE TABLE IF NOT EXISTS mailroom_failed (
        key text COLLATE "C" PRIMARY KEY,
        failed_at timestamptz NOT NULL,
        redriven boolean NOT NULL,
        worker text COLLATE "C" NOT NULL,
        topic text COLLATE "C" NOT NULL,
        cause text COLLATE "C" NOT NULL,
        cause_id text COLLATE "C" NOT NULL,
        summary bytea NOT NULL,
        words bytea,
        message bytea NOT NULL
      );
      CREATE INDEX IF NOT EXISTS mailroom_failed_order ON mailroom_failed (failed_at, key);

      -- Which relay sends each topic.
      CREATE TABLE IF NOT EXISTS mailroom_leases (
        topic text PRIMARY KEY,
        owner text NOT NULL,
        ends_at timestamptz NOT NULL
      );

      -- What each name in a config stands for, and the runs that may kill their process.
      CREATE TABLE IF NOT EXISTS mailroom_notes (
        key text PRIMARY KEY,
        note text NOT NULL,
        expires_at timestamptz
      );
      """;

  private static final List<String> TABLES =
      Pattern.compile("TABLE IF NOT EXISTS (\\w+)")
          .matcher(SQL)
          .results()
          .map(found -> found.group(1))
          .toList();

  /** Two processes that create one table at once would fail, in spite of IF NOT EXISTS. */
  private static final String LOCK = "SELECT pg_advisory_xact_lock(hashtext('mailroom schema'));";

  private Schema() {}

  /** Creates the tables, unless they all exist. Returns whether it did. */
  public static boolean create(Database database) {
    if (missing(database).isEmpty()) {
      return false;
    }
    try {
      database.call(
          connection -> {
            try (Statement statement = connection.createStatement()) {
              // Statements that are sent together run in one transaction.
              return statement.execute(LOCK + SQL);
            }
          });
    } catch (Outage e) {
      throw new Outage(
          "cannot create Mailroom's tables, whose SQL `mailroom init --sql` prints: "
              + e.getMessage(),
          e);
    }
    return true;
  }

  /** Throws an {@link Outage} unless the tables exist. */
  public static void verify(Database database) {
    List<String> missing = missing(database);
    if (!missing.isEmpty()) {
      throw new Outage(
          "PostgreSQL has no table " + missing.get(0) + "; " + PostgresErrors.HOW_TO_CREATE);
    }
  }

  private static List<String> missing(Database database) {
    return database.query(
        "SELECT name FROM unnest(?::text[]) AS name WHERE to_regclass(name) IS NULL",
        row -> row.getString(1),
        TABLES);
  }

  public static List<String> warnings(Database database) {
    return database.query(
        "SELECT name FROM pg_settings WHERE name IN ('fsync', 'autovacuum') AND setting = 'off'",
        row ->
            row.getString(1).equals("fsync")
                ? "PostgreSQL has fsync off, so a power cut can lose messages that were acknowledged"
                : "PostgreSQL has autovacuum off, so the outbox grows slower and larger with each record");
  }
}
