package dev.mailroom.postgres.internal;

import dev.mailroom.Reject;
import dev.mailroom.outbox.spi.Numbering;
import dev.mailroom.outbox.spi.OutboxLog;
import dev.mailroom.outbox.spi.OutboxLog.Slot;
import dev.mailroom.outbox.spi.OutboxRecord;
import dev.mailroom.outbox.spi.Timer;
import dev.mailroom.outbox.spi.TimerLog;
import dev.mailroom.store.internal.bson.Payloads;
import dev.mailroom.store.spi.Publication;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.StringJoiner;
import java.util.function.Consumer;
import java.util.function.ObjLongConsumer;
import org.bson.BsonDocument;
import org.bson.BsonInt64;
import org.jspecify.annotations.Nullable;

/**
 * The outbox table. A record gets its sequence from its lane's counter, whose row stays locked
 * until the commit. So within a lane, sequences are in commit order.
 */
public final class PostgresOutbox implements OutboxLog {
  private static final String INSERT_WITHOUT_KEY =
      "INSERT INTO mailroom_outbox (lane, sequence, topic, record) VALUES (?, ?, ?, ?)";

  /** The expiry changes once a day, so that most updates leave its index alone. */
  private static final String INSERT_WITH_KEY =
      """
      WITH counter AS (
        INSERT INTO mailroom_lanes AS lane VALUES (?::uuid, ?, current_date + %s)
        ON CONFLICT (key) DO UPDATE
        SET sequence = greatest(lane.sequence + 1, excluded.sequence), expires_at = excluded.expires_at
        RETURNING sequence)
      INSERT INTO mailroom_outbox (lane, sequence, topic, record) SELECT ?, sequence, ?, ? FROM counter"""
          .formatted(Numbering.COUNTER_LIFETIME.toDays() + 1);

  /** Takes the first records that fit in a page. One statement sees one snapshot, without gaps. */
  private static final String PAGE =
      """
      WITH first AS (SELECT * FROM mailroom_outbox WHERE %%s ORDER BY sequence LIMIT %s),
        sized AS (SELECT *, sum(octet_length(record)) OVER (ORDER BY sequence, lane) AS total FROM first)
      SELECT sequence, record FROM sized WHERE total - octet_length(record) < %s ORDER BY total"""
          .formatted(PAGE_RECORDS, PAGE_CHARACTERS);

  /** Jumps from topic to topic in the index, where DISTINCT would read every record. */
  private static final String TOPICS =
      """
      WITH RECURSIVE found AS (
        SELECT min(topic) AS topic FROM mailroom_outbox
        UNION ALL
        SELECT (SELECT min(topic) FROM mailroom_outbox WHERE topic > found.topic) FROM found WHERE topic IS NOT NULL)
      SELECT topic FROM found WHERE topic IS NOT NULL""";

  private static final int WRITES_PER_REQUEST = 20;
  private static final int SLOTS_PER_PAGE = 10_000;

  private final Database database;
  private final Expiry expiry;
  private final Notifications notifications;

  /** One statement, with its parameters. */
  record Write(String sql, List<Object> values) {}

  public PostgresOutbox(Database database, Expiry expiry) {
    this.database = database;
    this.expiry = expiry;
    this.notifications = new Notifications(database);
  }

  /**
   * Inserts the records and commits, in one request. That request has a statement before the
   * commit, which fails if the transaction has failed, where a bare commit would quietly roll back.
   */
  void commit(Connection connection, List<Publication> publications) throws SQLException {
    run(connection, writesOf(publications), database.durably() + "; COMMIT");
    connection.commit();
    announce(publications);
  }

  /** Does what {@link #commit} does up to the commit, which the caller makes and announces. */
  void write(Connection connection, List<Publication> publications) throws SQLException {
    run(connection, asStore(writesOf(publications)), database.durably());
  }

  void announce(List<Publication> committed) {
    Publication.records(committed).forEach(record -> notifications.announce(record.topic()));
  }

  /** Inserts the records in the caller's transaction, whose commit then wakes the relay. */
  public void join(Connection connection, List<Publication> publications) throws SQLException {
    run(connection, asStore(writesOf(publications)), "");
    notifications.announceOnCommit(
        connection,
        Publication.records(publications).stream().map(OutboxRecord::topic).distinct().toList());
  }

  private List<Write> asStore(List<Write> writes) {
    if (!writes.isEmpty()) {
      writes.add(0, new Write(Database.TAKE_ROLE, List.of(database.server().role())));
      writes.add(new Write(Database.RETURN_ROLE, List.of()));
    }
    return writes;
  }

  /** Sorts by key and by lane, so that all transactions take their locks in the same order. */
  private static List<Write> writesOf(List<Publication> publications) {
    Map<String, Optional<Timer>> timers = Publication.timers(publications);
    List<Publication> later =
        Timer.publications(timers.values().stream().flatMap(Optional::stream).toList());
    if (!Publication.documents(publications).isEmpty() || !Publication.documents(later).isEmpty()) {
      throw new Reject(
          "PostgreSQL holds no documents, so publish to a topic that is not a collection of the store");
    }
    List<Write> writes = new ArrayList<>();
    timers.forEach((key, timer) -> writes.add(PostgresTimers.write(key, timer)));
    Publication.records(publications).stream()
        .sorted(
            Comparator.comparing((OutboxRecord record) -> record.key() == null)
                .thenComparing(OutboxRecord::lane))
        .forEach(record -> writes.add(insert(record)));
    return writes;
  }

  private static Write insert(OutboxRecord record) {
    String lane = record.lane();
    long now = OutboxRecord.sequenceNow();
    byte[] stored = Payloads.bytes(record.toBson());
    return record.key() == null
        ? new Write(INSERT_WITHOUT_KEY, List.of(lane, now, record.topic(), stored))
        : new Write(INSERT_WITH_KEY, List.of(lane, now, lane, record.topic(), stored));
  }

  private void run(Connection connection, List<Write> writes, String ending) throws SQLException {
    int from = 0;
    do {
      int to = Math.min(writes.size(), from + WRITES_PER_REQUEST);
      StringJoiner sql = new StringJoiner("; ").setEmptyValue("SELECT 1");
      List<@Nullable Object> values = new ArrayList<>();
      for (Write write : writes.subList(from, to)) {
        sql.add(write.sql);
        values.addAll(write.values);
      }
      database.update(connection, sql + (to == writes.size() ? ending : ""), values);
      from = to;
    } while (from < writes.size());
  }

  @Override
  public TimerLog timers() {
    return new PostgresTimers(database, this);
  }

  @Override
  public List<OutboxRecord> pending(String topic, String shards, Set<String> skippedLanes) {
    return database.query(
        PAGE.formatted(
            "topic = ? AND strpos(?, left(lane, 1)) > 0 AND lane NOT IN (SELECT unnest(?::text[]))"),
        PostgresOutbox::read,
        topic,
        shards,
        skippedLanes);
  }

  @Override
  public List<OutboxRecord> pendingIn(Set<String> lanes) {
    return database.query(PAGE.formatted("lane = ANY (?::text[])"), PostgresOutbox::read, lanes);
  }

  @Override
  public List<OutboxRecord> at(List<Slot> slots) {
    return database.query(
        "SELECT sequence, record FROM mailroom_outbox WHERE (lane, sequence) IN (SELECT * FROM unnest(?::text[], ?::text[]::bigint[]))",
        PostgresOutbox::read,
        slots.stream().map(Slot::lane).toList(),
        slots.stream().map(Slot::sequence).toList());
  }

  private static OutboxRecord read(ResultSet row) throws SQLException {
    BsonDocument stored = Payloads.fromBytes(row.getBytes(2));
    return OutboxRecord.fromBson(stored.append("sequence", new BsonInt64(row.getLong(1))));
  }

  @Override
  public void forEach(String topic, ObjLongConsumer<String> visitor) {
    String sql =
        "SELECT lane, sequence FROM mailroom_outbox WHERE topic = ? AND sequence >= ? AND (sequence, lane) > (?, ?) ORDER BY sequence, lane LIMIT "
            + SLOTS_PER_PAGE;
    for (Slot last = new Slot("", 0); ; ) {
      List<Slot> page =
          database.query(
              sql,
              row -> new Slot(row.getString(1), row.getLong(2)),
              topic,
              last.sequence(),
              last.sequence(),
              last.lane());
      page.forEach(slot -> visitor.accept(slot.lane(), slot.sequence()));
      if (page.size() < SLOTS_PER_PAGE) {
        return;
      }
      last = page.get(page.size() - 1);
    }
  }

  @Override
  public Optional<Set<String>> topics() {
    expiry.startIfDue();
    return Optional.of(Set.copyOf(database.query(TOPICS, row -> row.getString(1))));
  }

  @Override
  public void noteProblem(OutboxRecord record, String problem) {
    database.update(
        "UPDATE mailroom_outbox SET problem = ? WHERE lane = ? AND sequence = ?",
        problem,
        record.lane(),
        record.sequence());
  }

  @Override
  public Optional<String> problemOf(OutboxRecord record) {
    String sql =
        "SELECT problem FROM mailroom_outbox WHERE lane = ? AND sequence = ? AND problem IS NOT NULL";
    return database.query(sql, row -> row.getString(1), record.lane(), record.sequence()).stream()
        .findFirst();
  }

  @Override
  public void remove(List<OutboxRecord> records) {
    database.update(
        "DELETE FROM mailroom_outbox WHERE (lane, sequence) IN (SELECT * FROM unnest(?::text[], ?::text[]::bigint[]))",
        records.stream().map(OutboxRecord::lane).toList(),
        records.stream().map(OutboxRecord::sequence).toList());
  }

  @Override
  public boolean takeLease(String name, String owner, Duration lease) {
    String sql =
        "INSERT INTO mailroom_leases AS held VALUES (?, ?, now() + ? * interval '1 millisecond') ON CONFLICT (topic) DO UPDATE"
            + " SET owner = excluded.owner, ends_at = excluded.ends_at WHERE held.owner = excluded.owner OR held.ends_at <= now()";
    return database.update(sql, name, owner, lease.toMillis()) == 1;
  }

  @Override
  public void relaysAlone(String topic, boolean isAlone) {
    notifications.relaysAlone(topic, isAlone);
  }

  @Override
  public Runnable watch(Consumer<String> onCommit) {
    return notifications.listen(onCommit);
  }

  @Override
  public boolean isInTransaction() {
    return database.isInTransaction();
  }
}
