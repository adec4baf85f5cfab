package dev.mailroom.postgres.internal;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.mailroom.internal.Text;
import dev.mailroom.store.FailedMessage;
import dev.mailroom.store.internal.bson.Payloads;
import dev.mailroom.store.internal.bson.Values;
import dev.mailroom.store.internal.failed.FailureCause;
import dev.mailroom.store.internal.failed.TextSearch;
import dev.mailroom.store.spi.FailedCount;
import dev.mailroom.store.spi.FailedFilter;
import dev.mailroom.store.spi.FailedHead;
import dev.mailroom.store.spi.FailedLog;
import java.time.Instant;
import java.time.OffsetDateTime;
import java.time.ZoneOffset;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.bson.BsonBoolean;
import org.bson.BsonDocument;
import org.jspecify.annotations.Nullable;

/** The table of failed messages. Each is stored as BSON, because text cannot hold every body. */
public record PostgresFailed(Database database) implements FailedLog {
  /** The most rows that one statement examines, so that a scan can report and be stopped. */
  private static final int STRETCH = 20_000;

  /** A message with more to search than this has no {@code words}, and the caller searches it. */
  private static final int MAX_WORDS_BYTES = 32_000;

  private static final String ADD =
      """
      INSERT INTO mailroom_failed VALUES (?, ?, false, ?, ?, ?, ?, ?, ?, ?) ON CONFLICT (key) DO UPDATE
      SET failed_at = excluded.failed_at, redriven = false, cause = excluded.cause, cause_id = excluded.cause_id,
        summary = excluded.summary, words = excluded.words, message = excluded.message""";

  private static final String COUNT =
      "SELECT worker, cause, count(*), count(*) FILTER (WHERE redriven), min(failed_at), max(failed_at) FROM mailroom_failed WHERE %s GROUP BY worker, cause";

  /** The conditions of a statement, and their parameters. */
  private record Where(List<String> conditions, List<Object> values) {
    /** Starts with the rows after one place, and up to another if that is not null. */
    static Where between(String after, @Nullable String end) {
      Where where = new Where(new ArrayList<>(), new ArrayList<>());
      where.andPlace(">", after.isEmpty() ? FailedHead.placeOf(Instant.EPOCH) : after);
      if (end != null) {
        where.andPlace("<=", end);
      }
      return where;
    }

    private void andPlace(String operator, String place) {
      String[] parts = place.split("-", 2);
      and(
          "(failed_at, key) " + operator + " (?, ?)",
          timestamp(Long.parseLong(parts[0])),
          parts[1]);
    }

    void and(String condition, Object... parameters) {
      conditions.add(condition);
      values.addAll(List.of(parameters));
    }

    String sql() {
      return String.join(" AND ", conditions);
    }
  }

  public void add(FailedMessage message) {
    BsonDocument whole = message.toBson();
    BsonDocument summary = Values.copyOf(whole);
    summary.keySet().retainAll(FailedHead.FIELDS);
    FailedHead head = FailedHead.fromBson(summary);
    database.update(
        ADD,
        head.key(),
        timestamp(head.failedAt().toEpochMilli()),
        head.worker().replace('\0', '?'),
        head.topic().replace('\0', '?'),
        head.cause(),
        FailureCause.id(head.cause()),
        Payloads.bytes(summary),
        words(message),
        Payloads.bytes(whole));
  }

  private static byte @Nullable [] words(FailedMessage message) {
    if (message.message().body().length() > MAX_WORDS_BYTES) {
      return null;
    }
    byte[] words = TextSearch.searchable(message).getBytes(UTF_8);
    return words.length > MAX_WORDS_BYTES ? null : words;
  }

  @Override
  public List<FailedHead> page(String after, int limit) {
    return heads(Where.between(after, null), limit);
  }

  @Override
  public Stretch scan(String after, int limit, FailedFilter filter) {
    if (filter.equals(FailedFilter.NONE)) {
      return FailedLog.super.scan(after, limit, filter);
    }
    String end = endOfStretch(after);
    Where where = Where.between(after, end);
    // The summary's BSON holds each of these as it is. The caller checks in which field.
    Stream.of(filter.worker(), filter.id(), filter.reason())
        .filter(Objects::nonNull)
        .forEach(text -> where.and("position(? IN summary) > 0", (Object) text.getBytes(UTF_8)));
    if (filter.causeId() != null) {
      where.and("cause_id = ?", Text.oneLine(filter.causeId()));
    }
    if (filter.text() != null) {
      byte[] text = TextSearch.fold(filter.text()).getBytes(UTF_8);
      where.and(
          "(words IS NULL OR topic = ANY (?::text[]) OR position(? IN words) > 0)",
          filter.encodedTopics(),
          text);
    }
    List<FailedHead> heads = heads(where, limit);
    return heads.size() == limit
        ? new Stretch(heads, limit, heads.get(limit - 1).place())
        : new Stretch(heads, end == null ? heads.size() : STRETCH, end);
  }

  @Override
  public void count(Predicate<List<FailedCount>> visitor) {
    for (String after = ""; after != null; ) {
      String end = endOfStretch(after);
      Where where = Where.between(after, end);
      List<FailedCount> counts =
          database.query(
              COUNT.formatted(where.sql()),
              row ->
                  new FailedCount(
                      row.getString(1),
                      row.getString(2),
                      row.getLong(3),
                      row.getLong(4),
                      Database.instant(row, 5),
                      Database.instant(row, 6)),
              where.values.toArray());
      after = visitor.test(counts) ? end : null;
    }
  }

  /** Returns the place of the last row of a stretch, or null if fewer rows are left. */
  private @Nullable String endOfStretch(String after) {
    Where where = Where.between(after, null);
    String sql =
        "SELECT failed_at, key FROM mailroom_failed WHERE %s ORDER BY failed_at, key OFFSET %s LIMIT 1";
    return database
        .query(
            sql.formatted(where.sql(), STRETCH - 1),
            row -> FailedHead.placeOf(Database.instant(row, 1)) + row.getString(2),
            where.values.toArray())
        .stream()
        .findFirst()
        .orElse(null);
  }

  private List<FailedHead> heads(Where where, int limit) {
    return database.query(
        "SELECT summary, redriven FROM mailroom_failed WHERE "
            + where.sql()
            + " ORDER BY failed_at, key LIMIT ?",
        row -> {
          BsonDocument summary = Payloads.fromBytes(row.getBytes(1));
          return FailedHead.fromBson(
              row.getBoolean(2) ? summary.append(FailedHead.REDRIVEN, BsonBoolean.TRUE) : summary);
        },
        Stream.concat(where.values.stream(), Stream.of(limit)).toArray());
  }

  @Override
  public Optional<FailedMessage> get(String key) {
    // A key comes from a ticket's attribute, and PostgreSQL would refuse a NUL in it for ever.
    return key.indexOf('\0') >= 0
        ? Optional.empty()
        : Optional.ofNullable(getAll(List.of(key)).get(key));
  }

  @Override
  public Map<String, FailedMessage> getAll(List<String> keys) {
    return database
        .query(
            "SELECT key, message FROM mailroom_failed WHERE key = ANY (?::text[])",
            row ->
                Map.entry(
                    row.getString(1), FailedMessage.fromBson(Payloads.fromBytes(row.getBytes(2)))),
            keys)
        .stream()
        .collect(Collectors.toMap(Map.Entry::getKey, Map.Entry::getValue));
  }

  @Override
  public void markRedriven(List<String> keys) {
    database.update("UPDATE mailroom_failed SET redriven = true WHERE key = ANY (?::text[])", keys);
  }

  @Override
  public void remove(List<String> keys) {
    database.update("DELETE FROM mailroom_failed WHERE key = ANY (?::text[])", keys);
  }

  @Override
  public int removeUnchanged(List<FailedHead> heads) {
    return database.update(
        "DELETE FROM mailroom_failed WHERE (key, failed_at) IN (SELECT * FROM unnest(?::text[], ?::text[]::timestamptz[]))",
        heads.stream().map(FailedHead::key).toList(),
        heads.stream().map(head -> head.failedAt().toString()).toList());
  }

  private static OffsetDateTime timestamp(long millis) {
    return Instant.ofEpochMilli(millis).atOffset(ZoneOffset.UTC);
  }
}
