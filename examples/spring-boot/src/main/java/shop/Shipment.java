package shop;

import java.util.UUID;

/** A message on the queue "shipments". */
record Shipment(UUID orderId, String sku, int quantity) {
  static Shipment of(Order order) {
    return new Shipment(order.id, order.sku, order.quantity);
  }
}
