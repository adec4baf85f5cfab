package dev.mailroom.chaos;

import static dev.mailroom.testing.TestPostgres.execute;

import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import org.bson.Document;
import org.bson.RawBsonDocument;

/**
 * A trial's database on PostgreSQL.
 *
 * @param url the way to the database that passes no proxy
 */
record PostgresShelf(String address, String url) implements Shelf {
  static PostgresShelf create(String address, String url) {
    execute(
        url,
        """
        CREATE TABLE documents (
          target text, id int, count bigint, sum bigint, bumps bigint,
          turn bigint DEFAULT 0, last bigint DEFAULT 0, PRIMARY KEY (target, id))""");
    return new PostgresShelf(address, url);
  }

  @Override
  public long progress() {
    return count("mailroom_marks");
  }

  @Override
  public Counts counts() {
    return new Counts(count("mailroom_marks"), count("mailroom_outbox"), count("mailroom_timers"));
  }

  private long count(String table) {
    return Long.parseLong(execute(url, "SELECT count(*) FROM " + table).get(0));
  }

  @Override
  public List<Map<String, Long>> documents(String target) {
    String sql =
        "SELECT to_json(d) FROM (SELECT id AS _id, * FROM documents) d WHERE target = '%s'";
    return execute(url, sql.formatted(target)).stream()
        .map(row -> Shelf.numbersOf(Document.parse(row)))
        .toList();
  }

  @Override
  public List<Document> failed() {
    return execute(url, "SELECT encode(message, 'hex') FROM mailroom_failed").stream()
        .map(hex -> new RawBsonDocument(HexFormat.of().parseHex(hex)).toJson())
        .map(failed -> Shelf.bodyOf(Document.parse(failed)))
        .toList();
  }
}
