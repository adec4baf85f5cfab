package shop;

import static shop.Order.Status.CANCELLED;
import static shop.Order.Status.PAID;
import static shop.Order.Status.RESERVED;
import static shop.Order.Status.SOLD_OUT;

import dev.mailroom.Reject;
import dev.mailroom.spring.MailroomListener;
import dev.mailroom.spring.MailroomPublisher;
import dev.mailroom.store.PublishOptions;
import java.time.Duration;
import org.springframework.stereotype.Component;
import shop.OrderEvent.OrderPlaced;
import shop.OrderEvent.PaymentOverdue;
import shop.OrderEvent.PaymentReceived;

/**
 * The rules of the shop. Each method runs in a transaction, so JPA saves its changes to an order.
 * SQS may deliver an event twice, and what the method writes and publishes still commits once.
 */
@Component
class OrderListener {
  private static final Duration TIME_TO_PAY = Duration.ofMinutes(30);

  private final OrderRepository orders;
  private final Stock stock;
  private final MailroomPublisher outbox;

  OrderListener(OrderRepository orders, Stock stock, MailroomPublisher outbox) {
    this.orders = orders;
    this.stock = stock;
    this.outbox = outbox;
  }

  @MailroomListener(value = "orders", type = "OrderPlaced")
  void reserve(OrderPlaced event) {
    Order order = orderOf(event);
    if (!stock.take(order)) {
      order.status = SOLD_OUT;
      return;
    }
    order.status = RESERVED;
    PublishOptions timer = PublishOptions.after(TIME_TO_PAY).timerId(order.id.toString());
    outbox.publish("orders", order.id, new PaymentOverdue(order.id), timer);
  }

  @MailroomListener(value = "orders", type = "PaymentReceived")
  void ship(PaymentReceived event) {
    Order order = orderOf(event);
    if (order.status != RESERVED) {
      // The message moves to "failed", where someone can find it and refund the payment.
      throw new Reject("only a reserved order can be paid, and this one is " + order.status);
    }
    order.status = PAID;
    outbox.cancelTimer("orders", order.id.toString());
    outbox.publish("shipments", order.id, Shipment.of(order));
  }

  /** A payment cancels the timer, but it may come just after the timer has fired. */
  @MailroomListener(value = "orders", type = "PaymentOverdue")
  void cancelUnlessPaid(PaymentOverdue event) {
    Order order = orderOf(event);
    if (order.status == RESERVED) {
      order.status = CANCELLED;
      stock.putBack(order);
    }
  }

  private Order orderOf(OrderEvent event) {
    return orders.findById(event.orderId()).orElseThrow(() -> new Reject("no such order"));
  }
}
