package shop;

import org.springframework.jdbc.core.simple.JdbcClient;
import org.springframework.stereotype.Repository;

/** Plain SQL runs in the same transaction as JPA. */
@Repository
class Stock {
  private final JdbcClient jdbc;

  Stock(JdbcClient jdbc) {
    this.jdbc = jdbc;
  }

  /** Takes the order's goods, or returns false if there are too few. */
  boolean take(Order order) {
    String sql = "UPDATE stock SET available = available - ? WHERE sku = ? AND available >= ?";
    return jdbc.sql(sql).params(order.quantity, order.sku, order.quantity).update() == 1;
  }

  void putBack(Order order) {
    String sql = "UPDATE stock SET available = available + ? WHERE sku = ?";
    jdbc.sql(sql).params(order.quantity, order.sku).update();
  }
}
