package dev.mailroom.chaos;

import dev.mailroom.Message;
import dev.mailroom.postgres.PostgresTransaction;
import dev.mailroom.store.TransactionIterator;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.Map;

/** Runs the tally with JDBC, in Mailroom's transaction. */
public record PostgresWorker(Tally tally) implements TransactionIterator<PostgresTransaction> {
  private static final String ADD =
      """
      INSERT INTO documents AS old (target, id, count, sum, bumps) VALUES (?, ?, ?, ?, ?)
      ON CONFLICT (target, id) DO UPDATE
      SET count = old.count + excluded.count, sum = old.sum + excluded.sum, bumps = old.bumps + excluded.bumps
      RETURNING turn, last, bumps""";
  private static final String WRITE =
      "UPDATE documents SET turn = ?, last = ? WHERE target = ? AND id = ? RETURNING turn, last, bumps";

  @Override
  public void handle(Message message, PostgresTransaction tx) throws Exception {
    tally.apply(message.json(Input.class), new Rows(tx.connection()), tx);
  }

  private record Rows(Connection connection) implements Ledger {
    /** Adding nothing creates the row and locks it. */
    @Override
    public Counter read(String target, int id) throws SQLException {
      return run(ADD, target, id, 0L, 0L, 0L);
    }

    @Override
    public void write(String target, int id, long turn, long last) throws SQLException {
      run(WRITE, turn, last, target, id);
    }

    @Override
    public void add(String target, int id, Map<String, Long> amounts) throws SQLException {
      run(
          ADD,
          target,
          id,
          amounts.getOrDefault("count", 0L),
          amounts.getOrDefault("sum", 0L),
          amounts.getOrDefault("bumps", 0L));
    }

    private Counter run(String sql, Object... values) throws SQLException {
      try (PreparedStatement statement = connection.prepareStatement(sql)) {
        for (int i = 0; i < values.length; i++) {
          statement.setObject(i + 1, values[i]);
        }
        ResultSet row = statement.executeQuery();
        row.next();
        return new Counter(row.getLong(1), row.getLong(2), row.getLong(3));
      }
    }
  }
}
