package dev.mailroom.console;

import dev.mailroom.Message;
import dev.mailroom.Reject;
import dev.mailroom.postgres.PostgresTransaction;
import dev.mailroom.store.TransactionIterator;
import java.sql.PreparedStatement;
import java.sql.SQLException;

/** A worker that can fail in three ways: on a count, on a product and on a currency. */
public final class Billing implements TransactionIterator<PostgresTransaction> {
  record Order(String order, String customer, String count, String product, String currency) {}

  @Override
  public void handle(Message message, PostgresTransaction tx) throws SQLException {
    Order order = message.json(Order.class);
    String sql = "INSERT INTO bills SELECT ?, ?, ? * rate FROM rates WHERE currency = ?";
    try (PreparedStatement insert = tx.connection().prepareStatement(sql)) {
      insert.setString(1, order.order);
      insert.setString(2, order.product);
      insert.setInt(3, Integer.parseInt(order.count));
      insert.setString(4, order.currency);
      if (insert.executeUpdate() == 0) {
        throw new Reject("the currency has no rate");
      }
    }
  }
}
