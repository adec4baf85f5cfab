package shop;

import jakarta.persistence.Entity;
import jakarta.persistence.EnumType;
import jakarta.persistence.Enumerated;
import jakarta.persistence.GeneratedValue;
import jakarta.persistence.Id;
import jakarta.persistence.Table;
import jakarta.persistence.Version;
import java.util.UUID;

@Entity
@Table(name = "orders")
class Order {
  enum Status {
    PLACED,
    SOLD_OUT,
    RESERVED,
    CANCELLED,
    PAID,
    SHIPPED
  }

  @Id @GeneratedValue UUID id;

  /** If two messages change an order at once, Mailroom runs the one that loses again. */
  @Version Long version;

  String sku;
  int quantity;

  @Enumerated(EnumType.STRING)
  Status status = Status.PLACED;

  String trackingCode;

  protected Order() {}

  Order(String sku, int quantity) {
    this.sku = sku;
    this.quantity = quantity;
  }
}
